// What the rank kernels share: samples as keys, and networks on them.
#pragma once

#include "kernels/cuda/arithmetic.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/order.cuh"
#include "kernels/cuda/rank.hpp"
#include "kernels/network.hpp"

namespace halotile::kernels::cuda {

#include "kernels/network-inl.hpp"

/// Minima and maxima run on one half-rate pipe and multiplications on another. So kThirds of three maxima are
/// a * 1 + b + least * -1, which also holds for a pair of keys.
template <class Order, int kThirds = 2>
struct OnBothPipes : Order {
  const Units& units;

  __device__ __forceinline__ unsigned other(unsigned a, unsigned b, unsigned least, int turn) const {
    if (turn % 3 >= kThirds) return Order::most(a, b);
    return multiply_add(least, units.minus, multiply_add(a, units.plus, b));
  }

  static __device__ __forceinline__ unsigned multiply_add(unsigned a, unsigned b, unsigned c) {
    unsigned sum;
    asm("mad.lo.u32 %0, %1, %2, %3;" : "=r"(sum) : "r"(a), "r"(b), "r"(c));
    return sum;
  }
};

/// One unsigned key.
struct KeyOrder {
  static __device__ __forceinline__ unsigned least(unsigned a, unsigned b) { return min(a, b); }
  static __device__ __forceinline__ unsigned most(unsigned a, unsigned b) { return max(a, b); }
};

/// The unsigned key at a place that Source::row and Source::column gave. It always loads, so that several
/// loads can overlap.
template <class Sample>
__device__ __forceinline__ unsigned key_at(const Source& source, int column, int row, Sample fill) {
  const Sample sample = reinterpret_cast<const Sample*>(source.line(max(row, 0)))[max(column, 0)];
  return unsigned_key_of((row | column) < 0 ? fill : sample);
}

}  // namespace halotile::kernels::cuda
