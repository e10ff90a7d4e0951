// Moves tiles of 8-bit samples between an image and shared memory, 16 bytes at a time at any alignment.
// Only the load knows of borders.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <cstdint>

#include "kernels/cuda/banded.hpp"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/source.cuh"

namespace halotile::kernels::cuda {

/// Reads the aligned words around the 16 bytes: up to 3 bytes before them, and up to 4 after.
__device__ __forceinline__ uint4 unaligned_vector(const void* at) {
  const int offset = reinterpret_cast<std::uintptr_t>(at) & 3;
  const auto* words = reinterpret_cast<const unsigned*>(static_cast<const char*>(at) - offset);
  const auto word = [&](int i) { return __funnelshift_r(words[i], words[i + 1], 8 * offset); };
  return {word(0), word(1), word(2), word(3)};
}

struct Range {
  int begin;
  int end;
};

/// The columns of `area` that vectors cannot fetch, one byte at a time.
__device__ __forceinline__ void load_edges(const Source& source, const Rect& area, const RowPlace* places,
                                           Range needed, Range done, std::uint8_t* tile, int pitch) {
  const int left = max(min(done.begin, needed.end) - needed.begin, 0);
  const int right_begin = max(done.end, needed.begin);
  const int columns = left + max(needed.end - right_begin, 0);
  const int log_lanes = min(32 - __clz(columns - 1), 8);
  static_assert(kBandedThreads == 1 << 8);
  const auto fill = static_cast<std::uint8_t>(source.fill);
#pragma unroll 1
  for (int nth = threadIdx.x & ((1 << log_lanes) - 1); nth < columns; nth += kBandedThreads) {
    const int x = nth < left ? needed.begin + nth : right_begin + nth - left;
    const int column = source.column(area.x + x);
    const auto load = [&](auto batch, auto fetch) {
      in_batches<batch>(
          threadIdx.x >> log_lanes, area.height, kBandedThreads >> log_lanes,
          [&](int y) { return column < 0 || places[y].outside() ? fill : fetch(places[y].offset); },
          [&](int y, std::uint8_t value) { tile[y * pitch + x] = value; });
    };
    if (source.texture == 0) {
      load(std::integral_constant<int, 6>(),
           [&](std::int64_t offset) { return static_cast<std::uint8_t>(source.data[offset + column]); });
    } else {
      load(std::integral_constant<int, 2>(), [&](std::int64_t row) {
        const uint4 texel = tex2D<uint4>(source.texture, column / 16, static_cast<int>(row));
        const bool upper = (column & 8) != 0;
        return std::uint8_t(__byte_perm(upper ? texel.z : texel.x, upper ? texel.w : texel.y, column & 7));
      });
    }
  }
}

/// Fills at least the `needed` columns of `area`, whose width is a multiple of 16, and ends on a barrier.
/// The rest may hold anything, since it only meets weights of zero. It takes the kernel's turn itself,
/// once all that needs no image is done.
__device__ __forceinline__ void load_bytes(const Source& source, const Rect& area, Range needed,
                                           std::uint8_t* tile, int pitch) {
  const RowPlace* const places = map_rows(source, area.y, area.height, threadIdx.x, kBandedThreads);
  const int left = area.x - source.rect.x;
  const bool textured = source.texture != 0;
  const bool aligned =
      ((textured ? left : int(reinterpret_cast<std::uintptr_t>(source.data + left) | source.pitch)) & 15) == 0;
  const int margin = aligned ? 0 : 4;
  Range inside{(max(margin - left, 0) + 15) & ~15, (source.rect.width - margin - left) & ~15};
  if (inside.end < inside.begin || (textured && !aligned)) inside.end = inside.begin;

  const unsigned vectors = area.width / 16;
  const int step = kBandedThreads / vectors;
  const int first = threadIdx.x / vectors;
  const int x = (threadIdx.x - first * vectors) * 16;
  const std::byte* const from = source.data + left + x;
  const unsigned fill = static_cast<unsigned>(source.fill) * 0x01010101U;
  const uint4 filled{fill, fill, fill, fill};
  const auto put = [&](int y, uint4 vector) { *reinterpret_cast<uint4*>(tile + y * pitch + x) = vector; };
  const auto through_registers = [&](auto fetch) {
    in_batches<3>(
        first, area.height, step, [&](int y) { return places[y].outside() ? filled : fetch(places[y].offset); },
        put);
  };
  __syncthreads();
  take_turn();

  if (first < step && x >= inside.begin && x < min(inside.end, needed.end) && x + 16 > needed.begin) {
    if (textured) {
      through_registers([&](std::int64_t row) { return tex2D<uint4>(source.texture, (left + x) / 16, int(row)); });
    } else if (!aligned) {
      through_registers([&](std::int64_t offset) { return unaligned_vector(from + offset); });
    } else {
      in_batches<3>(
          first, area.height, step, [&](int y) { return places[y]; },
          [&](int y, RowPlace row) {
            if (row.outside()) return put(y, filled);
            __pipeline_memcpy_async(tile + y * pitch + x, from + row.offset, 16);
          });
    }
  }
  __pipeline_commit();
  if (needed.begin < inside.begin || needed.end > inside.end) {
    load_edges(source, area, places, needed, inside, tile, pitch);
  }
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
#pragma unroll 1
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
