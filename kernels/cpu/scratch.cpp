#include "kernels/cpu/scratch.hpp"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <new>
#include <vector>

namespace halotile::kernels::cpu {

void* Scratch::take_bytes(std::size_t bytes) {
  struct Buffer {
    hwy::AlignedFreeUniquePtr<std::byte[]> memory;
    std::size_t bytes = 0;
  };
  thread_local std::vector<Buffer> buffers;

  if (taken_ == buffers.size()) buffers.emplace_back();
  Buffer& buffer = buffers[taken_++];
  if (buffer.bytes < bytes) {
    auto larger = hwy::AllocateAligned<std::byte>(bytes);
    if (!larger) throw std::bad_alloc();
    buffer = {std::move(larger), bytes};
  }
  // Vectors overhang their rows, and stale bytes there could be subnormal numbers, which are slow.
  std::fill_n(buffer.memory.get(), bytes, std::byte{0});
  return buffer.memory.get();
}

}  // namespace halotile::kernels::cpu
