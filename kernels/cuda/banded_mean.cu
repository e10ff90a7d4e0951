// A separable weighted mean of 8- or 16-bit samples with 16-bit weights, of any length, on the tensor cores.
//
// Samples, weights and the sums across are all split into bytes, and the products of the bytes are put
// together in 64 bits. The first launch leaves the sums across in the layout that the second multiplies, with
// the border rows already among them, so the second only copies them.
#include "kernels/cuda/band_sums.cuh"
#include "kernels/cuda/banded_mean.hpp"
#include "kernels/cuda/byte_tile.cuh"

namespace halotile::kernels::cuda {
namespace {

constexpr int kWarpLength = kBandSteps * kChunk;

/// Sorts each 16 pixels of the tile into a chunk for each of their bytes, so that the band need not spread.
/// `flip` raises signed samples by 2^15, which raises their mean by as much.
template <int kPixelBytes>
__device__ __forceinline__ void split_pixels(std::uint8_t* tile, int pitch, int pixels, unsigned flip) {
  static_assert(MeanAcrossArguments::kTile.height == 32);
#pragma unroll 1
  for (int group = threadIdx.x / 32; group < pixels / kChunk; group += kBandedThreads / 32) {
    auto* const vectors = reinterpret_cast<uint4*>(tile + threadIdx.x % 32 * pitch) + group * kPixelBytes;
    unsigned words[4 * kPixelBytes];
#pragma unroll
    for (int i = 0; i < kPixelBytes; ++i) {
      const uint4 vector = vectors[i];
      memcpy(words + 4 * i, &vector, sizeof(vector));
    }
    const auto two = [&](int at) {
      const int next = at + kPixelBytes;
      return __byte_perm(words[at / 4], words[next / 4], at % 4 + (4 + next % 4) * 16);
    };
#pragma unroll
    for (int byte = 0; byte < kPixelBytes; ++byte) {
      const auto four = [&](int pixel) {
        const int at = pixel * kPixelBytes + byte;
        return __byte_perm(two(at), two(at + 2 * kPixelBytes), 0x5410) ^ (byte % 2 == 0 ? 0 : flip);
      };
      vectors[byte] = {four(0), four(4), four(8), four(12)};
    }
  }
  __syncthreads();
}

template <int kSampleBytes>
__device__ __forceinline__ void load_pixels(const MeanAcrossArguments& args, Point block, int done, int pairs,
                                            std::uint8_t* tile, int pitch) {
  using Arguments = MeanAcrossArguments;
  const int bytes = args.source.format.channels;
  const int pixels = Arguments::pixels_for(pairs);
  const int first = args.lead - 2 * kChunk * done;
  const int end = first + min(Arguments::kTile.width + args.taps - 1, args.needed.width - block.x);
  const Rect area{(args.needed.x + block.x - first) * bytes, args.needed.y + block.y, pixels * bytes,
                  min(Arguments::kTile.height, args.needed.height - block.y)};
  const TileLoad<std::uint8_t> load(args.source, area, {max(first, 0) * bytes, min(end, pixels) * bytes},
                                    tile, pitch, kBandedThreads, done == 0 ? Arguments::kTile.height : 0);
  load.start<std::uint8_t>();
  load.finish();

  const unsigned flip = kSampleBytes == 2 && args.signed_samples ? 0x80808080 : 0;
  if (bytes == 2) split_pixels<2>(tile, pitch, pixels, flip);
  if (bytes == 3 * kSampleBytes) split_pixels<3 * kSampleBytes>(tile, pitch, pixels, flip);
  if (bytes == 4) split_pixels<4>(tile, pitch, pixels, flip);
  if (kSampleBytes == 2 && bytes == 8) split_pixels<8>(tile, pitch, pixels, flip);
}

/// A warp takes 64 pixels of 16 rows, one channel after another.
template <int kSampleBytes, int kWeightBytes>
__global__ void __launch_bounds__(kBandedThreads, kSampleBytes + kWeightBytes == 2 ? 3 : 2)
    mean_across(const __grid_constant__ MeanAcrossArguments args) {
  using Band = SplitBand<kWeightBytes, 2>;
  constexpr bool kDrops = kSampleBytes == 1;
  constexpr Size kTile = MeanAcrossArguments::kTile;
  extern __shared__ uint4 shared[];
  auto* const tile = reinterpret_cast<std::uint8_t*>(shared);
  const int lane = threadIdx.x % 32;
  const Point block{int(blockIdx.x) * kTile.width, int(blockIdx.y) * kTile.height};
  const Point warp{int(threadIdx.x) / 32 % 4 * kWarpLength, int(threadIdx.x) / 128 * kChunk};
  const LongBand& band = args.band;
  const int bytes = args.source.format.channels;
  const int pitch = conflict_free_pitch(MeanAcrossArguments::pixels_for(band.pairs_per_load) * bytes);
  const int stride = kChunk * bytes;

#pragma unroll 1
  for (int channel = 0; channel < args.sums.channels; ++channel) {
    // For the upper and the lower 8 rows, by the power of 256 that they count in.
    int sums[2][kSampleBytes + kWeightBytes - 1][4 * kBandSteps] = {};
#pragma unroll 1
    for (int done = 0; done < band.pairs; done += band.pairs_per_load) {
      const int pairs = min(band.pairs - done, band.pairs_per_load);
      if (channel == 0 || pairs < band.pairs)
        load_pixels<kSampleBytes>(args, block, done, pairs, tile, pitch);
      int row = (warp.y + lane % 8) * pitch + (warp.x / kChunk + lane / 8) * stride +
                channel * kSampleBytes * kChunk;
      const auto add = [&](const Band& piece) {
#pragma unroll
        for (int i = 0; i < 2 * kSampleBytes; ++i) {
          add_band<false>(sums[i % 2] + i / 2, piece, tile + row + i % 2 * 8 * pitch + i / 2 * kChunk,
                          stride);
        }
        row += 2 * stride;
      };
      for_each_band < Band,
          kSampleBytes +
              kWeightBytes<4>(band.vectors + done * kWeightBytes * band_vectors(2) + lane, pairs, add);
    }
    if (block.x + warp.x >= args.sums.width) continue;

    // Each byte of four rows' sums goes to its plane.
    unsigned words[4][2 * kBandSteps];
#pragma unroll
    for (int i = 0; i < 2 * kBandSteps; ++i) {
      unsigned rows[4];
#pragma unroll
      for (int y = 0; y < 4; ++y) {
        rows[y] = kDrops ? (1U << args.dropped_bits) / 2 : 0;
#pragma unroll
        for (int byte = 0; byte < kSampleBytes + kWeightBytes - 1; ++byte) {
          rows[y] += unsigned(sums[y / 2][byte][2 * i + y % 2]) << 8 * byte;
        }
        if (kDrops) rows[y] >>= args.dropped_bits;
      }
#pragma unroll
      for (int plane = 0; plane < 4; ++plane) {
        const unsigned pick = plane < 2 ? 0x5140 : 0x7362;
        words[plane][i] = __byte_perm(__byte_perm(rows[0], rows[1], pick),
                                      __byte_perm(rows[2], rows[3], pick), plane % 2 == 0 ? 0x5410 : 0x7632);
      }
    }
    uint4* to = args.sums.at((block.y + warp.y) / kChunk, channel, block.x + warp.x);
#pragma unroll
    for (int plane = 0; plane < 4 && plane < args.sums.planes; ++plane, to += args.sums.plane_stride()) {
#pragma unroll
      for (int i = 0; i < 2 * kBandSteps; ++i)
        reinterpret_cast<unsigned*>(to)[32 * i + lane] = words[plane][i];
    }
  }
}

/// Replaces sums[0] with the rounded means.
template <int kBytes>
__device__ __forceinline__ void divide(int (&sums)[kBytes][4 * kBandSteps], const MeanDownArguments& args) {
  const auto each = [&](std::uint64_t bias, auto quotient) {
#pragma unroll
    for (int i = 0; i < 4 * kBandSteps; ++i) {
      std::uint64_t total = bias;
#pragma unroll
      for (int byte = 0; byte < kBytes; ++byte) total += std::uint64_t{unsigned(sums[byte][i])} << 8 * byte;
      sums[0][i] = static_cast<int>(quotient(total));
    }
  };
  const std::uint64_t half = args.divisor / 2;
  if (args.shift > 0 && !args.ties_to_even) {
    each(half, [&](std::uint64_t total) { return total >> args.shift; });
  } else if (args.shift > 0) {
    each(half - 1, [&](std::uint64_t total) { return (total + (total >> args.shift & 1)) >> args.shift; });
  } else if (!args.ties_to_even) {
    each(half, [&](std::uint64_t total) { return __umul64hi(total, args.reciprocal); });
  } else {
    each(half - 1, [&](std::uint64_t total) {
      return __umul64hi(total + (__umul64hi(total, args.reciprocal) & 1), args.reciprocal);
    });
  }
}

/// Copies `count` chunks of the block's columns. Chunks past the last only meet weights of zero.
template <int kSumBytes>
__device__ __forceinline__ void load_sums(const SumPlanes& sums, int left, int first, int count,
                                          uint4* tile) {
  constexpr int kColumns = MeanDownArguments::kTile.width;
  const int own = threadIdx.x % kColumns;
  const int column = left + own;
  const int x = sums.channels == 3 ? unsigned(column) / 3 : column >> (sums.channels / 2);
  const int plane = threadIdx.x / kColumns % 4;
  const int odd = threadIdx.x / (4 * kColumns);
  const uint4* from = sums.at(first + odd, column - x * sums.channels, x) + plane * sums.plane_stride();
  tile += (odd * kSumBytes + plane) * kColumns + own;
  __syncthreads();
  take_turn();
  if (plane < kSumBytes) {
#pragma unroll 4
    for (int chunk = odd; chunk < min(count, sums.chunks - first); chunk += 2) {
      __pipeline_memcpy_async(tile, from, sizeof(uint4));
      from += 2 * sums.chunk_stride();
      tile += 2 * kSumBytes * kColumns;
    }
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

/// A warp takes 8 columns of 64 rows.
template <int kSumBytes, int kWeightBytes>
__global__ void __launch_bounds__(kBandedThreads, kSumBytes + kWeightBytes <= 4 ? 3 : 2)
    mean_down(const __grid_constant__ MeanDownArguments args) {
  using Band = SplitBand<kWeightBytes, 2>;
  constexpr Size kTile = MeanDownArguments::kTile;
  constexpr int kPitch = MeanDownArguments::kOutputPitch;
  constexpr int kPlaneBytes = kTile.width * kChunk;
  constexpr int kStride = kSumBytes * kPlaneBytes;
  extern __shared__ uint4 shared[];
  const int lane = threadIdx.x % 32;
  // From the bottom up, since the sums written last are still in the cache.
  const Point block{int(blockIdx.x) * kTile.width, int(gridDim.y - 1 - blockIdx.y) * kTile.height};
  const Point warp{int(threadIdx.x) / 32 % 4 * 8, int(threadIdx.x) / 128 * kWarpLength};
  const Size size{min(kTile.width, args.target.rect.width - block.x),
                  min(kTile.height, args.target.rect.height - block.y)};
  const LongBand& band = args.band;

  int sums[kSumBytes + kWeightBytes - 1][4 * kBandSteps] = {};
#pragma unroll 1
  for (int done = 0; done < band.pairs; done += band.pairs_per_load) {
    const int pairs = min(band.pairs - done, band.pairs_per_load);
    load_sums<kSumBytes>(args.sums, block.x, block.y / kChunk + 2 * done,
                         MeanDownArguments::chunks_for(pairs), shared);
    const std::uint8_t* row =
        reinterpret_cast<std::uint8_t*>(shared + warp.x + lane % 8) + (warp.y / kChunk + lane / 8) * kStride;
    for_each_band<Band>(band.vectors + done * kWeightBytes * band_vectors(2) + lane, pairs,
                        [&](const Band& piece) {
#pragma unroll
                          for (int byte = 0; byte < kSumBytes; ++byte)
                            add_band<false>(sums + byte, piece, row + byte * kPlaneBytes, kStride);
                          row += 2 * kStride;
                        });
  }
  divide(sums, args);

  auto* const output = reinterpret_cast<std::uint8_t*>(shared) + args.output_at;
  const int bytes = size_of(args.target.type);
  const int x = warp.x + lane % 4 * 2;
#pragma unroll
  for (int i = 0; i < 2 * kBandSteps; ++i) {
    const unsigned pair = sums[0][2 * i] | unsigned(sums[0][2 * i + 1]) << 8 * bytes;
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
