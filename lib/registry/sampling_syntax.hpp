// The kinds of value that the steps which move pixels take.
#pragma once

#include <array>

#include "syntax.hpp"

namespace halotile::registry {

/// Resize's size and percent.
using Extent = std::pair<Size, double>;

Syntax<Extent> extent();
Syntax<Size> image_size();
/// WxH+X+Y.
Syntax<Rect> area();
/// `kCount` numbers, in rows of three or in one.
template <std::size_t kCount>
Syntax<std::array<double, kCount>> matrix();
Syntax<PixelMap> pixel_map();

}  // namespace halotile::registry
