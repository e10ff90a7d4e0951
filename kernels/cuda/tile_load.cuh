// Fills a shared tile from linear memory or a texture. Only this load knows of borders.
//
// A tile's cells are bytes for the tensor cores, and sums otherwise. What lies inside the image moves in
// vectors, at any alignment; the columns around it are fetched one by one.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/cuda/arithmetic.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/source.cuh"

namespace halotile::kernels::cuda {

template <class Cell>
inline constexpr int kVectorCells = sizeof(Cell) == 1 ? 16 : 4;

template <class T, int kCount>
struct alignas(sizeof(T) * kCount > 16 ? 16 : sizeof(T) * kCount) Vector {
  T lanes[kCount];
};

template <class To, class From>
__device__ __forceinline__ To as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(to));
  return to;
}

template <class Sample, class Cell>
__device__ __forceinline__ Cell cell_of(const unsigned* words, int index) {
  constexpr int kSize = sizeof(Sample);
  if constexpr (kSize >= 4) {
    Sample sample;
    memcpy(&sample, words + index * kSize / 4, kSize);
    return static_cast<Cell>(sample);
  } else if constexpr (kSize == 1 && std::is_same_v<Cell, float>) {
    return byte_as_float(words[0], index);
  } else {
    return static_cast<Cell>(int{static_cast<Sample>(words[index * kSize / 4] >> index * kSize % 4 * 8)});
  }
}

/// Reads the aligned words around the 16 bytes: up to 3 bytes before them, and up to 4 after.
__device__ __forceinline__ uint4 unaligned_bytes(const void* at) {
  const int offset = reinterpret_cast<std::uintptr_t>(at) & 3;
  const auto* words = reinterpret_cast<const unsigned*>(static_cast<const char*>(at) - offset);
  const auto word = [&](int i) { return __funnelshift_r(words[i], words[i + 1], 8 * offset); };
  return {word(0), word(1), word(2), word(3)};
}

/// For numbers below 2^12, at a fraction of an integer division's cost.
__device__ __forceinline__ int small_quotient(int dividend, int divisor) {
  return static_cast<int>(__fdividef(dividend + 0.5F, divisor));
}

template <int kCount>
using Batch = std::integral_constant<int, kCount>;

struct Range {
  int begin;
  int end;
};

/// Where a tile's row lies once the border is applied: a byte offset, or a row number in a texture.
/// A row of `fill` is read from row 0 all the same, since a choice before a load would hold up the next one.
struct RowPlace {
  static constexpr std::int64_t kNowhere = std::numeric_limits<std::int64_t>::min();

  std::int64_t offset;

  __device__ bool outside() const { return (offset >> 32) == (kNowhere >> 32); }
  __device__ std::int64_t readable() const { return outside() ? 0 : offset; }
};

/// kTexelBatch is how many texels of 16 bytes a thread has registers for.
template <class Cell, int kTexelBatch = 1>
class TileLoad {
 public:
  static constexpr int kCells = kVectorCells<Cell>;

  /// `area` is a whole number of vectors wide. Only its `needed` columns are sure to be filled.
  /// `advance` is how many rows lower the next row of blocks begins, or 0 after a block's first load.
  /// Ends on a barrier, so the last tile may still be in use when it is called.
  __device__ __forceinline__ TileLoad(const Source& source, const Rect& area, Range needed, Cell* tile,
                                      int pitch, int threads, int advance)
      : source_(source),
        area_(area),
        needed_(needed),
        tile_(tile),
        pitch_(pitch),
        threads_(threads),
        advance_(advance) {
    // No earlier block prefetches for the first ones. The cache is coherent, so they need not wait their
    // turn.
    if (prefetches() && int(blockIdx.y) * advance < source.rows_ahead) prefetch_rows(source, area.y, advance);
    __shared__ RowPlace places[kMostTileRows];
    static_assert(sizeof(places) <= kStaticSharedBytes);
    places_ = places;
#pragma unroll 1
    for (int y = threadIdx.x; y < area.height; y += threads) {
      const int row = source.row(area.y + y);
      places[y].offset = row < 0 ? RowPlace::kNowhere : textured() ? row : std::int64_t{row} * source.pitch;
    }
    __syncthreads();
  }

