#include "halotile/frame.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <utility>

#include "halotile/error.hpp"
#include "lib/frames/allocation.hpp"
#include "lib/frames/layout.hpp"
#include "lib/gpu/gpu.hpp"

namespace halotile {

Allocation allocate_host(std::size_t bytes) {
  // Faulting a large frame in through small pages takes longer than filtering it.
  constexpr std::size_t kHugePage = 2 << 20;
  const bool large = bytes >= 2 * kHugePage;
  const std::size_t alignment = large ? kHugePage : 64;
  // Not posix_memalign, whose blocks glibc does not use again for the same size, so that the heap keeps
  // growing.
  auto* const block = static_cast<std::byte*>(std::malloc(bytes + alignment));
  if (block == nullptr) {
    throw OutOfMemory(fmt::format("out of memory: an image needs {} MiB", (bytes >> 20) + 1));
  }
  void* const pixels = block + (alignment - reinterpret_cast<std::uintptr_t>(block) % alignment);
  static_cast<void**>(pixels)[-1] = block;
  if (large) madvise(pixels, bytes, MADV_HUGEPAGE);
  return {pixels, [](void* aligned) { std::free(static_cast<void**>(aligned)[-1]); }};
}

Frame::Frame(const Shape& shape, Memory memory, ChannelOrder order, Alpha alpha) {
  validate(shape);
  if (memory != Memory::host && memory != Memory::device && devices().gpus.empty()) memory = Memory::host;
  const std::size_t bytes = aligned_bytes(shape);
  pixels_ = memory == Memory::host ? allocate_host(bytes) : gpu::allocate(bytes, memory);
  view_ = View(pixels_.get(), shape, aligned_pitch(shape), memory);
  view_.order = order;
  view_.alpha = alpha;
}

Frame::Frame(Frame&& other) noexcept
    : pixels_(std::move(other.pixels_)), view_(std::exchange(other.view_, {})) {}

Frame& Frame::operator=(Frame&& other) noexcept {
  pixels_ = std::move(other.pixels_);
  view_ = std::exchange(other.view_, {});
  return *this;
}

Frame Frame::copy_of(const ConstView& source, Memory memory) {
  Frame frame(source.shape, memory, source.order, source.alpha);
  copy(source, frame);
  return frame;
}

}  // namespace halotile
