// A run of taps over a register tile.
#pragma once

#include "kernels/cuda/arithmetic.cuh"

namespace halotile::kernels::cuda {

/// sums[i] += weights[at + t] * line(i + t) for each of kTaps taps in turn.
/// Each sample is read once and used for up to kTaps sums.
template <int kTaps, class Sum, int kCount, class Line, class Weights>
__device__ __forceinline__ void slide(Sum (&sums)[kCount], Line line, Weights weights, int at) {
#pragma unroll
  for (int position = 0; position < kCount + kTaps - 1; ++position) {
    const Sum sample = line(position);
#pragma unroll
    for (int tap = 0; tap < kTaps; ++tap) {
      const int i = position - tap;
      if (i >= 0 && i < kCount) sums[i] = MulAdd(weights(at + tap), sample, sums[i]);
    }
  }
}

template <int kTaps, class Sum, int kCount, class Weights>
__device__ __forceinline__ void slide(Sum (&sums)[kCount], const Sum* line, int stride, Weights weights,
                                      int at) {
  slide<kTaps>(sums, [&](int i) { return line[i * stride]; }, weights, at);
}

/// Calls `visit` with an odd `value` from kLow to kHigh as a constant.
template <int kLow, int kHigh, class Visit>
__device__ __forceinline__ void with_odd(int value, Visit visit) {
  if constexpr (kLow == kHigh) {
    visit(std::integral_constant<int, kLow>());
  } else if (constexpr int kMiddle = (kLow + kHigh) / 2; value < kMiddle) {
    with_odd<kLow, kMiddle - 1>(value, visit);
  } else {
    with_odd<kMiddle + 1, kHigh>(value, visit);
  }
}

/// A run is an odd head, whole chunks, and one more tap if its length is even. Padding it with zeros instead
/// would spread a NaN beyond the window.
template <int kChunk>
struct Run {
  int taps;

  template <class Visit>
  __device__ __forceinline__ void with_head(Visit visit) const {
    with_odd<1, kChunk - 1>(((taps - 1) | 1) & (kChunk - 1), visit);
  }

  template <int kHead, class Sum, int kCount, class Weights>
  __device__ __forceinline__ static void start(Sum (&sums)[kCount], const Sum* line, int stride,
                                               Weights weights, int at) {
#pragma unroll
    for (Sum& sum : sums) sum = 0;
    slide<kHead>(sums, line, stride, weights, at);
  }

  template <class Sum, int kCount, class Weights>
  __device__ __forceinline__ void go_on(int done, Sum (&sums)[kCount], const Sum* line, int stride,
                                        Weights weights, int at) const {
#pragma unroll 1
    for (; done + kChunk <= taps; done += kChunk)
      slide<kChunk>(sums, line + done * stride, stride, weights, at + done);
    if (done < taps) slide<1>(sums, line + done * stride, stride, weights, at + done);
  }

  template <class Sum, int kCount, class Weights>
  __device__ __forceinline__ void sum(Sum (&sums)[kCount], const Sum* line, int stride, Weights weights,
                                      int at) const {
    with_head([&](auto head) { start<head>(sums, line, stride, weights, at); });
    go_on(((taps - 1) | 1) & (kChunk - 1), sums, line, stride, weights, at);
  }
};

template <class Sum, int kCount>
__device__ __forceinline__ void add_to(Sum (&totals)[kCount], const Sum (&run)[kCount]) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) totals[i] += run[i];
}

/// Adds a tree of kTaps samples to each sum. Unrolled, neighbouring trees have most additions in common.
template <int kTaps, class Sum, int kCount>
__device__ __forceinline__ void add_trees(Sum (&sums)[kCount], const Sum* line, int stride) {
  const auto sample = [&](int at) { return line[at * stride]; };
  const auto four = [&](int at) { return tree(sample, at, 1); };
#pragma unroll
  for (int i = 0; i < kCount; ++i)
    sums[i] += kTaps == 16 ? tree(four, i, 4) : kTaps == 4 ? four(i) : sample(i);
}

/// A line of ones across, under Linear::shares_sums.
template <class Sum, int kCount>
__device__ __forceinline__ void add_line_of_trees(Sum (&totals)[kCount], const Sum* line, int stride,
                                                  int taps) {
#pragma unroll 1
  for (int done = 0; done < taps;) {
    const int end = min(done + kRun, taps);
    Sum run[kCount] = {};
    const auto add_all = [&](auto size) {
#pragma unroll 1
      for (; done + size <= end; done += size) add_trees<size>(run, line + done * stride, stride);
    };
    add_all(std::integral_constant<int, 16>());
    add_all(std::integral_constant<int, 4>());
    add_all(std::integral_constant<int, 1>());
    add_to(totals, run);
  }
}

template <class Sum>
__device__ __forceinline__ void add_shared_run(Sum (&totals)[kGroup], const Sum* line, int stride, int taps) {
  Sum run[kGroup];
  shared_run(One<Sum>{}, taps, [&](int row) { return line[row * stride]; }, run);
  add_to(totals, run);
}

/// Adds the runs of a whole line of taps.
template <class Sum, int kCount, class Weights>
__device__ __forceinline__ void add_line(Sum (&totals)[kCount], const Sum* line, int stride, Weights weights,
                                         int at, int taps) {
#pragma unroll 1
  for (int done = 0; done < taps; done += kRun) {
    Sum run[kCount];
    Run<Weights::kChunk>{min(kRun, taps - done)}.sum(run, line + done * stride, stride, weights, at + done);
    add_to(totals, run);
  }
}

}  // namespace halotile::kernels::cuda
