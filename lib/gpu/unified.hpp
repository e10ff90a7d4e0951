// Unified frames: managed memory where the CPU and the GPU can share it at once, else mapped pinned memory.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <span>

#include "lib/frames/allocation.hpp"

namespace halotile::gpu {

/// False without concurrentManagedAccess, or with HALOTILE_UNIFIED=mapped.
bool unified_is_managed(int device);

/// For the current GPU. Throws OutOfMemory rather than ask for more managed memory than it has free.
Allocation allocate_unified(std::size_t bytes);

/// Brings a run's managed frames to the GPU and back, in stream order, so that neither side faults.
class Migration {
 public:
  Migration(int device, cudaStream_t stream) : device_(device), stream_(stream) {}

  /// Returns whether the bytes are managed, so that kernels can use them in place. Queues nothing.
  bool add(std::span<const std::byte> bytes);

  /// Calls `queue_work` between the two moves. Throws OutOfMemory if the GPU has no room for the frames.
  template <class Work>
  void around(Work queue_work) const {
    require_room();
    prefetch(device_);
    queue_work();
    prefetch(cudaCpuDeviceId);
  }

 private:
  void require_room() const;
  void prefetch(int destination) const;

  int device_;
  cudaStream_t stream_;
  std::span<const std::byte> first_;
  std::span<const std::byte> second_;
};

}  // namespace halotile::gpu
