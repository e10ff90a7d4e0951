// A run of taps over a register tile.
#pragma once

#include "kernels/cuda/arithmetic.cuh"
#include "kernels/cuda/tiled.hpp"

namespace halotile::kernels::cuda {

/// sums[i] += weights[at + t] * line[(i + t) * stride] for each of kTaps taps in turn.
/// Each sample is read once and used for up to kTaps sums.
template <int kTaps, class Sum, class Weights>
__device__ __forceinline__ void slide(Sum (&sums)[kOutputs], const Sum* line, int stride, Weights weights,
                                      int at) {
#pragma unroll
  for (int position = 0; position < kOutputs + kTaps - 1; ++position) {
    const Sum sample = line[position * stride];
#pragma unroll
    for (int tap = 0; tap < kTaps; ++tap) {
      const int i = position - tap;
      if (i >= 0 && i < kOutputs) sums[i] = MulAdd(weights(at + tap), sample, sums[i]);
    }
  }
}

/// Slides exactly `taps` taps, for an odd count from kLow to kHigh.
template <int kLow, int kHigh, class Sum, class Weights>
__device__ __forceinline__ void slide_odd(Sum (&sums)[kOutputs], const Sum* line, int stride, Weights weights,
                                          int at, int taps) {
  if constexpr (kLow == kHigh) {
    slide<kLow>(sums, line, stride, weights, at);
  } else if (constexpr int kMiddle = (kLow + kHigh) / 2; taps < kMiddle) {
    slide_odd<kLow, kMiddle - 1>(sums, line, stride, weights, at, taps);
  } else {
    slide_odd<kMiddle + 1, kHigh>(sums, line, stride, weights, at, taps);
  }
}

/// One run. Padding the taps with zeros would spread a NaN beyond the window, so the tail
/// has code for each length.
template <int kChunk, class Sum, class Weights>
__device__ __forceinline__ void sum_run(Sum (&run)[kOutputs], const Sum* line, int stride, Weights weights,
                                        int at, int taps) {
#pragma unroll
  for (Sum& sum : run) sum = 0;
#pragma unroll 1
  for (; taps >= kChunk; taps -= kChunk, at += kChunk, line += kChunk * stride) {
    slide<kChunk>(run, line, stride, weights, at);
  }
#pragma unroll 1
  while (taps > 0) {
    const int odd = (taps - 1) | 1;
    slide_odd<1, kChunk - 1>(run, line, stride, weights, at, odd);
    taps -= odd;
    at += odd;
    line += odd * stride;
  }
}

template <int kChunk, class Sum, class Weights>
__device__ __forceinline__ void add_run(Sum (&totals)[kOutputs], const Sum* line, int stride, Weights weights,
                                        int at, int taps) {
  Sum run[kOutputs];
  sum_run<kChunk>(run, line, stride, weights, at, taps);
#pragma unroll
  for (int i = 0; i < kOutputs; ++i) totals[i] += run[i];
}

}  // namespace halotile::kernels::cuda
