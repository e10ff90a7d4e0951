// A 2-D kernel with 16-bit weights on the integer tensor cores.
//
// Each column of the kernel is a band down the image, once for each byte of its weights. The tile is first
// transposed in shared memory: a step to the next tap across is then a step of whole lines, which ldmatrix
// can take at any number of channels, and the band never has to spread.
#include "kernels/cuda/byte_tile.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/mma.cuh"

namespace halotile::kernels::cuda {
namespace {

constexpr int kWarps = kBandedThreads / 32;
constexpr int kSteps = GridArguments::kHeight / kChunk;
constexpr int kStripWidth = 8;

/// Turns each chunk of 16 rows into words of four rows of one column, in the order of append_band_down.
template <int kChunks>
__device__ __forceinline__ void transpose(const std::uint8_t* rows, int width, std::uint8_t* columns) {
  constexpr int kPitch = conflict_free_pitch(kChunks * kChunk);
  const int pitch = conflict_free_pitch(width);
  const int lane = threadIdx.x % 32;
  // Half of the lanes store their odd column first, which spreads the stores over all banks.
  const int odd = lane / 16;
  for (int x = threadIdx.x / 32 * kChunk; x < width; x += kWarps * kChunk) {
    std::uint8_t* const to = columns + (x + lane / 4 * 2) * kPitch + lane % 4 * 4;
    uint2 pairs[kChunks];
#pragma unroll
    for (int i = 0; i < kChunks; ++i) pairs[i] = load_two_transposed(rows + (i * kChunk + lane % 16) * pitch + x);
#pragma unroll
    for (int i = 0; i < kChunks; ++i) {
      *reinterpret_cast<unsigned*>(to + odd * kPitch + i * kChunk) =
          __byte_perm(pairs[i].x, pairs[i].y, odd ? 0x7531 : 0x6420);
      *reinterpret_cast<unsigned*>(to + (1 - odd) * kPitch + i * kChunk) =
          __byte_perm(pairs[i].x, pairs[i].y, odd ? 0x6420 : 0x7531);
    }
  }
}

/// All chunks of eight columns. `line` is this lane's column, lane % 8.
template <int kChunks>
__device__ __forceinline__ void load_columns(unsigned* data, const std::uint8_t* line) {
  constexpr int kNow = kChunks >= 4 ? 4 : kChunks >= 2 ? 2 : 1;
  const std::uint8_t* const row = line + threadIdx.x / 8 % 4 * kChunk;
  if constexpr (kNow == 4) {
    const uint4 words = load_four_matrices(row);
    memcpy(data, &words, sizeof(words));
  } else if constexpr (kNow == 2) {
    const uint2 words = load_two_matrices(row);
    memcpy(data, &words, sizeof(words));
  } else {
    *data = load_matrix(row);
  }
  if constexpr (kChunks > kNow) load_columns<kChunks - kNow>(data + kNow, line + kNow * kChunk);
}

/// `output` is the lane's first pair of samples in a strip.
__device__ __forceinline__ void put_strip(const GridArguments& args, int (&sums)[4 * kSteps],
                                          std::uint8_t* output, int x) {
  finish_exact(sums, args.finish);
  const auto put = [&](int bytes, auto pack) {
#pragma unroll
    for (int i = 0; i < 2 * kSteps; ++i) {
      const auto pair = pack(sums[2 * i], sums[2 * i + 1]);
      *reinterpret_cast<std::remove_const_t<decltype(pair)>*>(output + 8 * i * args.output_pitch + x * bytes) = pair;
    }
  };
  if (args.target.type == Type::u8) {
    put(1, [](int first, int second) { return static_cast<std::uint16_t>(pack_u8(first, second)); });
  } else {
    put(2, [](int first, int second) { return pack_s16(first, second); });
  }
}

template <int kDown, int kPlanes, int kStrips>
__global__ void __launch_bounds__(kBandedThreads, kDown == 2 && kStrips * kPlanes <= 2 ? 4 : 2)
    banded_grid(const __grid_constant__ GridArguments args) {
  constexpr int kChunks = GridArguments::rows(kDown) / kChunk;
  constexpr int kPitch = conflict_free_pitch(kChunks * kChunk);
  extern __shared__ uint4 shared[];
  auto* const rows = reinterpret_cast<std::uint8_t*>(shared);
  std::uint8_t* const columns = rows + args.columns_at;

  const Point at{int(blockIdx.x) * args.tile.width, int(blockIdx.y) * args.tile.height};
  const Size size{min(args.tile.width, args.target.rect.width - at.x),
                  min(args.tile.height, args.target.rect.height - at.y)};
  const int first_column = args.halo - args.left_reach();
  load_bytes(args.source,
             {args.target.rect.x + at.x - args.halo, args.target.rect.y + at.y - args.anchor.y, args.columns,
              size.height + args.kernel.height - 1},
             {first_column, args.halo + size.width + args.right_reach()}, rows,
             conflict_free_pitch(args.columns));
  transpose<kChunks>(rows, args.columns, columns);
  __syncthreads();

  const int lane = threadIdx.x % 32;
  constexpr int kWarpWidth = kStrips * kStripWidth;
#pragma unroll 1
  for (int x = threadIdx.x / 32 * kWarpWidth; x < size.width; x += kWarps * kWarpWidth) {
    int sums[kStrips][kPlanes][4 * kSteps] = {};
    const std::uint8_t* line = columns + (first_column + x + lane % 8) * kPitch;
#pragma unroll 1
    for (int tap = 0; tap < args.kernel.width; ++tap, line += args.source.format.channels * kPitch) {
      uint2 bands[kPlanes][kDown];
#pragma unroll
      for (int plane = 0; plane < kPlanes; ++plane) {
        load_band(bands[plane], args.bands + (tap * kPlanes + plane) * kDown * 32);
      }
#pragma unroll
      for (int strip = 0; strip < kStrips; ++strip) {
        unsigned data[kChunks];
        load_columns<kChunks>(data, line + strip * kStripWidth * kPitch);
#pragma unroll
        for (int i = 0; i < kSteps * kPlanes; ++i) {
          const int step = i / kPlanes;
          multiply_add<true>(sums[strip][i % kPlanes] + 4 * step, bands[i % kPlanes], data + step);
        }
      }
    }
#pragma unroll
    for (int strip = 0; strip < kStrips; ++strip) {
      if constexpr (kPlanes == 2) {
        // The high plane alone may wrap, though the whole sum fits.
#pragma unroll
        for (int i = 0; i < 4 * kSteps; ++i) sums[strip][0][i] += unsigned(sums[strip][1][i]) * 256;
      }
      put_strip(args, sums[strip][0], rows + lane / 4 * args.output_pitch,
                x + strip * kStripWidth + lane % 4 * 2);
    }
  }
  __syncthreads();
  const int bytes = size_of(args.target.type);
  store_bytes(rows, args.output_pitch, args.target.data + at.y * args.target.pitch + at.x * bytes,
              args.target.pitch, {size.width * bytes, size.height}, __ffs(args.tile.width * bytes / 16) - 1);
}

template <int kDown>
auto kernel_for(int planes, int strips) {
  if constexpr (kDown == 2) {
    if (strips == 1 && planes == 2) return banded_grid<kDown, 2, 1>;
  }
  return planes == 1 ? banded_grid<kDown, 1, 2> : banded_grid<kDown, 2, 2>;
}

}  // namespace

void launch_banded_grid(int chunks_down, int planes, int strips, const Geometry& geometry, const GridArguments& arguments) {
  const std::array kernels{kernel_for<2>(planes, strips), kernel_for<3>(planes, strips), kernel_for<4>(planes, strips),
                           kernel_for<kMostChunksDown>(planes, strips)};
  launch_kernel(kernels.at(chunks_down - 2), geometry, arguments);
}

}  // namespace halotile::kernels::cuda
