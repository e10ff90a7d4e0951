#include "lib/gpu/transfer.hpp"

#include <limits>

#include "kernels/cuda/repack.hpp"
#include "lib/frames/layout.hpp"
#include "lib/gpu/gpu.hpp"
#include "lib/gpu/runtime.hpp"
#include "lib/gpu/scratch.hpp"

namespace halotile::gpu {
namespace {

template <class Byte>
kernels::cuda::Strided<Byte> strides_of(const BasicView<Byte>& view) {
  return {view.data, view.row_stride, view.pixel_stride, view.channel_stride};
}

}  // namespace

bool has_plain_rows(const ConstView& view) {
  return view.interleaved() &&
         (view.shape.height == 1 ||
          (view.row_stride >= view.shape.row_bytes() && view.row_stride < std::numeric_limits<int>::max()));
}

std::size_t pitch_for_copies(const ConstView& view) {
  return view.shape.height == 1 ? view.shape.row_bytes() : view.row_stride;
}

void transfer(const ConstView& from, const View& to, cudaStream_t stream) {
  const Shape& shape = from.shape;
  if (has_plain_rows(from) && has_plain_rows(to)) {
    check(cudaMemcpy2DAsync(to.data, pitch_for_copies(to), from.data, pitch_for_copies(from),
                            shape.row_bytes(), shape.height, cudaMemcpyDefault, stream),
          "copying a frame");
  } else if (from.memory == Memory::device && to.memory == Memory::device) {
    kernels::cuda::repack(strides_of(from), strides_of(to), {shape.width, shape.height},
                          {shape.type, shape.channels}, stream);
  } else if (from.memory != Memory::device && !has_plain_rows(from)) {
    wait(stream);
    const Frame packed = Frame::copy_of(from);
    transfer(packed, to, stream);
    wait(stream);
  } else if (to.memory != Memory::device && !has_plain_rows(to)) {
    Frame packed(shape);
    transfer(from, packed, stream);
    wait(stream);
    halotile::copy(packed, to);
  } else {
    const Scratch scratch(aligned_bytes(shape), stream);
    const View packed(scratch.data(), shape, aligned_pitch(shape), Memory::device);
    transfer(from, packed, stream);
    transfer(packed, to, stream);
  }
}

void copy(const ConstView& from, const View& to) {
  const int from_gpu = resolve(Device::kCurrent, from, {});
  const int to_gpu = resolve(Device::kCurrent, to, {});
  if (from.memory == to.memory && from_gpu != to_gpu) return halotile::copy(Frame::copy_of(from), to);
  const OnDevice holder(from.memory == Memory::device ? from_gpu : to_gpu);
  transfer(from, to, nullptr);
  wait(nullptr);
}

}  // namespace halotile::gpu
