// Samples as a report's page stores them: exact, and quick to compress.
#pragma once

#include <string>

#include "halotile/view.hpp"

namespace halotile::comparing {

/// The bytes of packed RGB rows, each less the same byte of the pixel before it.
std::string residuals(const ConstView& image);

/// The same bytes, each less its counterpart in `base`, which has the same shape.
std::string residuals(const ConstView& image, const ConstView& base);

}  // namespace halotile::comparing
