// Ways to reach the input that several kernels use.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/cuda/image.hpp"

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
__device__ __forceinline__ void move_by(Byte*& pointer, std::int64_t stride) {
  asm volatile("add.s64 %0, %0, %1;" : "+l"(pointer) : "l"(stride));
  __builtin_assume(__isGlobal(pointer));
}

/// Asks the L2 cache for the whole vectors among some bytes.
__device__ __forceinline__ void prefetch_bytes([[maybe_unused]] const std::byte* first,
                                               [[maybe_unused]] int bytes) {
#if __CUDA_ARCH__ >= 900
  const int skip = -reinterpret_cast<std::uintptr_t>(first) & 15;
  if (bytes - skip < 16) return;
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first + skip), "r"((bytes - skip) & ~15));
#endif
}

/// One thread of each block in a row of blocks asks for its share of some rows of the image.
__device__ __forceinline__ void prefetch_rows(const Source& source, int top, int rows) {
  if (source.rows_ahead < rows) return;
  top = max(top - source.rect.y, 0);
  const int bytes = source.rect.width * size_of(source.format.type);
#pragma unroll 1
  for (int y = top + blockIdx.x; y < min(top + rows, source.rect.height); y += gridDim.x)
    prefetch_bytes(source.line(y), bytes);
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