  /// Takes the kernel's turn.
  template <class Sample>
  __device__ __forceinline__ void start() const {
    constexpr int kSize = sizeof(Sample);
    const int left = area_.x - source_.rect.x;
    const std::byte* const origin = source_.data + left * kSize;
    const int misalignment =
        textured() ? left : int(reinterpret_cast<std::uintptr_t>(origin)) | source_.pitch;
    const bool aligned = misalignment % alignof(Vector<Sample, kCells>) == 0;
    const int margin = aligned || !kBytes ? 0 : 4;
    Range inside{(max(margin - left, 0) + kCells - 1) & -kCells,
                 (source_.rect.width - margin - left) & -kCells};
    if (inside.end < inside.begin || (textured() && !(kBytes && aligned))) inside.end = inside.begin;

    const int vectors = area_.width / kCells;
    const int step = small_quotient(threads_, vectors);
    const int first = small_quotient(threadIdx.x, vectors);
    const int x = (threadIdx.x - first * vectors) * kCells;
    take_turn();
    if (first < step && x >= inside.begin && x < min(inside.end, needed_.end) && x + kCells > needed_.begin) {
      load_vectors<Sample>(origin + x * kSize, x, first, step, aligned);
    }
    __pipeline_commit();
    if (needed_.begin < inside.begin || needed_.end > inside.end) load_edges<Sample>(inside);
  }

  __device__ __forceinline__ void finish() const {
    // Blocks load, compute and store in turn, which alone would leave memory idle part of the time.
    if (prefetches()) prefetch_rows(source_, area_.y + source_.rows_ahead, advance_);
    __pipeline_wait_prior(0);
    __syncthreads();
  }

 private:
  static constexpr bool kBytes = sizeof(Cell) == 1;

  __device__ __forceinline__ bool prefetches() const { return advance_ > 0 && threadIdx.x == threads_ - 1; }
  __device__ __forceinline__ bool textured() const { return source_.texture != 0; }

  template <class Sample>
  __device__ __forceinline__ Sample fill_at(int x) const {
    return kBytes ? Sample(static_cast<unsigned>(source_.fill) >> x % 2 * 8) : Sample(source_.fill);
  }

  /// The rows first, first + step, ... of the vector at column x.
  template <class Sample>
  __device__ __forceinline__ void load_vectors(const std::byte* from, int x, int first, int step,
                                               bool aligned) const {
    using Samples = Vector<unsigned, sizeof(Sample) * kCells / 4>;
    const int top = area_.y - source_.rect.y;
    [[maybe_unused]] const bool rows_inside = top >= 0 && top + area_.height <= source_.rect.height;
    if constexpr (std::is_same_v<Sample, Cell>) {
      if (aligned && !textured() && rows_inside) {
        const std::int64_t stride = std::int64_t{step} * source_.pitch;
        from += std::int64_t{top + first} * source_.pitch;
        Cell* to = tile_ + first * pitch_ + x;
#pragma unroll 1
        for (int y = first; y < area_.height; y += step, from += stride, to += step * pitch_) {
          for (int i = 0; i < sizeof(Samples); i += 16)
            __pipeline_memcpy_async(to + i / sizeof(Cell), from + i, 16);
        }
        return;
      }
    }

    // Samples wait in whole words, which take fewer registers and instructions.
    const auto words_of = [](auto sample_at) {
      Vector<Sample, kCells> samples;
      for (int i = 0; i < kCells; ++i) samples.lanes[i] = sample_at(i);
      return as<Samples>(samples);
    };
    const Samples filled = words_of([&](int i) { return fill_at<Sample>(i); });
    constexpr int kBatch = sizeof(Samples) <= 8 ? 6 : 3;
    const auto through_registers = [&](auto batch, auto fetch) {
      in_batches<batch>(
          first, area_.height, step, [&](int y) { return fetch(places_[y].readable()); },
          [&](int y, const Samples& fetched) {
            const Samples samples = places_[y].outside() ? filled : fetched;
            Cell* const to = tile_ + y * pitch_ + x;
            if constexpr (kBytes) {
              *reinterpret_cast<Samples*>(to) = samples;
            } else {
              Vector<Cell, kCells> cells;
              for (int i = 0; i < kCells; ++i) cells.lanes[i] = cell_of<Sample, Cell>(samples.lanes, i);
              *reinterpret_cast<Vector<Cell, kCells>*>(to) = cells;
            }
          });
    };
    if constexpr (kBytes) {
      if (textured()) {
        const int texel = (area_.x - source_.rect.x + x) / 16;
        if (rows_inside) return load_texels(texel, top, x, first, step);
        return through_registers(Batch<kTexelBatch>(), [&](std::int64_t row) {
          return as<Samples>(tex2D<uint4>(source_.texture, texel, int(row)));
        });
      }
    }
    if (aligned) {
      return through_registers(Batch<kBatch>(), [&](std::int64_t offset) {
        return *reinterpret_cast<const Samples*>(from + offset);
      });
    }
    through_registers(Batch<kBatch>(), [&](std::int64_t offset) {
      if constexpr (kBytes) {
        return as<Samples>(unaligned_bytes(from + offset));
      } else {
        return words_of([&](int i) { return reinterpret_cast<const Sample*>(from + offset)[i]; });
      }
    });
  }

