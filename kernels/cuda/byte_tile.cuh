// Moves tiles of 8-bit samples between an image and shared memory, 16 bytes at a time at any alignment.
// Only the load knows of borders.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <cstdint>

#include "kernels/cuda/banded.hpp"
#include "kernels/cuda/sample_tile.cuh"

namespace halotile::kernels::cuda {

/// Reads the aligned words around the 16 bytes: up to 3 bytes before them, and up to 4 after.
__device__ __forceinline__ uint4 unaligned_vector(const void* at) {
  const int offset = reinterpret_cast<std::uintptr_t>(at) & 3;
  const auto* words = reinterpret_cast<const unsigned*>(static_cast<const char*>(at) - offset);
  const auto word = [&](int i) { return __funnelshift_r(words[i], words[i + 1], 8 * offset); };
  return {word(0), word(1), word(2), word(3)};
}

__device__ __forceinline__ std::uint8_t fetch_byte(const Source& source, int column, int row) {
  if (source.texture == 0) return static_cast<std::uint8_t>(source.data[row * source.pitch + column]);
  const uint4 texel = tex2D<uint4>(source.texture, column / 16, row);
  const bool upper = (column & 8) != 0;
  return __byte_perm(upper ? texel.z : texel.x, upper ? texel.w : texel.y, column & 7);
}

struct Range {
  int begin;
  int end;
};

/// The columns of `area` that vectors cannot fetch, one byte at a time.
__device__ __forceinline__ void load_edges(const Source& source, const Rect& area, Range needed, Range done,
                                           std::uint8_t* tile, int pitch) {
  const int left = max(min(done.begin, needed.end) - needed.begin, 0);
  const int right_begin = max(done.end, needed.begin);
  const int columns = left + max(needed.end - right_begin, 0);
  if (columns == 0) return;
  const int step = max(kBandedThreads / columns, 1);
  const auto fill = static_cast<std::uint8_t>(source.fill);
  for (int item = threadIdx.x; item < columns * step; item += kBandedThreads) {
    const int nth = item % columns;
    const int x = nth < left ? needed.begin + nth : right_begin + nth - left;
    const int column = source.column(area.x + x);
    const auto read = [&](int y) {
      const int row = source.row(area.y + y);
      return (row | column) < 0 ? fill : fetch_byte(source, column, row);
    };
    in_batches<4>(item / columns, area.height, step, read,
                  [&](int y, std::uint8_t value) { tile[y * pitch + x] = value; });
  }
}

/// Fills at least the `needed` columns of `area`, whose width is a multiple of 16, and ends on a barrier.
/// The rest may hold anything, since it only meets weights of zero.
__device__ __forceinline__ void load_bytes(const Source& source, const Rect& area, Range needed,
                                           std::uint8_t* tile, int pitch) {
  const int left = area.x - source.rect.x;
  const bool textured = source.texture != 0;
  const bool aligned =
      ((textured ? left : reinterpret_cast<std::uintptr_t>(source.data + left) | source.pitch) & 15) == 0;
  const int margin = aligned ? 0 : 4;
  Range inside{(max(margin - left, 0) + 15) & ~15, (source.rect.width - margin - left) & ~15};
  if (inside.end < inside.begin || (textured && !aligned)) inside.end = inside.begin;

  const unsigned vectors = area.width / 16;
  const int step = kBandedThreads / vectors;
  const int x = threadIdx.x % vectors * 16;
  const int first = threadIdx.x / vectors;
  if (first < step && x >= inside.begin && x < min(inside.end, needed.end) && x + 16 > needed.begin) {
    const std::byte* const from = source.data + left + x;
    const int top = area.y - source.rect.y;
    if (aligned && !textured && top >= 0 && top + area.height <= source.rect.height) {
      const std::byte* at = from + (top + first) * source.pitch;
#pragma unroll 2
      for (int y = first; y < area.height; y += step, at += step * source.pitch) {
        __pipeline_memcpy_async(tile + y * pitch + x, at, 16);
      }
    } else {
      const unsigned fill = static_cast<unsigned>(source.fill) * 0x01010101U;
      const auto load = [&](auto fetch_vector) {
        const auto read = [&](int y) {
          const int row = source.row(area.y + y);
          return row < 0 ? uint4{fill, fill, fill, fill} : fetch_vector(row);
        };
        in_batches<3>(first, area.height, step, read,
                      [&](int y, uint4 vector) { *reinterpret_cast<uint4*>(tile + y * pitch + x) = vector; });
      };
      if (textured) {
        load([&](int row) { return tex2D<uint4>(source.texture, (left + x) / 16, row); });
      } else if (!aligned) {
        load([&](int row) { return unaligned_vector(from + row * source.pitch); });
      } else {
        for (int y = first; y < area.height; y += step) {
          if (const int row = source.row(area.y + y); row >= 0) {
            __pipeline_memcpy_async(tile + y * pitch + x, from + row * source.pitch, 16);
          } else {
            *reinterpret_cast<uint4*>(tile + y * pitch + x) = {fill, fill, fill, fill};
          }
        }
      }
    }
  }
  __pipeline_commit();
  load_edges(source, area, needed, inside, tile, pitch);
  __pipeline_wait_prior(0);
  __syncthreads();
}

/// Writes `size` bytes of a finished tile at `to`. The tile's rows are at most 16 << `log_lanes` bytes long,
/// and have 16 to spare.
__device__ __forceinline__ void store_bytes(const std::uint8_t* tile, int tile_pitch, std::byte* to,
                                            std::ptrdiff_t pitch, Size size, int log_lanes) {
  const int lanes = 1 << log_lanes;
  const int lane = threadIdx.x & (lanes - 1);
  const int first = threadIdx.x >> log_lanes;
  const int step = kBandedThreads >> log_lanes;
  const bool aligned = ((reinterpret_cast<std::uintptr_t>(to) | pitch | size.width) & 15) == 0;
  tile += first * tile_pitch;
  to += first * pitch;
  if (aligned) {
    if (16 * lane >= size.width) return;
#pragma unroll 2
    for (int y = first; y < size.height; y += step, tile += step * tile_pitch, to += step * pitch) {
      reinterpret_cast<uint4*>(to)[lane] = reinterpret_cast<const uint4*>(tile)[lane];
    }
    return;
  }
#pragma unroll 1
  for (int y = first; y < size.height; y += step, tile += step * tile_pitch, to += step * pitch) {
    const int head = min(int(-reinterpret_cast<std::uintptr_t>(to) & 15), size.width);
    const int tail = head + ((size.width - head) & ~15);
    if (const int x = head + 16 * lane; x < tail) *reinterpret_cast<uint4*>(to + x) = unaligned_vector(tile + x);
#pragma unroll 1
    for (int x = lane; x < 15; x += lanes) {
      if (x < head) to[x] = std::byte{tile[x]};
      if (tail + x < size.width) to[tail + x] = std::byte{tile[tail + x]};
    }
  }
}

}  // namespace halotile::kernels::cuda
