// The general path: any linear filter on any type, through shared tiles with halos.
//
// A block owns one output tile. A thread computes kOutputs consecutive results of a line at a time, with the
// warp's lanes on neighbouring lines, so shared memory is read without conflicts and every lane wants the
// same weight: a broadcast from __constant__ memory. Sums follow the order in plan.hpp.
//
// Threads past the image's edge must still reach every barrier.
#include "kernels/cuda/coefficients.hpp"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/sample_tile.cuh"
#include "kernels/cuda/slide.cuh"
#include "kernels/cuda/tiled.hpp"

namespace halotile::kernels::cuda {
namespace {

__constant__ double bank[kBankBytes / sizeof(double)];

template <class Sum, bool kConstant>
struct Weights {
  /// The rare fallback is not worth the code for long tails.
  static constexpr int kChunk = kConstant && sizeof(Sum) == 4 ? 16 : 8;

  const Sum* global;

  __device__ __forceinline__ Sum operator()(int i) const {
    return kConstant ? reinterpret_cast<const Sum*>(bank)[i] : __ldg(global + i);
  }
};

template <class Sum>
__device__ __forceinline__ Sum* shared_sums() {
  extern __shared__ double shared[];
  return reinterpret_cast<Sum*>(shared);
}

template <class Sum>
__device__ __forceinline__ void load_tile(const TiledArguments<Sum>& args, const Source& source,
                                          const Rect& area) {
  load_samples(source, area, shared_sums<Sum>(), args.layout.pitch, [&](auto load) {
    if (args.reads_sums) return load(Sum{});
    with_sample(source.format.type, load);
  });
}

template <class Sample>
__device__ __forceinline__ void store_column(const Target& target, Point at, int count,
                                             const Sample (&samples)[kOutputs]) {
  std::byte* to = target.data + at.y * target.pitch + at.x * sizeof(Sample);
#pragma unroll
  for (int i = 0; i < kOutputs; ++i, advance(to, target.pitch)) {
    if (i < count) *reinterpret_cast<Sample*>(to) = samples[i];
  }
}

template <class Sample, class Sum>
__device__ __forceinline__ void store_values(const TiledArguments<Sum>& args, Point at, int count,
                                             const Sum (&values)[kOutputs]) {
  Sample samples[kOutputs];
#pragma unroll
  for (int i = 0; i < kOutputs; ++i) samples[i] = to_sample<Sample>(values[i]);
  if (args.combine == Combine::unsharp) {
    const int column = at.x + args.target.rect.x - args.original.rect.x;
    const int top = at.y + args.target.rect.y - args.original.rect.y;
    Sample originals[kOutputs] = {};
    if (args.original.texture != 0) {
#pragma unroll
      for (int i = 0; i < kOutputs; ++i) originals[i] = fetch_texel<Sample>(args.original, column, top + i);
    } else {
      const std::byte* from = args.original.data + top * args.original.pitch + column * sizeof(Sample);
#pragma unroll
      for (int i = 0; i < kOutputs; ++i, advance(from, args.original.pitch)) {
        if (i < count) originals[i] = *reinterpret_cast<const Sample*>(from);
      }
    }
#pragma unroll
    for (int i = 0; i < kOutputs; ++i) {
      samples[i] = to_sample<Sample>(sharpened<One<float>, float>({}, originals[i], samples[i], args.sharpening));
    }
  }
  store_column(args.target, at, count, samples);
}

/// Takes a term's sums for the thread's column of the tile, from `row` down.
template <class Sum>
__device__ __forceinline__ void emit(const TiledArguments<Sum>& args, int term, int row,
                                     Sum (&sums)[kOutputs]) {
  const Size tile = args.layout.tile;
  const Point at{int(blockIdx.x * tile.width + threadIdx.x), int(blockIdx.y * tile.height + row)};
  const int count = min(tile.height - row, args.target.rect.height - at.y);
  if (at.x >= args.target.rect.width || count <= 0) return;
  if (args.writes_sums) return store_column(args.target, at, count, sums);

  if (args.term_count == 2) {
    Sum* const first = shared_sums<Sum>() + args.layout.first_term_at + row * kTileWidth + threadIdx.x;
    if (term == 0) {
#pragma unroll
      for (int i = 0; i < kOutputs; ++i) first[i * kTileWidth] = sums[i];
      return;
    }
#pragma unroll
    for (int i = 0; i < kOutputs; ++i) {
      const Sum other = first[i * kTileWidth];
      if constexpr (std::is_same_v<Sum, float>) {
        sums[i] = args.combine == Combine::magnitude ? magnitude(other, sums[i]) : other + sums[i];
      } else {
        sums[i] = other + sums[i];
      }
    }
  }
  finish_all(sums, args.scaling);
  with_sample(args.target.type, [&](auto sample) { store_values<decltype(sample)>(args, at, count, sums); });
}

/// The top left of what the block's tile needs from a term, in the image.
template <class Sum>
__device__ __forceinline__ Point window_origin(const TiledArguments<Sum>& args, const TiledTerm& term) {
  return {int(args.target.rect.x + blockIdx.x * args.layout.tile.width) -
              term.anchor.x * term.source.format.channels,
          int(args.target.rect.y + blockIdx.y * args.layout.tile.height) - term.anchor.y};
}

template <class Sum>
__device__ __forceinline__ int rows_of_block(const TiledArguments<Sum>& args) {
  const int height = args.layout.tile.height;
  return min(height, args.target.rect.height - int(blockIdx.y) * height);
}

/// A grid is a run down each of its columns. One too large for the tile takes several loads.
template <class Sum, bool kConstant>
__global__ void __launch_bounds__(kMostTiledThreads, 8 / sizeof(Sum))
    tiled_grid(const __grid_constant__ TiledArguments<Sum> args) {
  const Weights<Sum, kConstant> weights{args.global_weights};
  const TiledLayout& layout = args.layout;
  const int row = threadIdx.y * kOutputs;
  take_turn();

#pragma unroll 1
  for (int index = 0; index < args.term_count; ++index) {
    const TiledTerm& term = args.terms[index];
    const int channels = term.source.format.channels;
    const Point origin = window_origin(args, term);
    Sum totals[kOutputs] = {};
    for (int top = 0; top < term.size.height; top += kRun) {
      const int taps = min(kRun, term.size.height - top);
      for (int left = 0; left < term.size.width; left += layout.columns_per_load) {
        const int columns = min(layout.columns_per_load, term.size.width - left);
        load_tile(args, term.source,
                  {origin.x + left * channels, origin.y + top, layout.tile.width + (columns - 1) * channels,
                   rows_of_block(args) + taps - 1});
        const Sum* line = shared_sums<Sum>() + row * layout.pitch + threadIdx.x;
#pragma unroll 1
        for (int column = left; column < left + columns; ++column, line += channels) {
          add_run<weights.kChunk>(totals, line, layout.pitch, weights,
                                  term.weights + column * term.size.height + top, taps);
        }
      }
    }
    emit(args, index, row, totals);
  }
}

/// Both passes in one launch: slabs of rows are loaded and filtered across into shared memory, with a lane
/// on each row, and then filtered down, with a lane on each column.
template <class Sum, bool kConstant>
__global__ void __launch_bounds__(kMostTiledThreads, 8 / sizeof(Sum))
    tiled_separable(const __grid_constant__ TiledArguments<Sum> args) {
  const Weights<Sum, kConstant> weights{args.global_weights};
  const TiledLayout& layout = args.layout;
  const int channels = args.original.format.channels;
  const int slab_rows = blockDim.y * kOutputs;  // A power of two.
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  const int slab_row = thread & (slab_rows - 1);
  const int stretch = thread >> (__ffs(slab_rows) - 1);
  const int group = channels == 3 ? stretch / 3 : stretch >> (channels / 2);
  const int slab_column = stretch + group * channels * (kOutputs - 1);
  Sum* const across = shared_sums<Sum>() + layout.across_at;
  take_turn();

#pragma unroll 1
  for (int index = 0; index < args.term_count; ++index) {
    const TiledTerm& term = args.terms[index];
    const Point origin = window_origin(args, term);
    const int rows = rows_of_block(args) + term.size.height - 1;
    for (int top = 0; top < rows; top += slab_rows) {
      Sum* const totals = across + (top + slab_row) * kAcrossPitch + slab_column;
      for (int left = 0; left < term.size.width; left += kRun) {
        const int taps = min(kRun, term.size.width - left);
        load_tile(args, term.source,
                  {origin.x + left * channels, origin.y + top, layout.tile.width + (taps - 1) * channels,
                   min(slab_rows, rows - top)});
        Sum run[kOutputs];
        sum_run<weights.kChunk>(run, shared_sums<Sum>() + slab_row * layout.pitch + slab_column, channels,
                                weights, term.weights + left, taps);
        if (top + slab_row >= rows) continue;
        if (left > 0) {
#pragma unroll
          for (int i = 0; i < kOutputs; ++i) run[i] += totals[i * channels];
        }
#pragma unroll
        for (int i = 0; i < kOutputs; ++i) totals[i * channels] = run[i];
      }
    }
    __syncthreads();

    for (int slab = 0; slab < rows_of_block(args); slab += slab_rows) {
      const int row = slab + threadIdx.y * kOutputs;
      // Idle threads repeat row 0 rather than branch, which keeps the weights' index uniform.
      const Sum* const line = across + (row < layout.tile.height ? row : 0) * kAcrossPitch + threadIdx.x;
      Sum totals[kOutputs] = {};
      if (args.writes_sums) {
#pragma unroll
        for (int i = 0; i < kOutputs; ++i) totals[i] = line[i * kAcrossPitch];
      }
      for (int top = 0; top < term.size.height && !args.writes_sums; top += kRun) {
        add_run<weights.kChunk>(totals, line + top * kAcrossPitch, kAcrossPitch, weights,
                                term.weights + term.size.width + top, min(kRun, term.size.height - top));
      }
      emit(args, index, row, totals);
    }
  }
}

}  // namespace

cudaError_t copy_to_bank(std::size_t offset, std::span<const std::byte> bytes, cudaStream_t stream) {
  return cudaMemcpyToSymbolAsync(bank, bytes.data(), bytes.size(), offset, cudaMemcpyHostToDevice, stream);
}

template <class Sum>
void launch_tiled(bool separable, const Geometry& geometry, const TiledArguments<Sum>& arguments) {
  if (arguments.global_weights == nullptr) {
    launch_kernel(separable ? tiled_separable<Sum, true> : tiled_grid<Sum, true>, geometry, arguments);
  } else {
    launch_kernel(separable ? tiled_separable<Sum, false> : tiled_grid<Sum, false>, geometry, arguments);
  }
}

template void launch_tiled(bool, const Geometry&, const TiledArguments<int>&);
template void launch_tiled(bool, const Geometry&, const TiledArguments<float>&);
template void launch_tiled(bool, const Geometry&, const TiledArguments<double>&);

}  // namespace halotile::kernels::cuda
