#pragma once

#include "kernels/cuda/image.hpp"
#include "kernels/cuda/status.hpp"

namespace halotile::kernels::cuda {

/// Every kernel calls this before it touches an image. It waits until all earlier work of the stream is
/// complete and visible, then lets the next launch get ready, which hides most of the gap between the two.
__device__ inline void take_turn() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

template <class Arguments>
void launch_kernel(void (*kernel)(Arguments), const Geometry& geometry, const Arguments& arguments) {
  constexpr int kSharedWithoutAsking = (48 << 10) - kStaticSharedBytes;
  if (geometry.shared_bytes > kSharedWithoutAsking) {
    // Always the device's limit, so that threads cannot lower it under each other.
    int limit = 0;
    check(cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, current_device()),
          "sizing shared memory");
    check(
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, limit - kStaticSharedBytes),
        "sizing shared memory");
  }
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{geometry.grid,   geometry.block, static_cast<size_t>(geometry.shared_bytes),
                                  geometry.stream, &overlap,       geometry.overlaps ? 1U : 0U};
  check(cudaLaunchKernelEx(&config, kernel, arguments), "launching a kernel");
}

}  // namespace halotile::kernels::cuda
