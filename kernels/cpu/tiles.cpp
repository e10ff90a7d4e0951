#include "kernels/cpu/tiles.hpp"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <map>

#include "kernels/cpu/schedule.hpp"

namespace halotile::kernels::cpu {
namespace {

constexpr double kLeastThreadCycles = 100'000;  // Several times what waking a thread costs.
constexpr double kRowStartCycles = 300;
constexpr int kMostThreads = 1024;
constexpr int kMostRounds = 4;      // Of tiles for each thread.
constexpr double kLateness = 0.25;  // Of the last thread, in tiles; it favours small ones.
constexpr int kColumnStep = 64;     // Pixels, so that tiles hold whole vectors and cache lines.

constexpr int divided_up(int total, int part) { return (total + part - 1) / part; }

Size tile_of(Rect area, int columns, int rows) {
  return {divided_up(area.width, columns * kColumnStep) * kColumnStep,
          divided_up(area.height, rows * kBand) * kBand};
}

int count_of(Size tile, Rect area) {
  return divided_up(area.width, tile.width) * divided_up(area.height, tile.height);
}

/// The tile with which `threads` should finish soonest.
Size best_tile(Rect area, const Tiling& tiling, int threads) {
  const int fewest_columns = divided_up(area.width, tiling.widest);
  Size best = tile_of(area, fewest_columns, 1);
  if (threads == 1) return best;

  const auto time_with = [&](Size tile) {
    const double row = (tile.width + tiling.halo.width) * tiling.pixel_cycles + kRowStartCycles;
    return row * (tile.height + tiling.halo.height) * (divided_up(count_of(tile, area), threads) + kLateness);
  };
  double shortest = time_with(best);
  for (int tiles = threads; tiles <= kMostRounds * threads; tiles += threads) {
    const int most_columns = std::min(std::max(tiles, fewest_columns), divided_up(area.width, kColumnStep));
    for (int columns = fewest_columns; columns <= most_columns; ++columns) {
      const Size tile = tile_of(area, columns, std::max(1, tiles / columns));
      if (const double time = time_with(tile); time < shortest) {
        shortest = time;
        best = tile;
      }
    }
  }
  return best;
}

/// oneTBB's workers start one another, and end the process if one cannot. So under a limit on address space,
/// only as many run as surely fit. The first is started by the caller, who can catch its failure.
int threads_that_fit(int threads) {
  constexpr std::size_t kWorkerBytes = std::size_t{72} << 20;  // A stack, and malloc's heap for a thread.
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY) return threads;
  for (; threads > 2; threads = (threads + 1) / 2) {
    const std::size_t bytes = threads * kWorkerBytes;
    void* const room = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED) continue;
    munmap(room, bytes);
    break;
  }
  return threads;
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

int usable_threads(int threads) {
  return threads > 0 ? std::min(threads, default_threads()) : default_threads();
}

void with_threads(int threads, const std::function<void()>& work) {
  threads = threads_that_fit(usable_threads(threads));
  if (threads == tbb::this_task_arena::max_concurrency()) return work();
  arena_of(threads).execute(work);
}

void for_each_tile(Rect area, const Tiling& tiling, int threads, const std::function<void(Rect)>& work) {
  if (area.width == 0 || area.height == 0) return;
  if (threads == 0) threads = default_threads();
  const double repaid = tiling.pixel_cycles * area.width * area.height / kLeastThreadCycles;
  const int used = static_cast<int>(std::clamp<double>(repaid, 1, std::min(threads, kMostThreads)));

  const Size tile = best_tile(area, tiling, used);
  const int columns = divided_up(area.width, tile.width);
  const int count = count_of(tile, area);
  const auto work_on = [&](int index) {
    const int x = index % columns * tile.width;
    const int y = index / columns * tile.height;
    work({area.x + x, area.y + y, std::min(tile.width, area.width - x),
          std::min(tile.height, area.height - y)});
  };
  if (used == 1) {
    for (int index = 0; index < count; ++index) work_on(index);
    return;
  }
  arena_of(threads_that_fit(usable_threads(threads))).execute([&] {
    tbb::parallel_for(0, count, work_on, tbb::simple_partitioner());
  });
}

}  // namespace halotile::kernels::cpu
