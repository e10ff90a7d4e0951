#pragma once

#include <string_view>

#include "halotile/io.hpp"

namespace halotile::io {

/// How EXIF data begins in a JPEG; PNG leaves it out.
inline constexpr std::string_view kExifHeader{"Exif\0\0", 6};

/// From 1 to 8; 1 where the data does not say.
int exif_orientation(std::string_view exif);

/// The upright picture, as a view of the pixels as they were stored.
ConstView upright(ConstView stored, int orientation);

/// Whether an ICC profile is for this colour space: "RGB ", "GRAY" or "CMYK".
bool describes(std::string_view profile, std::string_view colour_space);

/// The ICC profile if it describes an image of so many channels, otherwise nothing.
std::string_view fitting_profile(const Metadata& metadata, int channels);

}  // namespace halotile::io
