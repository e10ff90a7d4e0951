// Between the tiled kernels (tiled.cu) and their planning (tiled.cpp).
#pragma once

#include <array>

#include "kernels/cuda/image.hpp"

namespace halotile::kernels::cuda {

/// Consecutive results that a thread keeps in registers.
inline constexpr int kOutputs = 16;
inline constexpr int kMostTiledThreads = 512;
/// In samples. A separable filter on three channels has narrower tiles.
inline constexpr int kTileWidth = 64;
/// Odd, so that a column lies in different banks.
inline constexpr int kAcrossPitch = kTileWidth + 1;

struct TiledTerm {
  Source source;
  Size size;
  Point anchor;
  int weights = 0;  ///< The index of its first weight.
};

/// Lengths and offsets in shared memory, in sums. The input tile is at its start.
struct TiledLayout {
  Size tile;                 ///< Of a block's output, in samples.
  int pitch = 0;             ///< Of the input tile.
  int columns_per_load = 0;  ///< How much of a grid's width one input tile serves.
  int across_at = 0;         ///< A separable filter's results across.
  int first_term_at = 0;     ///< The first term's sums, while the second is computed.
};

template <class Sum>
struct TiledArguments {
  std::array<TiledTerm, 2> terms;
  int term_count = 1;
  TiledLayout layout;
  const Sum* global_weights = nullptr;  ///< If null, the weights are in the constant bank.
  bool reads_sums = false;              ///< The terms' sources hold sums from an earlier launch.
  bool writes_sums = false;             ///< The target takes the sums across, as they are.
  Scaling<Sum> scaling;
  Combine combine = Combine::none;
  Sharpening sharpening;
  Source original;
  Target target;
};

template <class Sum>
void launch_tiled(bool separable, const Geometry& geometry, const TiledArguments<Sum>& arguments);

}  // namespace halotile::kernels::cuda
