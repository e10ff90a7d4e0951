// A separable weighted mean of 8- or 16-bit samples with 16-bit weights, of any length, on the tensor cores.
//
// Samples, weights and the sums across are all split into bytes, and the products of the bytes are put
// together in 64 bits. The first launch leaves the sums across in the layout that the second multiplies, with
// the border rows already among them, so the second needs no tile.
#include "kernels/cuda/band_sums.cuh"
#include "kernels/cuda/banded_mean.hpp"
#include "kernels/cuda/byte_tile.cuh"

namespace halotile::kernels::cuda {
namespace {

constexpr int kWarpLength = kBandSteps * kChunk;

/// Signed samples are raised by 2^15, which raises their mean by as much.
__device__ __forceinline__ void flip_signs(uint4* tile, int vectors) {
  for (int i = threadIdx.x; i < vectors; i += kBandedThreads) {
    constexpr unsigned kSigns = 0x80008000;
    tile[i] = {tile[i].x ^ kSigns, tile[i].y ^ kSigns, tile[i].z ^ kSigns, tile[i].w ^ kSigns};
  }
  __syncthreads();
}

/// Stores each byte of four rows' sums in its plane.
__device__ __forceinline__ void store_planes(const SumPlanes& sums, int chunk, int column,
                                             const unsigned (&rows)[4]) {
  if (column >= sums.columns) return;
  unsigned* const first = sums.words + sums.index(chunk, 0, column) + threadIdx.x % 4;
#pragma unroll
  for (int plane = 0; plane < 4; ++plane) {
    const unsigned pick = plane < 2 ? 0x5140 : 0x7362;
    const unsigned word = __byte_perm(__byte_perm(rows[0], rows[1], pick), __byte_perm(rows[2], rows[3], pick),
                                      plane % 2 == 0 ? 0x5410 : 0x7632);
    if (plane < sums.planes) first[plane * sums.columns * 4] = word;
  }
}

template <int kSampleBytes, int kWeightBytes>
__global__ void __launch_bounds__(kBandedThreads, kWeightBytes == 1 ? 3 : 2)
    mean_across(const __grid_constant__ MeanAcrossArguments args) {
  using Arguments = MeanAcrossArguments;
  using Band = SplitBand<kWeightBytes, 2>;
  constexpr Size kTile = Arguments::kTile;
  extern __shared__ uint4 shared[];
  auto* const tile = reinterpret_cast<std::uint8_t*>(shared);
  const int lane = threadIdx.x % 32;
  const Point block{int(blockIdx.x) * kTile.width, int(blockIdx.y) * kTile.height};
  const Point warp{int(threadIdx.x) / 32 % 4 * kWarpLength, int(threadIdx.x) / 128 * kChunk};

  BandSums<false, kWeightBytes, 2> sums;
#pragma unroll 1
  for (int done = 0; done < args.pairs; done += Arguments::kMostPairsPerLoad) {
    const int pairs = min(args.pairs - done, Arguments::kMostPairsPerLoad);
    const int skipped = 2 * kChunk * done;
    const Rect area{args.origin.x + block.x + skipped, args.origin.y + block.y, Arguments::columns_for(pairs),
                    min(kTile.height, args.rows - block.y)};
    const int last = args.lead + args.terms - 1 + min(kTile.width, args.width - block.x) - skipped;
    const int pitch = conflict_free_pitch(area.width);
    const TileLoad<std::uint8_t> load(args.source, area, {max(args.lead - skipped, 0), min(last, area.width)}, tile,
                                      pitch, kBandedThreads);
    load.start<std::uint8_t>();
    if (done == 0 && threadIdx.x == kBandedThreads - 1) prefetch_below(args.source, area.y, kTile.height);
    load.finish();
    if (kSampleBytes == 2 && args.signed_samples) flip_signs(shared, area.height * pitch / 16);

    const std::uint8_t* row = tile + (warp.y + lane % 8) * pitch + warp.x + lane / 8 * kChunk;
    for_each_band<Band>(args.bands + done * kWeightBytes * band_vectors(2) + lane, pairs, [&](const Band& band) {
      sums.add(band, row, pitch);
      row += 2 * kChunk;
    });
  }

  // The band's rows g and g + 8 are two samples, or the low and the high byte of one.
#pragma unroll
  for (int i = 0; i < kBandSteps * 2 / kSampleBytes; ++i) {
    const int first = 2 * kSampleBytes * i;
    unsigned rows[4];
#pragma unroll
    for (int y = 0; y < 4; ++y) {
      rows[y] = sums.total(y / 2, first + y % 2);
      if constexpr (kSampleBytes == 2) rows[y] += 256 * sums.total(y / 2, first + 2 + y % 2);
    }
    store_planes(args.sums, (block.y + warp.y) / kChunk, (block.x + warp.x) / kSampleBytes + 8 * i + lane / 4, rows);
  }
}

template <int kBytes>
__device__ __forceinline__ unsigned mean_of(const int (&sums)[kBytes][4 * kBandSteps], int index,
                                            const MeanDownArguments& args) {
  std::uint64_t total = args.divisor / 2;
#pragma unroll
  for (int byte = 0; byte < kBytes; ++byte) total += std::uint64_t{unsigned(sums[byte][index])} << 8 * byte;
  const unsigned mean = __umul64hi(total, args.reciprocal);
  return args.ties_to_even && mean * args.divisor == total ? mean & ~1U : mean;
}

template <int kSumBytes, int kWeightBytes>
__global__ void __launch_bounds__(kBandedThreads, 2) mean_down(const __grid_constant__ MeanDownArguments args) {
  using Band = SplitBand<kWeightBytes, 2>;
  constexpr Size kTile = MeanDownArguments::kTile;
  constexpr int kPitch = conflict_free_pitch(2 * kTile.width);
  __shared__ alignas(16) std::uint8_t output[kTile.height * kPitch];
  const int lane = threadIdx.x % 32;
  const Point block{int(blockIdx.x) * kTile.width, int(blockIdx.y) * kTile.height};
  const Point warp{int(threadIdx.x) / 32 % 4 * 8, int(threadIdx.x) / 128 * kWarpLength};
  const Size size{min(kTile.width, args.target.rect.width - block.x),
                  min(kTile.height, args.target.rect.height - block.y)};
  take_turn();

  // A window of chunks slides down; the last two are on their way while the others are in use.
  constexpr int kWindow = kBandSteps + 3;
  unsigned data[kSumBytes][kWindow];
  int chunk = (block.y + warp.y) / kChunk;
  const auto fetch = [&](int slot) {
    const unsigned* const words =
        args.sums.words + args.sums.index(min(chunk++, args.sums.chunks - 1), 0, block.x + warp.x) + lane;
#pragma unroll
    for (int byte = 0; byte < kSumBytes; ++byte) data[byte][slot] = words[byte * args.sums.columns * 4];
  };
#pragma unroll
  for (int slot = 0; slot < kWindow - 2; ++slot) fetch(slot);

  int sums[kSumBytes + kWeightBytes - 1][4 * kBandSteps] = {};
#pragma unroll 1
  for (int pair = 0; pair < args.pairs; ++pair) {
    Band band;
    band.load(args.bands + lane, pair);
    fetch(kWindow - 2);
    fetch(kWindow - 1);
#pragma unroll
    for (int byte = 0; byte < kSumBytes; ++byte) {
#pragma unroll
      for (int i = 0; i < kBandSteps * kWeightBytes; ++i) {
        const int plane = i / kBandSteps;
        const int step = i % kBandSteps;
        multiply_add<false>(sums[byte + plane] + 4 * step, band.planes[plane], data[byte] + step);
      }
    }
#pragma unroll
    for (auto& window : data) {
#pragma unroll
      for (int slot = 2; slot < kWindow; ++slot) window[slot - 2] = window[slot];
    }
  }

  const int bytes = size_of(args.target.type);
  const int x = warp.x + lane % 4 * 2;
#pragma unroll
  for (int i = 0; i < 2 * kBandSteps; ++i) {
    const unsigned pair = mean_of(sums, 2 * i, args) | mean_of(sums, 2 * i + 1, args) << 8 * bytes;
    std::uint8_t* const to = output + (warp.y + 8 * i + lane / 4) * kPitch + x * bytes;
    if (bytes == 1) {
      *reinterpret_cast<std::uint16_t*>(to) = pair;
    } else {
      *reinterpret_cast<unsigned*>(to) = args.target.type == Type::s16 ? pair ^ 0x80008000 : pair;
    }
  }
  __syncthreads();

  if (args.unsharp) {
    with_sample(args.target.type, [&]<class Sample>(Sample) {
      if (lane >= size.width) return;
      const int column = args.target.rect.x - args.original.rect.x + block.x + lane;
      const int top = args.target.rect.y - args.original.rect.y + block.y;
      in_batches<8>(
          threadIdx.x / 32, size.height, kBandedThreads / 32,
          [&](int y) { return reinterpret_cast<const Sample*>(args.original.line(top + y))[column]; },
          [&](int y, Sample original) {
            Sample& blurred = reinterpret_cast<Sample*>(output + y * kPitch)[lane];
            blurred = to_sample<Sample>(sharpened<One<float>, float>({}, original, blurred, args.sharpening));
          });
    });
    __syncthreads();
  }
  store_bytes(output, kPitch, args.target.line(block.y) + block.x * bytes, args.target.pitch,
              {size.width * bytes, size.height}, bytes);
}

}  // namespace

void launch_mean_across(int sample_bytes, int weight_bytes, const Geometry& geometry,
                        const MeanAcrossArguments& arguments) {
  const std::array kernels{mean_across<1, 1>, mean_across<1, 2>, mean_across<2, 1>, mean_across<2, 2>};
  launch_kernel(kernels.at(2 * (sample_bytes - 1) + weight_bytes - 1), geometry, arguments);
}

void launch_mean_down(int weight_bytes, const Geometry& geometry, const MeanDownArguments& arguments) {
  const std::array kernels{mean_down<2, 1>, mean_down<2, 2>, mean_down<3, 1>,
                           mean_down<3, 2>, mean_down<4, 1>, mean_down<4, 2>};
  launch_kernel(kernels.at(2 * (arguments.sums.planes - 2) + weight_bytes - 1), geometry, arguments);
}

}  // namespace halotile::kernels::cuda
