#include "kernels/cpu/tiles.hpp"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <map>

#include "kernels/cpu/schedule.hpp"

namespace halotile::kernels::cpu {
namespace {

constexpr double kLeastTileCycles = 100'000;  // Several times what waking a thread costs.
constexpr int kTilesPerThread = 4;            // Evens out cores that are late or busy.
constexpr int kColumnStep = 64;               // Pixels, so that tiles hold whole vectors and cache lines.

constexpr int divided_up(int total, int part) { return (total + part - 1) / part; }

int width_for(Rect area, int columns) {
  return divided_up(divided_up(area.width, columns), kColumnStep) * kColumnStep;
}

/// Cuts `area` into at least `wanted` tiles where it can, each cut along the axis that repeats less work.
Size tile_size(Rect area, const Tiling& tiling, int wanted) {
  // Starting a row costs about as much as this many pixels of it, so cuts across are the first choice.
  constexpr int kRowStart = 128;
  int columns = divided_up(area.width, tiling.widest);
  int rows = 1;
  while (true) {
    const Size tile{width_for(area, columns), divided_up(area.height, rows)};
    if (divided_up(area.width, tile.width) * divided_up(area.height, tile.height) >= wanted) return tile;
    const bool can_narrow = tile.width > kColumnStep;
    const bool narrower_is_cheaper = std::int64_t{tiling.halo.width + kRowStart} * tile.height <
                                     std::int64_t{tiling.halo.height} * tile.width;
    if (can_narrow && (narrower_is_cheaper || tile.height == 1)) {
      ++columns;
    } else if (tile.height > std::max(1, tiling.halo.height)) {
      ++rows;
    } else {
      return tile;
    }
  }
}

tbb::task_arena& arena_of(int threads) {
  thread_local std::map<int, tbb::task_arena> arenas;
  return arenas.try_emplace(threads, threads).first->second;
}

}  // namespace

int default_threads() {
  static const int cores = tbb::info::default_concurrency();
  return cores;
}

void for_each_tile(Rect area, const Tiling& tiling, int threads, const std::function<void(Rect)>& work) {
  if (area.width == 0 || area.height == 0) return;
  if (threads == 0) threads = default_threads();
  const double repaid = tiling.pixel_cycles * area.width * area.height / kLeastTileCycles;
  const int wanted = threads == 1 ? 1 : static_cast<int>(std::min(repaid, 1.0 * threads * kTilesPerThread));

  const Size tile = tile_size(area, tiling, wanted);
  const int columns = divided_up(area.width, tile.width);
  const int count = columns * divided_up(area.height, tile.height);
  const auto work_on = [&](int index) {
    const int x = index % columns * tile.width;
    const int y = index / columns * tile.height;
    work({area.x + x, area.y + y, std::min(tile.width, area.width - x),
          std::min(tile.height, area.height - y)});
  };
  if (wanted <= 1) {
    for (int index = 0; index < count; ++index) work_on(index);
    return;
  }
  arena_of(std::min(threads, default_threads())).execute([&] {
    tbb::parallel_for(0, count, work_on, tbb::simple_partitioner());
  });
}

}  // namespace halotile::kernels::cpu
