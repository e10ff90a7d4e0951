// The way of tiles of bytes in and out of shared memory.
#pragma once

#include <cstdint>

#include "kernels/cuda/banded.hpp"
#include "kernels/cuda/tile_load.cuh"

namespace halotile::kernels::cuda {

/// The block's part of the target.
template <class Arguments>
__device__ __forceinline__ Rect own_tile(const Arguments& args) {
  const int x = blockIdx.x * args.tile.width;
  const int y = blockIdx.y * args.tile.height;
  return {x, y, min(args.tile.width, args.target.rect.width - x),
          min(args.tile.height, args.target.rect.height - y)};
}

/// Loads what `own` needs into a tile `columns` wide, which begins `halo` columns to its left. The rest of
/// the tile may hold anything, since it only meets weights of zero.
template <int kTexelBatch = 1>
__device__ __forceinline__ void load_bytes(const BandedArguments& args, const Rect& own, int halo,
                                           int columns, std::uint8_t* tile, int threads = kBandedThreads) {
  const Rect area{args.target.rect.x + own.x - halo, args.target.rect.y + own.y - args.anchor.y, columns,
                  own.height + args.kernel.height - 1};
  const TileLoad<std::uint8_t, kTexelBatch> load(
      args.source, area, {halo - args.left_reach(), halo + own.width + args.right_reach()}, tile,
      conflict_free_pitch(columns), threads, args.tile.height);
  load.template start<std::uint8_t>();
  load.finish();
}

/// Writes `size` bytes of a finished tile at `to`. The tile's rows are at most 16 << `log_lanes` bytes long,
/// and have 16 to spare.
__device__ __forceinline__ void store_bytes(const std::uint8_t* tile, int tile_pitch, std::byte* to,
                                            int pitch, Size size, int log_lanes,
                                            int threads = kBandedThreads) {
  const int lanes = 1 << log_lanes;
  const int lane = threadIdx.x & (lanes - 1);
  const int first = threadIdx.x >> log_lanes;
  const int step = threads >> log_lanes;
  const bool aligned = ((reinterpret_cast<std::uintptr_t>(to) | pitch | size.width) & 15) == 0;
  tile += first * tile_pitch;
  to += std::int64_t{first} * pitch;
  const std::int64_t stride = std::int64_t{step} * pitch;
  if (aligned) {
    if (16 * lane >= size.width) return;
#pragma unroll 1
    for (int y = first; y < size.height; y += step, tile += step * tile_pitch, to += stride) {
      reinterpret_cast<uint4*>(to)[lane] = reinterpret_cast<const uint4*>(tile)[lane];
    }
    return;
  }
#pragma unroll 1
  for (int y = first; y < size.height; y += step, tile += step * tile_pitch, to += stride) {
    const int head = min(int(-reinterpret_cast<std::uintptr_t>(to) & 15), size.width);
    const int tail = head + ((size.width - head) & ~15);
    if (const int x = head + 16 * lane; x < tail)
      *reinterpret_cast<uint4*>(to + x) = unaligned_bytes(tile + x);
#pragma unroll 1
    for (int x = lane; x < 15; x += lanes) {
      if (x < head) to[x] = std::byte{tile[x]};
      if (tail + x < size.width) to[tail + x] = std::byte{tile[tail + x]};
    }
  }
}

}  // namespace halotile::kernels::cuda
