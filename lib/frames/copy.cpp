#include <cstring>

#include "halotile/frame.hpp"
#include "kernels/cpu/repack.hpp"
#include "lib/frames/layout.hpp"
#include "lib/gpu/gpu.hpp"

namespace halotile {
namespace {

void repack(const ConstView& from, const View& to, std::ptrdiff_t bytes) {
  kernels::cpu::repack({from.data, from.pixel_stride, from.row_stride},
                       {to.data, to.pixel_stride, to.row_stride}, {0, 0, from.shape.width, from.shape.height},
                       static_cast<int>(bytes));
}

void copy_on_host(ConstView from, View to) {
  const Shape shape = from.shape;
  const int sample = size_of(shape.type);
  if (from.interleaved() && to.interleaved()) {
    for (int y = 0; y < shape.height; ++y)
      std::memcpy(to.address(0, y), from.address(0, y), shape.row_bytes());
  } else if (from.channel_stride == sample && to.channel_stride == sample) {
    repack(from, to, shape.pixel_bytes());
  } else {
    for (int channel = 0; channel < shape.channels; ++channel) {
      repack(from, to, sample);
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
