// A 2-D kernel with 16-bit weights on the integer tensor cores.
//
// Each column of the kernel is a band down the image, once for each byte of its weights. The tile is first
// transposed in shared memory: a step to the next tap across is then a step of whole lines, which ldmatrix
// can take at any number of channels, and the band never has to spread.
#include "kernels/cuda/band_sums.cuh"
#include "kernels/cuda/byte_tile.cuh"

namespace halotile::kernels::cuda {
namespace {

constexpr int kStripWidth = 8;

/// Turns each chunk of 16 rows into words of four rows of one column, in the order of append_band_down.
template <int kChunks, int kThreads>
__device__ __forceinline__ void transpose(const std::uint8_t* rows, int width, std::uint8_t* columns) {
  constexpr int kPitch = conflict_free_pitch(kChunks * kChunk);
  const int pitch = conflict_free_pitch(width);
  const int lane = threadIdx.x % 32;
  // Half of the lanes store their odd column first, which spreads the stores over all banks.
  const int odd = lane / 16;
  for (int x = threadIdx.x / 32 * kChunk; x < width; x += kThreads / 32 * kChunk) {
    std::uint8_t* const to = columns + (x + lane / 4 * 2) * kPitch + lane % 4 * 4;
    uint2 pairs[kChunks];
#pragma unroll
    for (int i = 0; i < kChunks; ++i)
      pairs[i] = load_two_transposed(rows + (i * kChunk + lane % 16) * pitch + x);
#pragma unroll
    for (int i = 0; i < kChunks; ++i) {
      *reinterpret_cast<unsigned*>(to + odd * kPitch + i * kChunk) =
          __byte_perm(pairs[i].x, pairs[i].y, odd ? 0x7531 : 0x6420);
      *reinterpret_cast<unsigned*>(to + (1 - odd) * kPitch + i * kChunk) =
          __byte_perm(pairs[i].x, pairs[i].y, odd ? 0x6420 : 0x7531);
    }
  }
}

/// `output` is the lane's first pair of samples in a strip.
__device__ __forceinline__ void put_strip(const GridArguments& args, int (&sums)[4 * kBandSteps],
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
    for (int i = 0; i < 2 * kBandSteps; ++i) {
      const auto pair = pack(sums[2 * i], sums[2 * i + 1]);
      *reinterpret_cast<std::remove_const_t<decltype(pair)>*>(output + 8 * i * GridArguments::kOutputPitch +
                                                              x * bytes) = pair;
    }
  };
  if (args.target.type == Type::u8) {
    put(1, [](int first, int second) { return static_cast<std::uint16_t>(pack_u8(first, second)); });
  } else {
    put(2, [](int first, int second) { return pack_s16(first, second); });
  }
}

/// A lane's two floats and its neighbours' make whole sectors, so they go straight to the target.
template <class Value>
__device__ __forceinline__ void store_floats(const Target& target, const Rect& tile, int x, Value value) {
  const int top = threadIdx.x % 32 / 4;
  x += threadIdx.x % 4 * 2;
  std::byte* to = target.line(tile.y + top) + (tile.x + x) * int{sizeof(float)};
  const bool paired = x + 1 < tile.width && (reinterpret_cast<std::uintptr_t>(to) | target.pitch) % 8 == 0;
#pragma unroll
  for (int i = 0; i < 2 * kBandSteps; ++i, move_by(to, std::int64_t{8} * target.pitch)) {
    const float2 pair{value(2 * i), value(2 * i + 1)};
    if (top + 8 * i >= tile.height) break;
    if (paired) {
      *reinterpret_cast<float2*>(to) = pair;
    } else {
      if (x < tile.width) reinterpret_cast<float*>(to)[0] = pair.x;
      if (x + 1 < tile.width) reinterpret_cast<float*>(to)[1] = pair.y;
    }
  }
}

/// kTaps is the kernel's width, or 0 for any.
template <int kDown, int kPlanes, int kTaps, bool kFloats = false>
__global__ void __launch_bounds__(GridArguments::threads(kDown), kDown > 2                    ? 2
                                                                 : kTaps * kPlanes > 14       ? 3
                                                                 : kPlanes == 2 || kTaps == 0 ? 4
                                                                                              : 6)
    banded_grid(const __grid_constant__ GridArguments args) {
  constexpr int kThreads = GridArguments::threads(kDown);
  constexpr int kStrips = kTaps > 0 || kDown > 3 || kFloats ? 1 : 2;
  constexpr int kChunks = GridArguments::rows(kDown) / kChunk;
  constexpr int kPitch = conflict_free_pitch(kChunks * kChunk);
  extern __shared__ uint4 shared[];
  auto* const rows = reinterpret_cast<std::uint8_t*>(shared);
  std::uint8_t* const columns = rows + args.columns_at;

  const Rect tile = own_tile(args);
  const int first_column = args.halo - args.left_reach();
  load_bytes(args, tile, args.halo, args.columns, rows, kThreads);
  transpose<kChunks, kThreads>(rows, args.columns, columns);
  __syncthreads();

  const int lane = threadIdx.x % 32;
  int own_line = args.columns_at + (first_column + lane % 8) * kPitch + lane / 8 * kChunk;
  int own_output = lane / 4 * GridArguments::kOutputPitch + lane % 4 * 2 * size_of(args.target.type);
  keep(own_line);
  keep(own_output);
  const int line_step = args.source.format.channels * kPitch;
  constexpr int kWarpWidth = kStrips * kStripWidth;
  // A narrow kernel keeps its bands in registers.
  using Band = SplitBand<kPlanes, kDown>;
  [[maybe_unused]] Band kept[kTaps > 0 ? kTaps : 1];
#pragma unroll
  for (int tap = 0; tap < kTaps; ++tap) kept[tap].load(args.bands + lane, tap);

#pragma unroll 1
  for (int x = threadIdx.x / 32 * kWarpWidth; x < tile.width; x += kThreads / 32 * kWarpWidth) {
    BandSums<true, kPlanes, kStrips, (kTaps > 0 && kPlanes == 2)> sums;
#pragma unroll
    for (auto& strip : sums.sums) {
#pragma unroll
      for (int& sum : strip[0]) sum = args.finish.fixed.bias;
    }
    int line = own_line + x * kPitch;
    const auto add_column = [&](const Band& band) {
      sums.add(band, rows + line, kPitch);
      line += line_step;
    };
    if constexpr (kTaps > 0) {
#pragma unroll
      for (const Band& band : kept) add_column(band);
    } else {
      for_each_band<Band>(args.bands + lane, args.kernel.width, add_column);
    }
#pragma unroll
    for (int strip = 0; strip < kStrips; ++strip) {
      const int left = x + strip * kStripWidth;
      if (kFloats && kTaps == 3 && kPlanes == 2 && args.magnitude) {
        const auto& terms = sums.sums[strip];
        store_floats(args.target, tile, left,
                     [&](int i) { return magnitude<float>(terms[0][i], terms[kPlanes - 1][i]); });
        continue;
      }
      int totals[4 * kBandSteps];
#pragma unroll
      for (int i = 0; i < 4 * kBandSteps; ++i) totals[i] = sums.total(strip, i);
      if constexpr (kFloats) {
        float values[4 * kBandSteps];
        finish_as_floats(totals, args.finish.real, values);
        store_floats(args.target, tile, left, [&](int i) { return values[i]; });
      } else {
        put_strip(args, totals, rows + own_output, left);
      }
    }
  }
  if (kFloats) return;
  __syncthreads();
  const int bytes = size_of(args.target.type);
  store_bytes(rows, GridArguments::kOutputPitch, args.target.line(tile.y) + tile.x * bytes, args.target.pitch,
              {tile.width * bytes, tile.height}, 4, kThreads);
}

template <int kPlanes>
auto kernel_for(int chunks_down, int width, bool floats) {
  if (floats) return width == 3 ? banded_grid<2, kPlanes, 3, true> : banded_grid<2, kPlanes, 0, true>;
  if (chunks_down == 2 && width == 3) return banded_grid<2, kPlanes, 3>;
  if (chunks_down == 2 && width == 5) return banded_grid<2, kPlanes, 5>;
  if (chunks_down == 2 && width == 7) return banded_grid<2, kPlanes, 7>;
  if constexpr (kPlanes == 2) {
    if (chunks_down == 2 && width == 9) return banded_grid<2, kPlanes, 9>;
    if (chunks_down == 2 && width == 11) return banded_grid<2, kPlanes, 11>;
  }
  return std::array{banded_grid<2, kPlanes, 0>, banded_grid<3, kPlanes, 0>, banded_grid<4, kPlanes, 0>,
                    banded_grid<kMostChunksDown, kPlanes, 0>}
      .at(chunks_down - 2);
}

}  // namespace

void launch_banded_grid(int chunks_down, int planes, const Geometry& geometry,
                        const GridArguments& arguments) {
  const int width = arguments.kernel.width;
  const bool floats = arguments.target.type == Type::f32;
  launch_kernel(
      planes == 1 ? kernel_for<1>(chunks_down, width, floats) : kernel_for<2>(chunks_down, width, floats),
      geometry, arguments);
}

}  // namespace halotile::kernels::cuda
