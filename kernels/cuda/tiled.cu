// The general path: any linear filter on any type, through shared tiles with halos.
//
// A block owns one output tile. A thread computes kOutputs consecutive results of a line at a time, with the
// warp's lanes on neighbouring lines, so shared memory is read without conflicts and every lane wants the
// same weight: a broadcast from __constant__ memory. Sums follow the order in plan.hpp.
//
// Threads past the image's edge must still reach every barrier.
#include "kernels/cuda/coefficients.hpp"
#include "kernels/cuda/deliver.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/slide.cuh"
#include "kernels/cuda/tile_load.cuh"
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
  extern __shared__ uint4 shared[];
  return reinterpret_cast<Sum*>(shared);
}

/// Loads `area`, and returns where in its row of the tile it begins.
template <class Sum>
__device__ __forceinline__ int load_tile(const TiledArguments<Sum>& args, const Source& source,
                                         const Rect& area, int pitch, bool first) {
  const int lead = (area.x - source.rect.x) & kMostLead;
  const Rect padded{area.x - lead, area.y, (lead + area.width + kMostLead) & ~kMostLead, area.height};
  const TileLoad<Sum> load(source, padded, {lead, lead + area.width}, shared_sums<Sum>(), pitch, blockDim.x,
                           first ? args.layout.tile.height : 0);
  if (args.reads_sums && !std::is_same_v<Sum, float>) {
    load.template start<Sum>();
  } else {
    with_sample(source.format.type, [&](auto sample) { load.template start<decltype(sample)>(); });
  }
  load.finish();
  return lead;
}

