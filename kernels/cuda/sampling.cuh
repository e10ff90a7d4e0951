// Launches the blocks of sampled_io-inl.hpp.
#pragma once

#include <cstring>

#include "kernels/cuda/arithmetic.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/sampling.hpp"
#include "kernels/cuda/schedule.hpp"
#include "kernels/cuda/source.cuh"

namespace halotile::kernels::cuda {

template <class Sample>
__device__ __forceinline__ void fetch_parts(cudaTextureObject_t texture, int x, int y, Sample (&parts)[4]) {
  const uint4 texel = tex2D<uint4>(texture, x, y);
  const unsigned words[4] = {texel.x, texel.y, texel.z, texel.w};
  for (int i = 0; i < 4; ++i)
    parts[i] = sizeof(Sample) == 4 ? Sample(__uint_as_float(words[i])) : Sample(words[i]);
}

template <int kChannels>
__device__ __forceinline__ void blend_texels(cudaTextureObject_t texture, float x, float y,
                                             float (&pixel)[kChannels]) {
  using Texel = std::conditional_t<kChannels == 1, float, std::conditional_t<kChannels == 2, float2, float4>>;
  const Texel texel = tex2D<Texel>(texture, x, y);
  static_assert(sizeof texel == sizeof pixel);
  memcpy(pixel, &texel, sizeof pixel);
}

#define HALOTILE_LAMBDA
#include "kernels/interpolation-inl.hpp"
// These build on it.
#include "kernels/cuda/sampled_io-inl.hpp"
#include "kernels/resize_taps-inl.hpp"

template <class Block>
__global__ void __launch_bounds__(Block::Arguments::kThreads)
    sampling_kernel(const __grid_constant__ typename Block::Arguments args) {
  __shared__ typename Block::Shared shared;
  const Point corner = args.out.corner_of(blockIdx.x);
  const auto thread = static_cast<int>(threadIdx.x);
  __builtin_assume(thread >= 0 && thread < Block::Arguments::kThreads);
  Block::prepare(args, shared, corner, thread);
  take_turn();
  if constexpr (!std::is_empty_v<typename Block::Shared>) {
    __syncthreads();
    Block::gather(args, shared, corner, thread);
    __syncthreads();
  }
  Block::produce(args, shared, corner, thread);
}

template <class Block>
void launch_blocks(Block /*block*/, const typename Block::Arguments& args, cudaStream_t stream,
                   bool overlaps) {
  launch_kernel<typename Block::Arguments>(
      sampling_kernel<Block>, {dim3(args.out.tiles()), dim3(Block::Arguments::kThreads), 0, stream, overlaps},
      args);
}

}  // namespace halotile::kernels::cuda
