#pragma once

#include <string_view>

#include "halotile/io.hpp"

namespace halotile::io {

/// Whether turning upright swaps width and height.
constexpr bool is_sideways(int orientation) { return orientation >= 5; }

/// The upright picture, as a view of the pixels as they were stored.
ConstView upright(ConstView stored, int orientation);

/// Whether an ICC profile is for this colour space: "RGB ", "GRAY" or "CMYK".
bool describes(std::string_view profile, std::string_view colour_space);

/// The ICC profile if it describes an image of so many channels, otherwise nothing.
std::string_view fitting_profile(const Metadata& metadata, int channels);

/// Nothing for the values with which programs say that they do not know.
std::optional<Resolution> resolution_of(double x, double y, int unit);

/// The same resolution in another unit, if it has one.
Resolution in_unit(const Resolution& resolution, Resolution::Unit unit);

}  // namespace halotile::io
