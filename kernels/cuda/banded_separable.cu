// A separable filter with 8-bit weights on the integer tensor cores, both passes in one launch.
//
// A block owns one output tile. Results gather in shared memory and leave in whole vectors.
#include <utility>

#include "kernels/cuda/band_walk.cuh"
#include "kernels/cuda/byte_tile.cuh"
#include "kernels/cuda/launch.cuh"

namespace halotile::kernels::cuda {
namespace {

template <int kAcross, int kDown, Ending kKind>
__global__ void __launch_bounds__(kBandedThreads, kDown == 2   ? 4
                                                  : kDown == 3 ? 3
                                                               : 2)
    banded_separable(const __grid_constant__ SeparableArguments args) {
  constexpr BandSpan kSpan{kAcross, kDown};
  constexpr int kWidth = SeparableArguments::kWidth;
  constexpr int kHalo = kSpan.halo();
  constexpr int kOutputPitch = SeparableArguments::kOutputPitch;
  extern __shared__ uint4 shared[];
  auto* const input = reinterpret_cast<std::uint8_t*>(shared);
  std::uint8_t* const output = input + args.input_bytes(kSpan);

  const Rect tile = own_tile(args);
  const WalkBands<kAcross, kDown> bands(args.bands);
  load_bytes<kDown == 2 ? 6 : 9>(args, tile, kHalo, kWidth + 2 * kHalo, input);

  walk_bands<kKind, kOutputPitch>(bands, args.ending, input, output, tile.height);
  __syncthreads();
  store_bytes(output, kOutputPitch, args.target.line(tile.y) + tile.x, args.target.pitch,
              {tile.width, tile.height}, 4);
}

template <Ending kKind, std::size_t... kIndex>
auto kernels_for(std::index_sequence<kIndex...> /*spans*/) {
  return std::array{banded_separable<kBandSpans[kIndex].across, kBandSpans[kIndex].down, kKind>...};
}

}  // namespace

void launch_banded_separable(std::size_t span, const Geometry& geometry,
                             const SeparableArguments& arguments) {
  constexpr auto kSpans = std::make_index_sequence<kBandSpans.size()>();
  static const std::array kernels{kernels_for<Ending::top_byte>(kSpans), kernels_for<Ending::unsharp>(kSpans),
                                  kernels_for<Ending::scaled>(kSpans)};
  launch_kernel(kernels.at(static_cast<int>(arguments.ending.kind)).at(span), geometry, arguments);
}

}  // namespace halotile::kernels::cuda
