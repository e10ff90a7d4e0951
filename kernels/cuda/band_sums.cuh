// A warp's products of a series of bands with lines of bytes in shared memory.
#pragma once

#include <cstdint>

#include "kernels/cuda/mma.cuh"

namespace halotile::kernels::cuda {

/// Consecutive chunks, `stride` bytes apart, of eight lines. `row` is chunk lane / 8 of line lane % 8.
template <int kChunks>
__device__ __forceinline__ void load_lines(unsigned* data, const std::uint8_t* row, int stride) {
  constexpr int kNow = kChunks >= 4 ? 4 : kChunks >= 2 ? 2 : 1;
  if constexpr (kNow == 4) {
    const uint4 words = load_four_matrices(row);
    memcpy(data, &words, sizeof(words));
  } else if constexpr (kNow == 2) {
    const uint2 words = load_two_matrices(row);
    memcpy(data, &words, sizeof(words));
  } else {
    *data = load_matrix(row);
  }
  if constexpr (kChunks > kNow) load_lines<kChunks - kNow>(data + kNow, row + kNow * stride, stride);
}

/// A band of kSpan chunks for each byte of the weights.
template <int kPlanes, int kSpan>
struct SplitBand {
  uint2 planes[kPlanes][kSpan];

  /// `own_words` is the series plus the lane's number.
  __device__ __forceinline__ void load(const uint4* own_words, int index) {
#pragma unroll
    for (int plane = 0; plane < kPlanes; ++plane) {
      load_band(planes[plane], own_words + (index * kPlanes + plane) * band_vectors(kSpan));
    }
  }
};

/// Calls `use` with each of `count` bands. With registers to spare, each loads while the one before is in
/// use.
template <class Band, bool kAhead = true, class Use>
__device__ __forceinline__ void for_each_band(const uint4* own_words, int count, Use use) {
  Band even;
  if (!kAhead) {
#pragma unroll 1
    for (int i = 0; i < count; ++i) {
      even.load(own_words, i);
      use(even);
    }
    return;
  }
  Band odd;
  even.load(own_words, 0);
#pragma unroll 1
  for (int i = 1; i < count; i += 2) {
    odd.load(own_words, i);
    use(even);
    even.load(own_words, min(i + 1, count - 1));
    use(odd);
  }
  if (count % 2 != 0) use(even);
}

/// Adds the products of a band with eight lines: those of byte i of the weights to sums[i].
/// A product wants its two chunks in a pair of registers. Odd steps get theirs by moves or, with kLoadTwice,
/// by a second load, which is quicker where shared memory has nothing else to do.
template <bool kSigned, bool kLoadTwice = false, int kPlanes, int kSpan>
__device__ __forceinline__ void add_band(int (*sums)[4 * kBandSteps], const SplitBand<kPlanes, kSpan>& band,
                                         const std::uint8_t* row, int stride) {
  constexpr int kChunks = kBandSteps + kSpan - (kLoadTwice ? 2 : 1);
  unsigned data[2][kChunks];
  load_lines<kChunks>(data[0], row, stride);
  if constexpr (kLoadTwice) load_lines<kChunks>(data[1], row + stride, stride);
#pragma unroll
  for (int i = 0; i < kBandSteps * kPlanes; ++i) {
    const int step = i / kPlanes;
    const int copy = kLoadTwice ? step % 2 : 0;
    multiply_add<kSigned>(sums[i % kPlanes] + 4 * step, band.planes[i % kPlanes], data[copy] + step - copy);
  }
}

/// kBandSteps chunks of results along each of kStrips groups of eight lines.
template <bool kSigned, int kPlanes, int kStrips, bool kLoadTwice = false>
struct BandSums {
  int sums[kStrips][kPlanes][4 * kBandSteps] = {};

  /// `row` is as for load_lines, and lines are `pitch` bytes apart.
  template <int kSpan>
  __device__ __forceinline__ void add(const SplitBand<kPlanes, kSpan>& band, const std::uint8_t* row,
                                      int pitch, int stride = kChunk) {
#pragma unroll
    for (int strip = 0; strip < kStrips; ++strip)
      add_band<kSigned, kLoadTwice>(sums[strip], band, row + 8 * strip * pitch, stride);
  }

  /// Unsigned, since the high plane alone may wrap where the whole sum fits.
  __device__ __forceinline__ unsigned total(int strip, int index) const {
    unsigned total = sums[strip][0][index];
    if constexpr (kPlanes == 2) total += unsigned(sums[strip][1][index]) * 256;
    return total;
  }
};

}  // namespace halotile::kernels::cuda
