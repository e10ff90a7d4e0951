#pragma once

#include <string_view>

#include "halotile/filters.hpp"

namespace halotile::registry {

/// From a .npy file of HxWx2 f32, or else from rows of x y pairs as read_weights takes them.
/// Throws InvalidArgument, LimitExceeded or FileError.
PixelMap read_map(std::string_view argument);

}  // namespace halotile::registry
