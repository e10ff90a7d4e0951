#include <cstring>

#include "halotile/frame.hpp"
#include "lib/frames/layout.hpp"
#include "lib/gpu/gpu.hpp"

namespace halotile {
namespace {

template <std::size_t kSampleBytes>
void repack_row(const ConstView& from, const View& to, int y) {
  for (int channel = 0; channel < from.shape.channels; ++channel) {
    const std::byte* source = from.address(0, y, channel);
    std::byte* target = to.address(0, y, channel);
    for (int x = 0; x < from.shape.width; ++x) {
      std::memcpy(target + x * to.pixel_stride, source + x * from.pixel_stride, kSampleBytes);
    }
  }
}

void copy_on_host(const ConstView& from, const View& to) {
  const int bytes = size_of(from.shape.type);
  const auto repack = bytes == 1 ? repack_row<1> : bytes == 2 ? repack_row<2> : repack_row<4>;
  for (int y = 0; y < from.shape.height; ++y) {
    if (from.interleaved() && to.interleaved()) {
      std::memcpy(to.address(0, y), from.address(0, y), from.shape.row_bytes());
    } else {
      repack(from, to, y);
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
