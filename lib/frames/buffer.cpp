#include "lib/frames/buffer.hpp"

#include "lib/frames/layout.hpp"
#include "lib/gpu/gpu.hpp"

namespace halotile {

View Buffer::reserve(std::size_t bytes, Memory memory, int gpu) {
  // Rows of this shape need no padding, so the frame is one block.
  constexpr int kRowBytes = 1 << 16;
  const Shape shape{kRowBytes, static_cast<int>((bytes + kRowBytes - 1) / kRowBytes)};
  if (memory != asked_ || shape.height > block_.shape().height) {
    block_ = {};
    block_ = memory == Memory::device ? gpu::frame_on(gpu, shape) : Frame(shape, memory);
    asked_ = memory;
  }
  return block_;
}

View Buffer::frame(const Shape& shape, Memory memory, int gpu) {
  const View block = reserve(aligned_bytes(shape), memory, gpu);
  return {block.data, shape, aligned_pitch(shape), block.memory};
}

}  // namespace halotile
