#include "kernels/cpu/tiles.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <mutex>
#include <thread>
#include <vector>

namespace halotile::kernels::cpu {
namespace {

constexpr Rect k4K{0, 0, 3840, 2160};

std::vector<Rect> tiles_of(Rect area, const Tiling& tiling, int threads) {
  std::mutex mutex;
  std::vector<Rect> tiles;
  for_each_tile(area, tiling, threads, [&](Rect tile) {
    const std::scoped_lock lock(mutex);
    tiles.push_back(tile);
  });
  return tiles;
}

TEST(Tiles, CoverEachPixelOnce) {
  for (const Rect area :
       {Rect{5, 7, 1, 1}, Rect{3, 9, 1001, 203}, Rect{0, 1, 9001, 3}, Rect{2, 0, 3, 9001}}) {
    for (const int threads : {0, 1, 2, 7, 16, 1'000'000}) {
      std::vector<int> visits(static_cast<std::size_t>(area.width) * area.height);
      for (const Rect tile : tiles_of(area, {.widest = 300, .halo = {2, 9}, .pixel_cycles = 500}, threads)) {
        for (int y = tile.y; y < tile.y + tile.height; ++y) {
          for (int x = tile.x; x < tile.x + tile.width; ++x) {
            ++visits.at((y - area.y) * area.width + x - area.x);
          }
        }
      }
      EXPECT_EQ(std::ranges::count(visits, 1), std::ssize(visits))
          << area.width << " wide, " << threads << " threads";
    }
  }
}

TEST(Tiles, KeepASmallJobWholeAndOnTheCallersThread) {
  const Rect area{0, 0, 200, 100};
  int calls = 0;
  for_each_tile(area, {.widest = 4096}, 16, [&, caller = std::this_thread::get_id()](Rect tile) {
    EXPECT_EQ(tile, area);
    EXPECT_EQ(std::this_thread::get_id(), caller);
    ++calls;
  });
  EXPECT_EQ(calls, 1);
}

TEST(Tiles, FeedSixteenThreadsWithLittleRepeatedWork) {
  for (const int halo : {1, 32, 150}) {
    const std::vector<Rect> tiles =
        tiles_of(k4K, {.widest = 1600, .halo = {0, halo}, .pixel_cycles = 1.0 + halo / 8.0}, 16);
    double work = 0;
    for (const Rect tile : tiles) work += tile.width * (tile.height + halo);
    EXPECT_GE(tiles.size(), 16U) << halo;
    EXPECT_LT(work, 1.2 * k4K.width * k4K.height) << halo;
  }
}

}  // namespace
}  // namespace halotile::kernels::cpu
