// Windows for a thread that owns a column of 32-bit words in a shared tile. A word's neighbours are whole
// pixels away, so channels only change where it reads.
#pragma once

#include "kernels/cuda/rank.cuh"

namespace halotile::kernels::cuda {

/// Offsets are in bytes from the thread's own word; `kPitch` is in words.
template <int kPitch>
struct WordReader {
  const unsigned* own;
  int pixel_bytes;

  __device__ __forceinline__ unsigned aligned(int offset, int row) const {
    return own[row * kPitch + (offset >> 2)];
  }
  __device__ __forceinline__ unsigned anywhere(int offset, int row) const {
    return __funnelshift_r(aligned(offset, row), aligned(offset + 4, row), offset * 8);
  }
  /// Column 0, 1 or 2 of a window three pixels wide, for pixels of up to 4 bytes.
  __device__ __forceinline__ unsigned of_three(int column, int row) const {
    const unsigned middle = aligned(0, row);
    return column == 0   ? __funnelshift_lc(aligned(-4, row), middle, 8 * pixel_bytes)
           : column == 2 ? __funnelshift_rc(middle, aligned(4, row), 8 * pixel_bytes)
                         : middle;
  }
};

/// Four bytes as two pairs of keys; see PairOrder.
struct ByteOrder {
  OnBothPipes<PairOrder> pair;

  static __device__ __forceinline__ uint2 keys_of(unsigned word) { return {word << 8, word}; }
  static __device__ __forceinline__ unsigned word_of(uint2 keys) {
    return __byte_perm(keys.x, keys.y, 0x7351);
  }

  __device__ __forceinline__ uint2 least(uint2 a, uint2 b) const {
    return {pair.least(a.x, b.x), pair.least(a.y, b.y)};
  }
  __device__ __forceinline__ uint2 most(uint2 a, uint2 b) const {
    return {pair.most(a.x, b.x), pair.most(a.y, b.y)};
  }
  __device__ __forceinline__ uint2 other(uint2 a, uint2 b, uint2 low, int turn) const {
    return {pair.other(a.x, b.x, low.x, turn), pair.other(a.y, b.y, low.y, turn)};
  }
};

/// Of the 3x3 windows whose first rows are the reader's first `kRows`.
template <int kPitch, int kRows>
__device__ __forceinline__ void medians_of_bytes(WordReader<kPitch> in, const Units& units,
                                                 unsigned (&out)[kRows]) {
  const auto read = [&](int x, int y) { return ByteOrder::keys_of(in.of_three(x, y)); };
  uint2 tops[kRows];
  run_network<MedianColumn<3, kRows>>(ByteOrder{{{}, units}}, read, tops);
  for (int y = 0; y < kRows; ++y) out[y] = ByteOrder::word_of(tops[y]);
}

}  // namespace halotile::kernels::cuda