  /// The same for a column of texels that needs no border.
  __device__ __forceinline__ void load_texels(int texel, int top, int x, int first, int step) const {
#pragma unroll 1
    for (; first < area_.height; first += kTexelBatch * step) {
      uint4 texels[kTexelBatch];
#pragma unroll
      for (int i = 0; i < kTexelBatch; ++i) {
        if (first + i * step < area_.height)
          texels[i] = tex2D<uint4>(source_.texture, texel, top + first + i * step);
      }
#pragma unroll
      for (int i = 0; i < kTexelBatch; ++i) {
        const int y = first + i * step;
        if (y < area_.height) *reinterpret_cast<uint4*>(tile_ + y * pitch_ + x) = texels[i];
      }
    }
  }

  template <class Sample>
  __device__ __forceinline__ Sample texel_at(int column, int row) const {
    if constexpr (kBytes) {
      const uint4 texel = tex2D<uint4>(source_.texture, column / 16, row);
      const bool upper = (column & 8) != 0;
      return __byte_perm(upper ? texel.z : texel.x, upper ? texel.w : texel.y, column & 7);
    } else {
      return fetch_texel<Sample>(source_, column, row);
    }
  }

  /// The needed columns outside `done`. A thread keeps to a column, so it maps each through the border once.
  template <class Sample>
  __device__ __forceinline__ void load_edges(Range done) const {
    const int left = max(min(done.begin, needed_.end) - needed_.begin, 0);
    const int right_begin = max(done.end, needed_.begin);
    const int columns = left + max(needed_.end - right_begin, 0);
    const int step = max(small_quotient(threads_, columns), 1);
    const int first = small_quotient(threadIdx.x, columns);
    if (first >= step) return;
#pragma unroll 1
    for (int nth = threadIdx.x - first * columns; nth < columns; nth += threads_) {
      const int x = nth < left ? needed_.begin + nth : right_begin + nth - left;
      const int mapped = source_.column(area_.x + x);
      const int column = max(mapped, 0);
      const auto fill = fill_at<Sample>(x);
      const auto load = [&](auto batch, auto fetch) {
        in_batches<batch>(
            first, area_.height, step, [&](int y) { return fetch(places_[y].readable()); },
            [&](int y, Sample sample) {
              tile_[y * pitch_ + x] = static_cast<Cell>(mapped < 0 || places_[y].outside() ? fill : sample);
            });
      };
      if (textured()) {
        load(Batch<4>(), [&](std::int64_t row) { return texel_at<Sample>(column, int(row)); });
      } else {
        load(Batch<6>(), [&](std::int64_t offset) {
          return reinterpret_cast<const Sample*>(source_.data + offset)[column];
        });
      }
    }
  }

  const Source& source_;
  Rect area_;
  Range needed_;
  Cell* tile_;
  int pitch_;
  int threads_;
  int advance_;
  const RowPlace* places_;
};

}  // namespace halotile::kernels::cuda
