#include "decoding.hpp"

#include <fmt/core.h>

#include <utility>

#include "halotile/error.hpp"

namespace halotile::io {

Size Decoding::checked_size(std::int64_t width, std::int64_t height) const {
  if (width < 1 || height < 1) {
    throw FileError(fmt::format("its size is {}x{}, but an image needs at least one pixel", width, height));
  }
  if (width > limits::kSide || height > limits::kSide) {
    throw LimitExceeded(fmt::format("its size is {}x{}, but the limit for a side is {} pixels", width, height,
                                    limits::kSide));
  }
  if (width * height > options.max_pixels) {
    throw LimitExceeded(
        fmt::format("its size is {}x{}, but the limit is {} pixels. Raise that with --max-pixels {}", width,
                    height, options.max_pixels, width * height));
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

View Decoding::allocate(std::int64_t width, std::int64_t height, int channels, Type type) {
  const Size size = checked_size(width, height);
  frame = Frame({size.width, size.height, channels, type}, options.memory);
  return frame.view();
}

void Decoding::defer(const Shape& shape, Portions taken, Rows rows) {
  stored = shape;
  portions = taken;
  deferred = std::move(rows);
}

}  // namespace halotile::io
