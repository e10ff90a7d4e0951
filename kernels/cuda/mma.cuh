// Integer tensor-core products, for sm_80 and later; elsewhere they compile to a trap.
//
// With lane = 4 g + q, and a chunk being 16 of the terms that a product sums:
//   band (16 x chunk):  .x is row g and .y is row g + 8, with the chunk's terms 4 q to 4 q + 3
//   data (chunk x 8):   one word, column g, with the same terms
//   sums (16 x 8):      row g, then row g + 8, each with columns 2 q and 2 q + 1
#pragma once

#include <cstdint>

#include "kernels/cuda/arithmetic.cuh"
#include "kernels/cuda/banded.hpp"

#if __CUDA_ARCH__ >= 800
#define HALOTILE_TENSOR_ASM asm
#define HALOTILE_SHARED_ASM asm volatile
#else
#define HALOTILE_TENSOR_ASM(...) __trap()
#define HALOTILE_SHARED_ASM(...) __trap()
#endif

namespace halotile::kernels::cuda {

#define HALOTILE_MMA(band_type)                                                                          \
  if (i + 1 < kChunks) {                                                                                 \
    HALOTILE_TENSOR_ASM("mma.sync.aligned.m16n8k32.row.col.s32." band_type                               \
                        ".u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" : "+r"(sums[0]), \
                        "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3]) : "r"(band[i].x), "r"(band[i].y),    \
                        "r"(band[(i + 1) % kChunks].x), "r"(band[(i + 1) % kChunks].y), "r"(data[i]),    \
                        "r"(data[(i + 1) % kChunks]));                                                   \
  } else {                                                                                               \
    HALOTILE_TENSOR_ASM("mma.sync.aligned.m16n8k16.row.col.s32." band_type                               \
                        ".u8.s32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};" : "+r"(sums[0]),          \
                        "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3]) : "r"(band[i].x), "r"(band[i].y),    \
                        "r"(data[i]));                                                                   \
  }

/// sums[0..4) += band x data, exactly, for unsigned bytes of data.
template <bool kSignedBand, int kChunks>
__device__ __forceinline__ void multiply_add([[maybe_unused]] int* sums,
                                             [[maybe_unused]] const uint2 (&band)[kChunks],
                                             [[maybe_unused]] const unsigned* data) {
#pragma unroll
  for (int i = 0; i < kChunks; i += 2) {
    if constexpr (kSignedBand) {
      HALOTILE_MMA("s8")
    } else {
      HALOTILE_MMA("u8")
    }
  }
}

#undef HALOTILE_MMA

/// `own_words` is the band plus the lane's number.
template <int kChunks>
__device__ __forceinline__ void load_band(uint2 (&band)[kChunks], const uint4* own_words) {
#pragma unroll
  for (int i = 0; i < kChunks; i += 2) {
    if (i + 1 < kChunks) {
      const uint4 pair = __ldg(own_words + band_vectors(i));
      memcpy(band + i, &pair, sizeof(pair));
    } else {
      band[i] = __ldg(reinterpret_cast<const uint2*>(own_words + band_vectors(i)));
    }
  }
}

// These read matrices of 8 rows of 16 bytes from shared memory. Lanes 8 m to 8 m + 7 name the rows of matrix
// m, and each lane receives word q of row g; transposed, it receives pair g of rows 2 q and 2 q + 1.

__device__ __forceinline__ uint4 load_four_matrices([[maybe_unused]] const void* row) {
  uint4 words{};
  HALOTILE_SHARED_ASM("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];" : "=r"(words.x),
                      "=r"(words.y), "=r"(words.z),
                      "=r"(words.w) : "r"(unsigned(__cvta_generic_to_shared(row))));
  return words;
}

__device__ __forceinline__ uint2 load_two_matrices([[maybe_unused]] const void* row) {
  uint2 words{};
  HALOTILE_SHARED_ASM("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0,%1}, [%2];" : "=r"(words.x),
                      "=r"(words.y) : "r"(unsigned(__cvta_generic_to_shared(row))));
  return words;
}

__device__ __forceinline__ unsigned load_matrix([[maybe_unused]] const void* row) {
  unsigned word = 0;
  HALOTILE_SHARED_ASM("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(word) : "r"(
      unsigned(__cvta_generic_to_shared(row))));
  return word;
}

__device__ __forceinline__ uint2 load_two_transposed([[maybe_unused]] const void* row) {
  uint2 words{};
  HALOTILE_SHARED_ASM("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [%2];" : "=r"(words.x),
                      "=r"(words.y) : "r"(unsigned(__cvta_generic_to_shared(row))));
  return words;
}

/// Makes the compiler hold a value in a register, where it would compute it again in every round of a loop.
__device__ __forceinline__ void keep(int& value) { asm volatile("" : "+r"(value)); }

/// Saturates two levels to bytes, and shifts them in below the lower half of `upper`.
__device__ __forceinline__ unsigned pack_u8(int first, int second, unsigned upper = 0) {
  unsigned packed;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(packed) : "r"(second), "r"(first), "r"(upper));
  return packed;
}

__device__ __forceinline__ unsigned pack_s16(int first, int second) {
  unsigned packed;
  asm("cvt.pack.sat.s16.s32 %0, %1, %2;" : "=r"(packed) : "r"(second), "r"(first));
  return packed;
}

template <int kCount>
__device__ __forceinline__ void finish_as_floats(const int (&sums)[kCount], const Scaling<float>& how,
                                                 float (&values)[kCount]) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) values[i] = static_cast<float>(sums[i]);
  finish_all(values, how);
}

/// Exact sums to levels that are rounded but not yet saturated.
template <int kCount>
__device__ __forceinline__ void finish_in_f32(int (&sums)[kCount], const Scaling<float>& how) {
  float values[kCount];
  finish_as_floats(sums, how, values);
#pragma unroll
  for (int i = 0; i < kCount; ++i) sums[i] = __float2int_rn(values[i]);
}

}  // namespace halotile::kernels::cuda
