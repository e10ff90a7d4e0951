// Fills a shared tile with samples in the accumulator's type. Only this load knows of borders.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <cstdint>
#include <type_traits>

#include "kernels/cuda/source.cuh"

namespace halotile::kernels::cuda {

template <class Sample>
__device__ __forceinline__ Sample fetch_texel(const Source& source, int column, int row) {
  if constexpr (sizeof(Sample) <= 2) {
    return tex2D<std::make_unsigned_t<Sample>>(source.texture, column, row);
  } else {
    return __uint_as_float(tex2D<unsigned>(source.texture, column, row));
  }
}

/// Advances a pointer by one addition. Otherwise the compiler keeps every multiple of the stride, and spills.
template <class Byte>
__device__ __forceinline__ void advance(Byte*& pointer, std::ptrdiff_t stride) {
  asm volatile("add.s64 %0, %0, %1;" : "+l"(pointer) : "l"(stride));
  __builtin_assume(__isGlobal(pointer));
}

/// A column of a tile whose rows all lie in linear memory, one after another.
template <class Sample, class Sum>
__device__ __forceinline__ void load_plain_column(const std::byte* from, std::ptrdiff_t stride, Sum* to, int step,
                                                  int count) {
  const auto copy = [&](auto batch) {
#pragma unroll 1
    for (; count >= batch; count -= batch) {
      [[maybe_unused]] Sample samples[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i, advance(from, stride)) {
        if constexpr (std::is_same_v<Sample, Sum>) {
          __pipeline_memcpy_async(to + i * step, from, sizeof(Sum));
        } else {
          samples[i] = *reinterpret_cast<const Sample*>(from);
        }
      }
      if constexpr (!std::is_same_v<Sample, Sum>) {
#pragma unroll
        for (int i = 0; i < batch; ++i) to[i * step] = static_cast<Sum>(samples[i]);
      }
      to += batch * step;
    }
  };
  copy(std::integral_constant<int, 16>());
  copy(std::integral_constant<int, 4>());
  copy(std::integral_constant<int, 1>());
}

/// A thread keeps to its columns, so it maps each through the border once. `places` is null if no row needs
/// mapping. The tile is complete after __pipeline_wait_prior(0) and a barrier.
template <class Sample, class Sum>
__device__ __forceinline__ void load_column(const Source& source, const Rect& area, int column,
                                            const RowPlace* places, Sum* to, int pitch) {
  const int first = threadIdx.y;
  const int step = blockDim.y;  // A power of two.
  const auto fill = static_cast<Sample>(source.fill);
  const auto mapped = [&](auto fetch) {
    in_batches<8>(
        first, area.height, step, [&](int y) { return places[y].outside() ? fill : fetch(places[y].offset); },
        [&](int y, Sample sample) { to[y * pitch] = static_cast<Sum>(sample); });
  };
  const std::byte* const from = source.data + column * std::ptrdiff_t{sizeof(Sample)};
  if (column < 0) {
#pragma unroll 1
    for (int y = first; y < area.height; y += step) to[y * pitch] = static_cast<Sum>(fill);
  } else if (places == nullptr) {
    load_plain_column<Sample>(from + (area.y - source.rect.y + first) * source.pitch, step * source.pitch,
                              to + first * pitch, step * pitch,
                              (area.height - first + step - 1) >> (__ffs(step) - 1));
  } else if (source.texture == 0) {
    mapped([&](std::int64_t offset) { return *reinterpret_cast<const Sample*>(from + offset); });
  } else {
    mapped([&](std::int64_t row) { return fetch_texel<Sample>(source, column, static_cast<int>(row)); });
  }
}

/// Replaces the tile, once every thread is done with the last one, and ends on a barrier.
/// `with_type` calls its argument with a zero of the source's sample type.
template <class Sum, class WithType>
__device__ __forceinline__ void load_samples(const Source& source, const Rect& area, Sum* tile, int pitch,
                                             WithType with_type) {
  const int top = area.y - source.rect.y;
  const RowPlace* places = nullptr;
  if (source.texture != 0 || top < 0 || top + area.height > source.rect.height) {
    places = map_rows(source, area.y, area.height, threadIdx.y * blockDim.x + threadIdx.x, blockDim.x * blockDim.y);
  }
  __syncthreads();
#pragma unroll 1
  for (int x = threadIdx.x; x < area.width; x += blockDim.x) {
    const int column = source.column(area.x + x);
    with_type([&](auto sample) { load_column<decltype(sample)>(source, area, column, places, tile + x, pitch); });
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

}  // namespace halotile::kernels::cuda
