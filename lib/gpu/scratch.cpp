#include "lib/gpu/scratch.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <map>
#include <mutex>

#include "halotile/error.hpp"
#include "lib/gpu/runtime.hpp"

namespace halotile::gpu {
namespace {

/// The library's own pool, so that the application's keeps its settings.
cudaMemPool_t make_pool(int device) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "creating a memory pool");
  // It keeps this much between runs, so that warm ones never go to the driver.
  std::uint64_t kept = usable_gpu(device).memory_bytes / 8;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept), "creating a memory pool");
  return pool;
}

cudaMemPool_t pool_of(int device) {
  static std::mutex mutex;
  static auto* const pools = new std::map<int, cudaMemPool_t>;  // Static objects may run pipelines at exit.
  const std::lock_guard lock(mutex);
  cudaMemPool_t& pool = (*pools)[device];
  if (pool == nullptr) pool = make_pool(device);
  return pool;
}

}  // namespace

void prepare_scratch() { pool_of(current_device()); }

Scratch::Scratch(std::size_t bytes, cudaStream_t stream, std::span<std::byte> offered)
    : stream_(stream), data_(offered.data()), pooled_(bytes > offered.size()) {
  if (reinterpret_cast<std::uintptr_t>(data_) % 256 != 0) {
    throw InvalidArgument("the scratch memory must be aligned to 256 bytes");
  }
  if (!pooled_) return;
  void* block = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&block, bytes, pool_of(current_device()), stream);
  if (status != cudaSuccess) check(status, fmt::format("allocating {} MiB to work in", (bytes >> 20) + 1));
  data_ = static_cast<std::byte*>(block);
}

Scratch::~Scratch() {
  if (pooled_) cudaFreeAsync(data_, stream_);
}

}  // namespace halotile::gpu
