// What both tile loads use to reach the input.
#pragma once

#include <cstdint>
#include <limits>

#include "kernels/cuda/image.hpp"

namespace halotile::kernels::cuda {

/// Where a tile's row lies once the border is applied: a byte offset, or a row number in a texture.
struct RowPlace {
  static constexpr std::int64_t kNowhere = std::numeric_limits<std::int64_t>::min();

  std::int64_t offset;

  /// The row holds the source's `fill`.
  __device__ bool outside() const { return (offset >> 32) == (kNowhere >> 32); }
};

/// Maps a tile's rows once, so that its loops need no border logic. The table is valid after a barrier.
__device__ __forceinline__ const RowPlace* map_rows(const Source& source, int top, int count, int thread,
                                                    int threads) {
  __shared__ RowPlace places[kMostTileRows];
  static_assert(sizeof(places) <= kStaticSharedBytes);
#pragma unroll 1
  for (int y = thread; y < count; y += threads) {
    const int row = source.row(top + y);
    places[y].offset = row < 0 ? RowPlace::kNowhere : source.texture != 0 ? row : row * source.pitch;
  }
  return places;
}

/// Stores `read(i)` through `write` for i = first, first + step, ... below `end`, with the reads of a whole
/// batch in flight before the first is needed. The last batch repeats its last item rather than branch.
template <int kBatch, class Read, class Write>
__device__ __forceinline__ void in_batches(int first, int end, int step, Read read, Write write) {
#pragma unroll 1
  for (; first < end; first += kBatch * step) {
    decltype(read(0)) values[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) values[i] = read(min(first + i * step, end - 1));
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (first + i * step < end) write(first + i * step, values[i]);
    }
  }
}

}  // namespace halotile::kernels::cuda
