// From a thread's column of sums to the target's samples.
#pragma once

#include "kernels/cuda/arithmetic.cuh"
#include "kernels/cuda/delivery.hpp"
#include "kernels/cuda/source.cuh"

namespace halotile::kernels::cuda {

template <class Sample>
__device__ __forceinline__ void store_column(const Target& target, Point at, unsigned wanted,
                                             const Sample (&samples)[kOutputs]) {
  std::byte* to = target.line(at.y) + at.x * int{sizeof(Sample)};
  const auto store = [&](unsigned rows) {
#pragma unroll
    for (int i = 0; i < kOutputs; ++i, move_by(to, target.pitch)) {
      if (rows >> i & 1) *reinterpret_cast<Sample*>(to) = samples[i];
    }
  };
  constexpr unsigned kAll = (1U << kOutputs) - 1;
  wanted == kAll ? store(kAll) : store(wanted);
}

template <class Sample, class Sum>
__device__ __forceinline__ void store_values(const Delivery<Sum>& args, Point at, unsigned wanted,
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
      const std::byte* from = args.original.line(top) + column * int{sizeof(Sample)};
#pragma unroll
      for (int i = 0; i < kOutputs; ++i, move_by(from, args.original.pitch)) {
        if (wanted >> i & 1) originals[i] = *reinterpret_cast<const Sample*>(from);
      }
    }
#pragma unroll
    for (int i = 0; i < kOutputs; ++i) {
      samples[i] =
          to_sample<Sample>(sharpened<One<float>, float>({}, originals[i], samples[i], args.sharpening));
    }
  }
  store_column(args.target, at, wanted, samples);
}

/// Finishes the sums, and stores those whose bit is set in `wanted`, from `at` down.
template <class Sum>
__device__ __forceinline__ void deliver(const Delivery<Sum>& args, Point at, unsigned wanted,
                                        Sum (&sums)[kOutputs]) {
  if (!args.already_finished) finish_all(sums, args.scaling);
  with_sample(args.target.type, [&](auto sample) { store_values<decltype(sample)>(args, at, wanted, sums); });
}

}  // namespace halotile::kernels::cuda
