// Separable filters in f32 whose halo would be much of a tile, one term or two.
//
// A block walks down a strip, kOutputs rows a step. It filters the new rows across into a ring for each term,
// and then each thread filters its own column of the rings down. So no row is filtered across twice, and
// the next rows are on their way meanwhile. Sums follow the order in plan.hpp.
#include <cuda_pipeline_primitives.h>

#include "kernels/cuda/deliver.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/rolling.hpp"
#include "kernels/cuda/slide.cuh"

namespace halotile::kernels::cuda {
namespace {

/// Calls `visit` with a `value` from kLow to kHigh as a constant.
template <int kLow, int kHigh, class Visit>
__device__ __forceinline__ void with_constant(int value, Visit visit) {
  if constexpr (kLow == kHigh) {
    visit(std::integral_constant<int, kLow>());
  } else if (constexpr int kMiddle = (kLow + kHigh) / 2; value <= kMiddle) {
    with_constant<kLow, kMiddle>(value, visit);
  } else {
    with_constant<kMiddle + 1, kHigh>(value, visit);
  }
}

/// `part(n)` points at the samples from kOutputs * n on, which lie kStride apart. The first run is not added
/// to zero, so it may stay -0, which changes no later sum but another -0.
template <int kStride, class Part>
__device__ __forceinline__ void sum_line(float (&sums)[kOutputs], Part part, const RollingArguments& args,
                                         int at, int taps) {
  const auto add_taps = [&](float (&run)[kOutputs], auto count, int done) {
    const float* const near = part(done / kOutputs);
    const float* const far = part(done / kOutputs + 1);
    slide<count>(
        run, [&](int i) { return i < kOutputs ? near[i * kStride] : far[(i - kOutputs) * kStride]; },
        [&](int i) { return args.weights[i]; }, at + done);
  };
#pragma unroll
  for (float& sum : sums) sum = 0;
  const int end = min(taps, kRun);
  int done = 0;
#pragma unroll 1
  for (; end - done > kOutputs + 1; done += kOutputs)
    add_taps(sums, std::integral_constant<int, kOutputs>(), done);
  with_constant<1, kOutputs + 1>(end - done, [&](auto count) { add_taps(sums, count, done); });
  if (taps == end) return;
  float last[kOutputs] = {};
  add_taps(last, std::integral_constant<int, kMostRollingTaps - kRun>(), kRun);
  add_to(sums, last);
}

/// Hides that a sample is short, since the conversion from a whole word is the quick one.
__device__ __forceinline__ int opaque(int word) {
  asm("" : "+r"(word));
  return word;
}

/// Starts to bring kOutputs rows of the image, from row `y` down, into the tile. A thread keeps to a column,
/// and `to` is its first one's place. Floats arrive by themselves, while the block does something else.
__device__ __forceinline__ void start_load(const RollingArguments& args, int y, float* to, int plane_width) {
  const Source& source = args.original;
  const int left = args.target.rect.x + blockIdx.x * kStripWidth - args.anchor.x * source.format.channels;
  const bool rows_inside = y >= source.rect.y && y + kOutputs <= source.rect.y + source.rect.height;
  const int lanes_row = source.row(y + threadIdx.x % kOutputs);
#pragma unroll 1
  for (int first = 0; __any_sync(~0U, first + threadIdx.x < args.columns);
       first += kStripWidth, to += plane_width * kColumnPitch) {
    const bool needed = first + threadIdx.x < args.columns;
    const int column = source.column(left + first + threadIdx.x);
    with_sample(source.format.type, [&](auto sample) {
      using Sample = decltype(sample);
      const auto load = [&](auto address_of) {
        [[maybe_unused]] Sample samples[kOutputs];
#pragma unroll
        for (int i = 0; i < kOutputs; ++i) {
          const auto* const from = reinterpret_cast<const Sample*>(address_of(i));
          if constexpr (std::is_same_v<Sample, float>) {
            if (needed) __pipeline_memcpy_async(to + i, from, sizeof(float));
          } else {
            samples[i] = *from;
          }
        }
        if constexpr (!std::is_same_v<Sample, float>) {
#pragma unroll
          for (int i = 0; i < kOutputs; ++i) {
            if (needed) to[i] = static_cast<float>(opaque(samples[i]));
          }
        }
      };
      const std::byte* from = source.data + max(column, 0) * int{sizeof(Sample)};
      if (rows_inside) {
        from += std::int64_t{y - source.rect.y - 1} * source.pitch;
        load([&](int /*i*/) { return move_by(from, source.pitch), from; });
      } else {
        load([&](int i) {
          return from + std::int64_t{__shfl_sync(~0U, max(lanes_row, 0), i)} * source.pitch;
        });
      }
    });
    __pipeline_commit();
    if (source.border != Border::constant) continue;
    const unsigned rows_outside = __ballot_sync(~0U, lanes_row < 0);
    if (rows_outside == 0 && __all_sync(~0U, column >= 0)) continue;
    __pipeline_wait_prior(0);
#pragma unroll
    for (int i = 0; i < kOutputs; ++i) {
      if (needed && (column < 0 || (rows_outside >> i & 1) != 0)) to[i] = static_cast<float>(source.fill);
    }
  }
}

/// Filters a stretch of one channel in one row of the tile, into the rings' step `slot`.
__device__ __forceinline__ void step_across(const RollingArguments& args, const float* stretch, float* rings,
                                            int slot) {
#pragma unroll 1
  for (int index = 0; index < args.term_count; ++index) {
    const RollingTerm& term = args.terms[index];
    const float* const line = stretch + term.inset.x * kColumnPitch;
    float sums[kOutputs];
    sum_line<kColumnPitch>(
        sums, [&](int n) { return line + n * kOutputs * kColumnPitch; }, args, term.weights, term.size.width);
    // A shorter term lags, so that all begin their pass down on a step's first row.
    int row = slot * kOutputs + threadIdx.x % kOutputs - term.inset.y;
    if (row < 0) row += args.ring_steps * kOutputs;
    float* const to = rings + index * args.ring_sums() + row * kRingPitch;
    with_constant<1, 4>(args.original.format.channels, [&](auto channels) {
#pragma unroll
      for (int i = 0; i < kOutputs; ++i) to[i * channels] = sums[i];
    });
  }
}

/// Filters the thread's column of the rings, from their step `oldest` on.
__device__ __forceinline__ void step_down(const RollingArguments& args, const float* rings, int oldest,
                                          Point at) {
  float totals[kOutputs] = {};
#pragma unroll 1
  for (int index = 0; index < args.term_count; ++index) {
    const RollingTerm& term = args.terms[index];
    const float* const column = rings + index * args.ring_sums() + threadIdx.x;
    const auto part = [&](int n) {
      const int slot = oldest + n;
      return column + (slot < args.ring_steps ? slot : slot - args.ring_steps) * kOutputs * kRingPitch;
    };
    float sums[kOutputs];
    sum_line<kRingPitch>(sums, part, args, term.weights + term.size.width, term.size.height);
    if (index == 0 || args.combine == Combine::sum) {
      add_to(totals, sums);
    } else {
#pragma unroll
      for (int i = 0; i < kOutputs; ++i) totals[i] = magnitude(totals[i], sums[i]);
    }
  }
  const int count = min(args.target.rect.height - at.y, kOutputs);
  if (at.x < args.target.rect.width) deliver(args, at, (1U << count) - 1, totals);
}

__global__ void __launch_bounds__(kStripWidth, kRollingBlocks)
    rolling(const __grid_constant__ RollingArguments args) {
  extern __shared__ float tile[];
  float* const rings = tile + args.tile_sums();
  const int channels = args.original.format.channels;
  const int stretches = kStripWidth / kOutputs / channels;
  const int channel = threadIdx.x / kOutputs / stretches;
  const int pixel = (threadIdx.x / kOutputs - channel * stretches) * kOutputs;
  const float* const stretch =
      tile + (channel * args.plane_columns + pixel) * kColumnPitch + threadIdx.x % kOutputs;

  const unsigned all_steps = divide_up(args.target.rect.height, kOutputs);
  const int top = blockIdx.y * all_steps / gridDim.y * kOutputs;
  const int steps = (blockIdx.y + 1) * all_steps / gridDim.y - top / kOutputs;
  float* const own_column =
      tile + (threadIdx.x % channels * args.plane_columns + threadIdx.x / channels) * kColumnPitch;
  int y = args.target.rect.y + top - args.anchor.y;
  take_turn();

  // `step` counts the output's steps, which begin once the rings are full.
#pragma unroll 1
  for (int step = -args.ring_steps, slot = 0;; ++step, y += kOutputs) {
    const bool more = step + 1 < steps;
    if (more) start_load(args, y, own_column, stretches * kOutputs);
    if (step >= 0)
      step_down(args, rings, slot, {int(blockIdx.x * kStripWidth + threadIdx.x), top + step * kOutputs});
    if (!more) return;
    __pipeline_wait_prior(0);
    __syncthreads();
    step_across(args, stretch, rings + pixel * channels + channel, slot);
    __syncthreads();
    slot = slot + 1 == args.ring_steps ? 0 : slot + 1;
  }
}

}  // namespace

void launch_rolling(const Geometry& geometry, const RollingArguments& arguments) {
  launch_kernel(rolling, geometry, arguments);
}

}  // namespace halotile::kernels::cuda
