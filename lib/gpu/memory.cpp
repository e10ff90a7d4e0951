// Frames and streams that CUDA allocates, and waiting for it.
#include <fmt/core.h>

#include "lib/gpu/gpu.hpp"
#include "lib/gpu/runtime.hpp"
#include "lib/gpu/unified.hpp"

namespace halotile {

void wait(Stream stream) {
  if (!devices().gpus.empty()) gpu::check(cudaStreamSynchronize(stream), "waiting for the GPU");
}

namespace gpu {

Allocation allocate(std::size_t bytes, Memory memory) {
  resolve(Device::kCurrent, {}, {});
  if (memory == Memory::unified) return allocate_unified(bytes);

  const std::string doing =
      fmt::format("allocating a {} frame of {} MiB", to_string(memory), (bytes >> 20) + 1);
  void* pixels = nullptr;
  if (memory == Memory::pinned) {
    check(cudaHostAlloc(&pixels, bytes, cudaHostAllocPortable), doing);
    return {pixels, [](void* pinned) { cudaFreeHost(pinned); }};
  }
  check(cudaMalloc(&pixels, bytes), doing);
  return {pixels, [](void* device) { cudaFree(device); }};
}

Frame frame_on(int index, const Shape& shape, ChannelOrder order, Alpha alpha) {
  const OnDevice holder(index);
  return Frame(shape, Memory::device, order, alpha);
}

std::size_t free_bytes(int index) {
  const OnDevice device(index);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for the GPU's free memory");
  return free;
}

OwnedStream make_stream(int index) {
  const OnDevice device(index);
  Stream stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return {stream, [](Stream owned) { cudaStreamDestroy(owned); }};
}

void wait_on(int index, Stream stream) {
  const OnDevice device(index);
  wait(stream);
}

}  // namespace gpu
}  // namespace halotile
