// Between the tiled kernels (tiled.cu) and their planning (tiled.cpp).
#pragma once

#include <array>

#include "kernels/cuda/delivery.hpp"

namespace halotile::kernels::cuda {

inline constexpr int kMostTiledThreads = 512;
/// In samples. A separable filter on three channels has narrower tiles.
inline constexpr int kTileWidth = 64;

// Across, a warp takes 8 rows, each as four stretches: a channel or a part of one. Stretches of an odd length
// in rows whose pitch is an odd number of vectors lie in 32 different banks.
inline constexpr int kStretches = 4;
inline constexpr int kStretch = kOutputs + 1;

/// Of a grid's input tile. Known when compiling, it costs the inner loop no address arithmetic.
template <class Sum>
inline constexpr int kGridPitch = sizeof(Sum) == 4 ? 128 : 80;
/// A tile begins on a vector's boundary, up to this many samples early.
inline constexpr int kMostLead = 3;

struct TiledTerm {
  Source source;
  Size size;
  Point anchor;
  int weights = 0;  ///< The index of its first weight.
};

/// Lengths and offsets in shared memory, in sums. The input tile is at its start.
struct TiledLayout {
  Size tile;                 ///< Of a block's output, in samples.
  int columns_per_load = 0;  ///< How much of the kernel's width one input tile serves.
  int pitch = 0;             ///< Of a separable filter's input tile.
  int across_at = 0;         ///< Its results across; at 0 they replace their input.
  int across_pitch = 0;
  int first_term_at = 0;  ///< The first term's sums, while the second is computed.
};

template <class Sum>
struct TiledArguments : Delivery<Sum> {
  using Delivery<Sum>::Delivery;

  std::array<TiledTerm, 2> terms;
  int term_count = 1;
  TiledLayout layout;
  const Sum* global_weights = nullptr;  ///< If null, the weights are in the constant bank.
  bool one_tile = false;                ///< Two grids read the same single tile.
  bool reads_sums = false;              ///< The terms' sources hold sums from an earlier launch.
  bool writes_sums = false;             ///< The target takes the sums across, as they are.
  bool shares_sums = false;
  int rows_above = 0;  ///< The target begins this far above the caller's, on the first row of a group.
  int dropped_bits = 0;
};

template <class Sum>
void launch_tiled(bool separable, const Geometry& geometry, const TiledArguments<Sum>& arguments);

}  // namespace halotile::kernels::cuda
