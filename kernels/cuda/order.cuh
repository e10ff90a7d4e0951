// The lesser and the greater of the keys in a 32-bit word; see kernels/order.hpp.
#pragma once

#include "kernels/order.hpp"

namespace halotile::kernels::cuda {

/// Two u16 keys, in one instruction from sm_90 on. Bytes need no unpacking: the upper byte of each half comes
/// out right whatever lies below it.
struct PairOrder {
  static __device__ __forceinline__ unsigned least(unsigned a, unsigned b) { return __vminu2(a, b); }
  static __device__ __forceinline__ unsigned most(unsigned a, unsigned b) { return __vmaxu2(a, b); }
};

/// One signed key.
struct WordOrder {
  static __device__ __forceinline__ unsigned least(unsigned a, unsigned b) { return min(int(a), int(b)); }
  static __device__ __forceinline__ unsigned most(unsigned a, unsigned b) { return max(int(a), int(b)); }
};

}  // namespace halotile::kernels::cuda
