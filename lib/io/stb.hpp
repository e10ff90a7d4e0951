// stb_image and stb_image_write, with exceptions. The file of each format mends what stb gets wrong in it.
#pragma once

#include <string_view>

#include "codecs.hpp"

namespace halotile::io {

/// Decodes `bytes`, which are the file's or a mended copy, within the file's limits.
/// With `channels` at 0, it gives as many as are stored.
Frame stb_decode(std::string_view bytes, const Decoding& file, Type type = Type::u8, int channels = 0);

/// Writes BMP, TGA or HDR.
void stb_encode(FileFormat format, const ConstView& image, OutputFile& file);

/// Removes the last channel.
void drop_alpha(Frame& frame);

}  // namespace halotile::io
