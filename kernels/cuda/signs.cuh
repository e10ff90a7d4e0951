#pragma once

namespace halotile::kernels::cuda {

/// As __byte_perm, but each byte is filled with its own top bit.
__device__ __forceinline__ unsigned signs_of_bytes(unsigned low, unsigned high = 0, unsigned which = 0x3210) {
  unsigned signs;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(signs) : "r"(low), "r"(high), "r"(which | 0x8888));
  return signs;
}

}  // namespace halotile::kernels::cuda
