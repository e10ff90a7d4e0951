#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "halotile/frame.hpp"
#include "lib/frames/layout.hpp"
#include "lib/gpu/gpu.hpp"

namespace halotile {
namespace {

/// Copies `kBytes` from the start of each pixel, in tiles, so that a turned view stays in the cache.
template <std::size_t kBytes>
void repack(const ConstView from, const View to) {
  constexpr int kTile = 64;
  const auto [width, height, channels, type] = from.shape;
  const int tile_width = std::abs(from.pixel_stride) > std::abs(from.row_stride) ||
                                 std::abs(to.pixel_stride) > std::abs(to.row_stride)
                             ? kTile
                             : width;
  for (int top = 0; top < height; top += kTile) {
    for (int left = 0; left < width; left += tile_width) {
      const int right = std::min(left + tile_width, width);
      for (int y = top; y < std::min(top + kTile, height); ++y) {
        for (int x = left; x < right; ++x) std::memcpy(to.address(x, y), from.address(x, y), kBytes);
      }
    }
  }
}

template <std::size_t... kSizes>
void repack_any(std::size_t bytes, const ConstView& from, const View& to) {
  ((bytes == kSizes ? repack<kSizes>(from, to) : void()), ...);
}

void copy_on_host(ConstView from, View to) {
  const Shape shape = from.shape;
  const int sample = size_of(shape.type);
  if (from.interleaved() && to.interleaved()) {
    for (int y = 0; y < shape.height; ++y)
      std::memcpy(to.address(0, y), from.address(0, y), shape.row_bytes());
  } else if (from.channel_stride == sample && to.channel_stride == sample) {
    repack_any<1, 2, 3, 4, 6, 8, 12, 16>(shape.pixel_bytes(), from, to);
  } else {
    for (int channel = 0; channel < shape.channels; ++channel) {
      repack_any<1, 2, 4>(sample, from, to);
      from.data += from.channel_stride;
      to.data += to.channel_stride;
    }
  }
}

}  // namespace

void copy(const ConstView& from, const View& to) {
  validate_input(from);
  validate_output(to, from.shape);
  if (may_overlap(from, to)) {
    copy(Frame::copy_of(from, from.memory == Memory::device ? Memory::device : Memory::host), to);
  } else if (from.memory == Memory::device || to.memory == Memory::device) {
    gpu::copy(from, to);
  } else {
    copy_on_host(from, to);
  }
}

}  // namespace halotile
