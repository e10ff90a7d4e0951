// The shared arithmetic on single numbers.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/plan.hpp"

namespace halotile::kernels::cuda {

#define HALOTILE_MATH __device__ __forceinline__
#define HALOTILE_PRAGMA(text) _Pragma(#text)
#define HALOTILE_UNROLL(times) HALOTILE_PRAGMA(unroll times)

/// Correctly rounded like sqrt, but without its branch, which keeps neighbouring roots from overlapping.
HALOTILE_MATH float Sqrt(float a) {
  const bool tiny = a < 0x1p-100F;
  const float x = tiny ? a * 0x1p64F : a;
  float reciprocal = 0;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(x));
  const float guess = x * reciprocal;
  const float root = fma(fma(-guess, guess, x), 0.5F * reciprocal, guess);
  return a == 0 || a == std::numeric_limits<float>::infinity() ? a : tiny ? root * 0x1p-32F : root;
}

#include "kernels/one_lane-inl.hpp"

/// Cheaper than a conversion: the byte becomes the low end of 2^23's mantissa.
__device__ __forceinline__ float byte_as_float(unsigned word, int index) {
  return __uint_as_float(__byte_perm(word, 0x4B000000, 0x7440 + index)) - 0x1p23F;
}

template <class Sum, int kCount>
HALOTILE_MATH void finish_each(Sum (&sums)[kCount], const Scaling<Sum>& how) {
#pragma unroll
  for (Sum& sum : sums) sum = finished(One<Sum>{}, sum, how);
}

template <class Sum, int kCount>
HALOTILE_MATH void finish_all(Sum (&sums)[kCount], const Scaling<Sum>& how) {
  if constexpr (!std::is_same_v<Sum, int>) {
    // With its choices known when compiling, the usual finish is one instruction.
    if (how.divisor == 1 && !how.half_up) {
      Scaling<Sum> plain;
      plain.scale = how.scale;
      plain.offset = how.offset;
      return finish_each(sums, plain);
    }
  }
  finish_each(sums, how);
}

}  // namespace halotile::kernels::cuda
