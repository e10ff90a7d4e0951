#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <string>

#include "halotile/error.hpp"

namespace halotile::bench {

inline void check(cudaError_t status, const char* doing) {
  if (status != cudaSuccess) throw DeviceError(std::string(doing) + ": " + cudaGetErrorString(status));
}

/// Queues a kernel that copies 16 bytes per load. Both pointers are aligned to 16 bytes, and `bytes` is
/// rounded up to that.
void queue_copy_kernel(const void* from, void* to, std::size_t bytes, cudaStream_t stream);

}  // namespace halotile::bench
