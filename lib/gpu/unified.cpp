#include "lib/gpu/unified.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <string_view>

#include "halotile/error.hpp"
#include "kernels/cuda/status.hpp"

namespace halotile::gpu {
namespace {

using kernels::cuda::check;

bool has_concurrent_access(int device) {
  int concurrent = 0;
  check(cudaDeviceGetAttribute(&concurrent, cudaDevAttrConcurrentManagedAccess, device),
        "reading a GPU's properties");
  return concurrent != 0;
}

/// Oversubscribed managed memory thrashes, and can hang the GPU.
void require_free(std::size_t bytes) {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "measuring free memory");
  if (bytes <= free) return;
  throw OutOfMemory(fmt::format("unified frames need {} MiB, but the GPU has {} MiB free. Use host frames.",
                                (bytes >> 20) + 1, free >> 20));
}

}  // namespace

bool unified_is_managed(int device) {
  const char* const choice = std::getenv("HALOTILE_UNIFIED");
  return (choice == nullptr || std::string_view(choice) != "mapped") && has_concurrent_access(device);
}

Allocation allocate_unified(std::size_t bytes) {
  constexpr const char* kDoing = "allocating a unified frame";
  void* pixels = nullptr;
  if (!unified_is_managed(kernels::cuda::current_device())) {
    check(cudaHostAlloc(&pixels, bytes, cudaHostAllocMapped | cudaHostAllocPortable), kDoing);
    return {pixels, [](void* memory) { cudaFreeHost(memory); }};
  }
  require_free(bytes);
  check(cudaMallocManaged(&pixels, bytes, cudaMemAttachGlobal), kDoing);
  return {pixels, [](void* memory) { cudaFree(memory); }};
}

bool Migration::add(std::span<const std::byte> bytes) {
  cudaPointerAttributes pointer{};
  check(cudaPointerGetAttributes(&pointer, bytes.data()), "inspecting a view");
  if (pointer.type != cudaMemoryTypeManaged) return false;
  const bool known = first_.data() == bytes.data() && first_.size() == bytes.size();
  // Without concurrent access the driver moves everything at each launch, and refuses prefetches.
  if (!known && has_concurrent_access(device_)) (first_.empty() ? first_ : second_) = bytes;
  return true;
}

void Migration::require_room() const {
  if (!first_.empty()) require_free(first_.size() + second_.size());
}

void Migration::prefetch(int destination) const {
  for (const std::span<const std::byte> bytes : {first_, second_}) {
    if (bytes.empty()) continue;
#if CUDART_VERSION >= 13000
    cudaMemLocation place{};
    place.type = destination == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
    place.id = destination == cudaCpuDeviceId ? 0 : destination;
    check(cudaMemPrefetchAsync(bytes.data(), bytes.size(), place, 0, stream_), "moving a unified frame");
#else
    check(cudaMemPrefetchAsync(bytes.data(), bytes.size(), destination, stream_), "moving a unified frame");
#endif
  }
}

}  // namespace halotile::gpu
