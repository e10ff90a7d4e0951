// Radiance's RGBE.
#include <fmt/core.h>

#include <cstring>

#include "stb.hpp"

namespace halotile::io {

void decode_hdr(Decoding& file) { file.frame = stb_decode(file.bytes, file, Type::f32); }

void encode_hdr(const ConstView& image, const WriteOptions& /*options*/, OutputFile& file) {
  constexpr float kBeyondExponent = 0x1p127F;
  for (int y = 0; y < image.shape.height; ++y) {
    for (int i = 0; i < image.shape.width * image.shape.channels; ++i) {
      float sample = 0;
      std::memcpy(&sample, image.address(0, y) + i * sizeof sample, sizeof sample);
      if (sample >= 0 && sample < kBeyondExponent) continue;
      throw InvalidArgument(fmt::format(
          "pixel ({}, {}) is {}, but HDR holds no negative or infinite values. Write a .tif or .npy file",
          i / image.shape.channels, y, sample));
    }
  }
  stb_encode(FileFormat::hdr, image, file);
}

}  // namespace halotile::io
