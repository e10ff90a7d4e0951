// Opaque is all bits set, in u8 and in u16.
#include "halotile/io.hpp"

namespace halotile {
namespace {

constexpr std::byte kAllBits{0xff};

bool has_alpha(const Shape& shape) {
  return shape.channels % 2 == 0 && (shape.type == Type::u8 || shape.type == Type::u16);
}

}  // namespace

bool has_opaque_alpha(const ConstView& image) {
  if (!has_alpha(image.shape)) return false;
  const int last_byte = size_of(image.shape.type) - 1;
  for (int y = 0; y < image.shape.height; ++y) {
    for (int x = 0; x < image.shape.width; ++x) {
      const std::byte* alpha = image.address(x, y, image.shape.channels - 1);
      if ((alpha[0] & alpha[last_byte]) != kAllBits) return false;
    }
  }
  return true;
}

}  // namespace halotile
