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

/// All chunks of eight columns. `row` is chunk lane / 8 of column lane % 8.
template <int kChunks>
__device__ __forceinline__ void load_columns(unsigned* data, const std::uint8_t* row) {
  constexpr int kNow = kChunks >= 4 ? 4 : kChunks >= 2 ? 2 : 1;
  if constexpr (kNow == 4) {
    const uint4 words = load_four_matrices(row);
    memcpy(data, &words, sizeof(words));
  } else if constexpr (kNow == 2) {
    const uint2 words = load_two_matrices(row);
    memcpy(data, &words, sizeof(words));
  } else {
    *data = load_matrix(row);
  }
  if constexpr (kChunks > kNow) load_columns<kChunks - kNow>(data + kNow, row + kNow * kChunk);
}

/// `output` is the lane's first pair of samples in a strip.
__device__ __forceinline__ void put_strip(const GridArguments& args, int (&sums)[4 * kSteps],
                                          std::uint8_t* output, int x) {
  if (args.finish.in_i32) {
    Scaling<int> how = args.finish.fixed;
    how.bias = 0;  // The sums began with it.
    finish_all(sums, how);
  } else {
    finish_in_f32(sums, args.finish.real);
  }
  const auto put = [&](int bytes, auto pack) {
#pragma unroll
    for (int i = 0; i < 2 * kSteps; ++i) {
      const auto pair = pack(sums[2 * i], sums[2 * i + 1]);
      *reinterpret_cast<std::remove_const_t<decltype(pair)>*>(output + 8 * i * GridArguments::kOutputPitch + x * bytes) = pair;
    }
  };
  if (args.target.type == Type::u8) {
    put(1, [](int first, int second) { return static_cast<std::uint16_t>(pack_u8(first, second)); });
  } else {
    put(2, [](int first, int second) { return pack_s16(first, second); });
  }
}

/// kTaps is the kernel's width, or 0 for any.
template <int kDown, int kPlanes, int kTaps>
__global__ void __launch_bounds__(kBandedThreads, kTaps == 0 || kTaps * kPlanes > 7 ? 2 : kPlanes == 2 || kTaps > 5 ? 3 : 4)
    banded_grid(const __grid_constant__ GridArguments args) {
  constexpr int kStrips = kTaps > 0 || kDown > 3 ? 1 : 2;
  constexpr int kChunks = GridArguments::rows(kDown) / kChunk;
  constexpr int kPitch = conflict_free_pitch(kChunks * kChunk);
  extern __shared__ uint4 shared[];
  auto* const rows = reinterpret_cast<std::uint8_t*>(shared);
  std::uint8_t* const columns = rows + args.columns_at;

  const Rect tile = own_tile(args);
  const int first_column = args.halo - args.left_reach();
  load_bytes(args, tile, args.halo, args.columns, rows);
  transpose<kChunks>(rows, args.columns, columns);
  __syncthreads();

  const int lane = threadIdx.x % 32;
  int own_line = args.columns_at + (first_column + lane % 8) * kPitch + lane / 8 * kChunk;
  int own_output = lane / 4 * GridArguments::kOutputPitch + lane % 4 * 2 * size_of(args.target.type);
  keep(own_line);
  keep(own_output);
  const int line_step = args.source.format.channels * kPitch;
  constexpr int kWarpWidth = kStrips * kStripWidth;
  const auto load_bands = [&](uint2 (&bands)[kPlanes][kDown], int tap) {
#pragma unroll
    for (int plane = 0; plane < kPlanes; ++plane) {
      load_band(bands[plane], args.bands + lane + (tap * kPlanes + plane) * band_vectors(kDown));
    }
  };
  // A narrow kernel keeps its bands in registers; a wide one loads each while the one before is in use.
  uint2 bands[kTaps > 0 ? kTaps : 2][kPlanes][kDown];
#pragma unroll
  for (int tap = 0; tap < kTaps; ++tap) load_bands(bands[tap], tap);

#pragma unroll 1
  for (int x = threadIdx.x / 32 * kWarpWidth; x < tile.width; x += kWarps * kWarpWidth) {
    int sums[kStrips][kPlanes][4 * kSteps] = {};
#pragma unroll
    for (auto& strip : sums) {
#pragma unroll
      for (int& sum : strip[0]) sum = args.finish.fixed.bias;
    }
    int line = own_line + x * kPitch;
    const auto add_column = [&](const uint2 (&column)[kPlanes][kDown]) {
#pragma unroll
      for (int strip = 0; strip < kStrips; ++strip) {
        unsigned data[kChunks];
        load_columns<kChunks>(data, rows + line + strip * kStripWidth * kPitch);
#pragma unroll
        for (int i = 0; i < kSteps * kPlanes; ++i) {
          const int step = i / kPlanes;
          multiply_add<true>(sums[strip][i % kPlanes] + 4 * step, column[i % kPlanes], data + step);
        }
      }
      line += line_step;
    };
    if constexpr (kTaps > 0) {
#pragma unroll
      for (const auto& column : bands) add_column(column);
    } else {
      const int last = args.kernel.width - 1;
      load_bands(bands[0], 0);
#pragma unroll 1
      for (int tap = 0; tap < last; tap += 2) {
        load_bands(bands[1], tap + 1);
        add_column(bands[0]);
        load_bands(bands[0], min(tap + 2, last));
        add_column(bands[1]);
      }
      if (last % 2 == 0) add_column(bands[0]);
    }
#pragma unroll
    for (int strip = 0; strip < kStrips; ++strip) {
      if constexpr (kPlanes == 2) {
        // The high plane alone may wrap, though the whole sum fits.
#pragma unroll
        for (int i = 0; i < 4 * kSteps; ++i) sums[strip][0][i] += unsigned(sums[strip][1][i]) * 256;
      }
      put_strip(args, sums[strip][0], rows + own_output, x + strip * kStripWidth);
    }
  }
  __syncthreads();
  const int bytes = size_of(args.target.type);
  store_bytes(rows, GridArguments::kOutputPitch, args.target.line(tile.y) + tile.x * bytes,
              args.target.pitch, {tile.width * bytes, tile.height}, 4);
}

template <int kPlanes>
auto kernel_for(int chunks_down, int width) {
  if (chunks_down == 2 && width == 3) return banded_grid<2, kPlanes, 3>;
  if (chunks_down == 2 && width == 5) return banded_grid<2, kPlanes, 5>;
  if (chunks_down == 2 && width == 7) return banded_grid<2, kPlanes, 7>;
  return std::array{banded_grid<2, kPlanes, 0>, banded_grid<3, kPlanes, 0>, banded_grid<4, kPlanes, 0>,
                    banded_grid<kMostChunksDown, kPlanes, 0>}.at(chunks_down - 2);
}

}  // namespace

void launch_banded_grid(int chunks_down, int planes, const Geometry& geometry, const GridArguments& arguments) {
  static const int any = tune("XANY", 0);
  const int width = any ? 0 : arguments.kernel.width;
  launch_kernel(planes == 1 ? kernel_for<1>(chunks_down, width) : kernel_for<2>(chunks_down, width), geometry, arguments);
}

}  // namespace halotile::kernels::cuda
