#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "kernels/plan.hpp"

namespace halotile::kernels::cuda {

/// Samples at any strides and alignment.
template <class Byte>
struct Strided {
  Byte* data = nullptr;
  std::ptrdiff_t row = 0;
  std::ptrdiff_t pixel = 0;
  std::ptrdiff_t channel = 0;
};

/// Queues a copy between two layouts in memory that the GPU can reach.
void repack(const Strided<const std::byte>& from, const Strided<std::byte>& to, Size size, Format format,
            cudaStream_t stream);

}  // namespace halotile::kernels::cuda
