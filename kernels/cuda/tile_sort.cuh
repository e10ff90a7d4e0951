// One block sorts any number of items in global memory, a byte of the key at a time, lowest first.
//
// It takes a chunk at a time and orders it in shared memory, so that items of one digit are stored together.
#pragma once

#include <cstdint>

#include "kernels/cuda/source.cuh"

namespace halotile::kernels::cuda {

inline constexpr int kSortThreads = 512;

struct alignas(8) Item {
  unsigned key;
  unsigned place;
};

/// Lives in shared memory. The whole block calls `clear`, `announce` for every key, then `run`.
class TileSort {
 public:
  __device__ __forceinline__ void clear() {
    for (int i = threadIdx.x; i < 4 * kDigits; i += kSortThreads) next_[i / kDigits][i % kDigits] = 0;
    __syncthreads();
  }

  template <int kBytes>
  __device__ __forceinline__ void announce(unsigned key) {
    for (int byte = 0; byte < kBytes; ++byte) atomicAdd(&next_[byte][digit_of(key, byte)], 1);
  }

  /// By the lowest `bytes` of the keys: 2 or 4, so that the result is in `items`. Ends on a barrier.
  __device__ __forceinline__ void run(Item* items, Item* spare, int count, int bytes) {
    __syncthreads();
    if (threadIdx.x / 32 < bytes) sum_before(next_[threadIdx.x / 32]);
#pragma unroll 1
    for (int byte = 0; byte < bytes; ++byte) {
      const bool back = byte % 2 == 1;
#pragma unroll 1
      for (int first = 0; first < count; first += kChunk) {
        move_chunk((back ? spare : items) + first, count - first, back ? items : spare, byte);
      }
      __syncthreads();
    }
  }

 private:
  static constexpr int kDigits = 256;
  static constexpr int kWarps = kSortThreads / 32;
  static constexpr int kEach = 8;
  static constexpr int kChunk = kEach * kSortThreads;

  static __device__ __forceinline__ int digit_of(unsigned key, int byte) {
    return __byte_perm(key, 0, 0x4440 + byte);
  }

  /// One warp replaces each count by the sum of those before it.
  static __device__ __forceinline__ void sum_before(int (&counts)[kDigits]) {
    constexpr int kOwn = kDigits / 32;
    const int lane = threadIdx.x % 32;
    int before[kOwn];
    int own = 0;
    for (int i = 0; i < kOwn; ++i) {
      before[i] = own;
      own += counts[lane * kOwn + i];
    }
    int through = own;
    for (int gap = 1; gap < 32; gap *= 2) {
      const int earlier = __shfl_up_sync(~0U, through, gap);
      if (lane >= gap) through += earlier;
    }
    for (int i = 0; i < kOwn; ++i) counts[lane * kOwn + i] = through - own + before[i];
  }

  /// How many earlier items of this warp have the digit.
  __device__ __forceinline__ int count_in_warp(int digit) {
    unsigned peers = ~0U;
    for (int bit = 1; bit < kDigits; bit *= 2) {
      const bool set = (digit & bit) != 0;
      const unsigned votes = __ballot_sync(~0U, set);
      peers &= set ? votes : ~votes;
    }
    std::uint16_t& seen = seen_[threadIdx.x / 32][digit];
    const int lane = threadIdx.x % 32;
    const int before = seen + __popc(peers & ((1U << lane) - 1));
    __syncwarp();
    if (peers >> lane == 1) seen = before + 1;
    __syncwarp();
    return before;
  }

  __device__ __forceinline__ void move_chunk(const Item* from, int count, Item* to, int byte) {
    const int warp = threadIdx.x / 32;
    const int first = warp * 32 * kEach + threadIdx.x % 32;
    const bool has_items = warp * 32 * kEach < count;
    reinterpret_cast<uint4*>(seen_)[threadIdx.x] = {};
    __syncwarp();
    Item items[kEach];
    int before[kEach];
    if (has_items) {
      // Fillers have the last digit and come last, so they stay behind the items.
      for (int i = 0; i < kEach; ++i) items[i] = first + 32 * i < count ? from[first + 32 * i] : Item{~0U, 0};
#pragma unroll
      for (int i = 0; i < kEach; ++i) before[i] = count_in_warp(digit_of(items[i].key, byte));
    }
    __syncthreads();
    int total = 0;
    if (threadIdx.x < kDigits) {
      for (auto& seen : seen_) {
        const int own = seen[threadIdx.x];
        seen[threadIdx.x] = total;
        total += own;
      }
      starts_[threadIdx.x] = total;
    }
    __syncthreads();
    if (warp == 0) sum_before(starts_);
    __syncthreads();
    if (threadIdx.x < kDigits) {
      shifts_[threadIdx.x] = next_[byte][threadIdx.x] - starts_[threadIdx.x];
      next_[byte][threadIdx.x] += total;
    }
    if (has_items) {
#pragma unroll
      for (int i = 0; i < kEach; ++i) {
        const int digit = digit_of(items[i].key, byte);
        ordered_[starts_[digit] + seen_[warp][digit] + before[i]] = items[i];
      }
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      const int nth = i * kSortThreads + threadIdx.x;
      if (nth < count) to[shifts_[digit_of(ordered_[nth].key, byte)] + nth] = ordered_[nth];
    }
  }

  Item ordered_[kChunk];
  alignas(16) std::uint16_t seen_[kWarps][kDigits];
  int next_[4][kDigits];  // For each byte, where the next item of a digit goes.
  int starts_[kDigits];   // In ordered_.
  int shifts_[kDigits];   // From there to the output.
};

}  // namespace halotile::kernels::cuda
