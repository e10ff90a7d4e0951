// Fills a shared tile with samples in the accumulator's type. Only this load knows of borders.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <cstdint>
#include <type_traits>

#include "kernels/cuda/image.hpp"

namespace halotile::kernels::cuda {

/// The sample at a position in the window.
template <class Sample>
__device__ __forceinline__ Sample fetch(const Source& source, int column, int row) {
  if constexpr (std::is_same_v<Sample, float>) {
    if (source.texture != 0) return __uint_as_float(tex2D<unsigned>(source.texture, column, row));
  } else if constexpr (sizeof(Sample) <= 2) {
    if (source.texture != 0) return tex2D<std::make_unsigned_t<Sample>>(source.texture, column, row);
  }
  return reinterpret_cast<const Sample*>(source.data + row * source.pitch)[column];
}

/// Stores `read(i)` through `write` for i = first, first + step, ... below `end`, with the reads of a whole
/// batch in flight before the first is needed.
template <int kBatch, class Read, class Write>
__device__ __forceinline__ void in_batches(int first, int end, int step, Read read, Write write) {
#pragma unroll 1
  for (; first < end; first += kBatch * step) {
    decltype(read(0)) values[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (first + i * step < end) values[i] = read(first + i * step);
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (first + i * step < end) write(first + i * step, values[i]);
    }
  }
}

/// A thread keeps to its columns, so it maps each through the border once.
/// The tile is complete after __pipeline_wait_prior(0) and a barrier.
template <class Sample, class Sum>
__device__ __forceinline__ void load_samples(const Source& source, const Rect& area, Sum* tile, int pitch) {
  const int top = area.y - source.rect.y;
  const bool plain_rows = source.texture == 0 && top >= 0 && top + area.height <= source.rect.height;
  const int step = blockDim.y;
  for (int x = threadIdx.x; x < area.width; x += blockDim.x) {
    const int column = source.column(area.x + x);
    const auto write = [&](int y, Sample sample) { tile[y * pitch + x] = static_cast<Sum>(sample); };
    if (!plain_rows || column < 0) {
      const auto fill = static_cast<Sample>(source.fill);
      const auto read = [&](int y) {
        const int row = source.row(area.y + y);
        return (row | column) < 0 ? fill : fetch<Sample>(source, column, row);
      };
      in_batches<4>(threadIdx.y, area.height, step, read, write);
      continue;
    }

    const std::byte* from = source.data + (top + threadIdx.y) * source.pitch + column * sizeof(Sample);
    const std::ptrdiff_t stride = step * source.pitch;
    if constexpr (std::is_same_v<Sample, Sum>) {
      Sum* to = tile + threadIdx.y * pitch + x;
#pragma unroll 8
      for (int y = threadIdx.y; y < area.height; y += step, from += stride, to += step * pitch) {
        __pipeline_memcpy_async(to, from, sizeof(Sum));
      }
    } else {
      const auto read = [&](int /*y*/) {
        const Sample sample = *reinterpret_cast<const Sample*>(from);
        from += stride;
        return sample;
      };
      in_batches<16>(threadIdx.y, area.height, step, read, write);
    }
  }
  __pipeline_commit();
}

}  // namespace halotile::kernels::cuda
