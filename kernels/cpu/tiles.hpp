// How an output rectangle is shared among threads.
#pragma once

#include <functional>

#include "halotile/pixel.hpp"

namespace halotile::kernels::cpu {

/// Output rows that are computed together, so that they share their loads.
inline constexpr int kBand = 4;

struct Tiling {
  int widest = 0;           ///< Pixels across that keep a tile's rows in the cache.
  Size halo = {};           ///< The work that each tile repeats, as so many more columns and rows.
  double pixel_cycles = 1;  ///< A rough cost, which tells how many threads a job repays.
};

/// Covers `area` with tiles and calls `work` on each, on up to `threads` threads (0 for every core).
void for_each_tile(Rect area, const Tiling& tiling, int threads, const std::function<void(Rect)>& work);

}  // namespace halotile::kernels::cpu