/// Takes a term's sums for a `column` of the tile, from `row` down.
template <class Sum>
__device__ __forceinline__ void emit(const TiledArguments<Sum>& args, int term, int column, int row,
                                     Sum (&sums)[kOutputs]) {
  const Size tile = args.layout.tile;
  const Point at{int(blockIdx.x * tile.width + column), int(blockIdx.y * tile.height + row)};
  const int count = min(tile.height - row, args.target.rect.height - at.y);
  if (at.x >= args.target.rect.width || count <= 0) return;
  const unsigned wanted = ((1U << min(count, kOutputs)) - 1) & ~0U << (at.y == 0 ? args.rows_above : 0);
  if (args.writes_sums) return store_column(args.target, at, wanted, sums);

  if (args.term_count == 2) {
    Sum* const first = shared_sums<Sum>() + args.layout.first_term_at + row * kTileWidth + column;
    if (term == 0) {
#pragma unroll
      for (int i = 0; i < kOutputs; ++i) first[i * kTileWidth] = sums[i];
      return;
    }
    if (args.combine == Combine::sum) {
#pragma unroll
      for (int i = 0; i < kOutputs; ++i) sums[i] += first[i * kTileWidth];
    } else if constexpr (std::is_same_v<Sum, float>) {
#pragma unroll
      for (int i = 0; i < kOutputs; ++i) sums[i] = magnitude(first[i * kTileWidth], sums[i]);
    }
  }
  deliver(args, at, wanted, sums);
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
/// kUnrolls3x3 has a kernel of its own, since the extra code slows large grids by up to three quarters.
template <class Sum, bool kConstant, bool kUnrolls3x3 = false>
__global__ void __launch_bounds__(kMostTiledThreads, 8 / sizeof(Sum))
    tiled_grid(const __grid_constant__ TiledArguments<Sum> args) {
  const Weights<Sum, kConstant> weights{args.global_weights};
  const TiledLayout& layout = args.layout;
  constexpr int kPitch = kGridPitch<Sum>;
  int lead = 0;
  const int x = threadIdx.x % kTileWidth;
  const int row = threadIdx.x / kTileWidth * kOutputs;

#pragma unroll 1
  for (int index = 0; index < args.term_count; ++index) {
    const TiledTerm& term = args.terms[index];
    const int channels = term.source.format.channels;
    const Point origin = window_origin(args, term);
    Sum totals[kOutputs] = {};
    for (int top = 0; top < term.size.height; top += kRun) {
      const Run<weights.kChunk> run{min(kRun, term.size.height - top)};
      for (int left = 0; left < term.size.width; left += layout.columns_per_load) {
        const int columns = min(layout.columns_per_load, term.size.width - left);
        const Rect area{origin.x + left * channels, origin.y + top, kTileWidth + (columns - 1) * channels,
                        rows_of_block(args) + run.taps - 1};
        if (index == 0 || !args.one_tile)
          lead = load_tile(args, term.source, area, kPitch, index + top + left == 0);
        const Sum* line = shared_sums<Sum>() + row * kPitch + lead + x;
        int at = term.weights + left * term.size.height + top;
        if (!std::is_same_v<Sum, int> && args.shares_sums && run.taps >= kGroup) {
          add_shared_run(totals, line, kPitch, run.taps);
          continue;
        }
        if (kUnrolls3x3 && run.taps == 3 && columns == 3) {
          // So few sums do not repay a loop.
#pragma unroll
          for (int column = 0; column < 3; ++column) {
            Sum sums[kOutputs];
            run.template start<3>(sums, line + column * channels, kPitch, weights,
                                  at + column * term.size.height);
            add_to(totals, sums);
          }
          continue;
        }
        run.with_head([&](auto head) {
#pragma unroll 1
          for (int column = 0; column < columns; ++column, line += channels, at += term.size.height) {
            Sum sums[kOutputs];
            run.template start<head>(sums, line, kPitch, weights, at);
            run.go_on(head, sums, line, kPitch, weights, at);
            add_to(totals, sums);
          }
        });
      }
    }
    emit(args, index, x, row, totals);
  }
}

/// Filters the tile's rows across, by all taps or by one run that it `adds`. A row belongs to one warp, which
/// may so overwrite it.
template <class Sum, class Weights>
__device__ __forceinline__ void run_across(const TiledArguments<Sum>& args, int channels, int rows, int lead,
                                           Weights weights, int at, int taps, bool adds, int dropped_bits) {
  const TiledLayout& layout = args.layout;
  const int stretch = threadIdx.x % kStretches;
  const int part = channels > 2 ? 0 : stretch / channels;
  const int first = part * kStretch * channels + stretch - part * channels;
  for (int top = 0; top < rows; top += blockDim.x / kStretches) {
    const int row = top + threadIdx.x / kStretches;
    // Only whole warps branch, so the weights can stay in uniform registers.
    if (!__any_sync(~0U, row < rows)) break;
    const Sum* const line = shared_sums<Sum>() + min(row, rows - 1) * layout.pitch + lead + first;
    Sum sums[kStretch] = {};
    if (!std::is_same_v<Sum, int> && args.shares_sums) {
      add_line_of_trees(sums, line, channels, taps);
    } else {
      add_line(sums, line, channels, weights, at, taps);
    }
    __syncwarp();
    if (row >= rows || (channels == 3 && stretch == 3)) continue;
    Sum* const totals = shared_sums<Sum>() + layout.across_at + row * layout.across_pitch + first;
    if (adds) {
#pragma unroll
      for (int i = 0; i < kStretch; ++i) sums[i] += totals[i * channels];
    }
    if constexpr (std::is_same_v<Sum, double>) {
      if (dropped_bits > 0) {
#pragma unroll
        for (Sum& sum : sums) sum = coarsened(One<double>{}, sum, dropped_bits);
      }
    }
#pragma unroll
    for (int i = 0; i < kStretch; ++i) totals[i * channels] = sums[i];
  }
}

/// Both passes in one launch, so the sums across never reach global memory.
template <class Sum, bool kConstant>
__global__ void __launch_bounds__(kMostTiledThreads, 8 / sizeof(Sum))
    tiled_separable(const __grid_constant__ TiledArguments<Sum> args) {
  const Weights<Sum, kConstant> weights{args.global_weights};
  const TiledLayout& layout = args.layout;
  const int channels = args.original.format.channels;

#pragma unroll 1
  for (int index = 0; index < args.term_count; ++index) {
    const TiledTerm& term = args.terms[index];
    const Point origin = window_origin(args, term);
    const int rows = rows_of_block(args) + term.size.height - 1;
    for (int left = 0; left < term.size.width; left += layout.columns_per_load) {
      const int taps = min(layout.columns_per_load, term.size.width - left);
      const Rect area{origin.x + left * channels, origin.y, layout.tile.width + (taps - 1) * channels, rows};
      const int lead = load_tile(args, term.source, area, layout.pitch, index + left == 0);
      run_across(args, channels, rows, lead, weights, term.weights + left, taps, left > 0,
                 left + taps == term.size.width ? args.dropped_bits : 0);
    }
    __syncthreads();

    for (int round = 0;; round += blockDim.x) {
      const int item = round + threadIdx.x;
      const int group = channels == 3 ? item / (3U * kOutputs) : item / unsigned{kTileWidth};
      const int x = item - group * layout.tile.width;
      const int row = group * kOutputs;
      if (!__any_sync(~0U, row < rows_of_block(args))) break;
      const int pitch = layout.across_pitch;
      const Sum* const line =
          shared_sums<Sum>() + layout.across_at + (row < layout.tile.height ? row : 0) * pitch + x;
      Sum totals[kOutputs] = {};
      if (args.writes_sums) {
#pragma unroll
        for (int i = 0; i < kOutputs; ++i) totals[i] = line[i * pitch];
      } else {
        int done = 0;
        for (; !std::is_same_v<Sum, int> && args.shares_sums && term.size.height - done >= kGroup;
             done += kRun) {
          add_shared_run(totals, line + done * pitch, pitch, min(kRun, term.size.height - done));
        }
        add_line(totals, line + done * pitch, pitch, weights, term.weights + term.size.width + done,
                 term.size.height - done);
      }
      emit(args, index, x, row, totals);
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
    if constexpr (std::is_same_v<Sum, float>) {
      if (!separable && arguments.terms[0].size == Size{3, 3})
        return launch_kernel(tiled_grid<Sum, true, true>, geometry, arguments);
    }
    launch_kernel(separable ? tiled_separable<Sum, true> : tiled_grid<Sum, true>, geometry, arguments);
  } else {
    launch_kernel(separable ? tiled_separable<Sum, false> : tiled_grid<Sum, false>, geometry, arguments);
  }
}

template void launch_tiled(bool, const Geometry&, const TiledArguments<int>&);
template void launch_tiled(bool, const Geometry&, const TiledArguments<float>&);
template void launch_tiled(bool, const Geometry&, const TiledArguments<double>&);

}  // namespace halotile::kernels::cuda
