#include "kernels/cpu/repack.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "kernels/cpu/rows.hpp"

namespace halotile::kernels::cpu {
namespace {

/// In tiles, so that a turned image stays in the cache.
template <int kBytes>
void repack_tiles(const Strided<const std::byte> from, const Strided<std::byte> to, const Rect area) {
  constexpr int kTile = 64;
  const bool turns = std::abs(from.across) > std::abs(from.down) || std::abs(to.across) > std::abs(to.down);
  const int tile_width = turns ? kTile : area.width;
  for (int top = area.y; top < area.y + area.height; top += kTile) {
    const int bottom = std::min(top + kTile, area.y + area.height);
    for (int left = area.x; left < area.x + area.width; left += tile_width) {
      const int right = std::min(left + tile_width, area.x + area.width);
      for (int y = top; y < bottom; ++y) {
        if (turns) {  // The hardware does not foresee the next tile, in which each row is a new stream.
          for (int at = 0; at < kTile * kBytes; at += kLine) {
            __builtin_prefetch(from.at(right + y - top, top + at / kBytes));
            __builtin_prefetch(to.at(right + at / kBytes, y));
          }
        }
#pragma GCC unroll 4
        for (int x = left; x < right; ++x) std::memcpy(to.at(x, y), from.at(x, y), kBytes);
      }
    }
  }
}

template <int... kSizes>
void repack_any(Strided<const std::byte> from, Strided<std::byte> to, Rect area, int bytes) {
  ((bytes == kSizes ? repack_tiles<kSizes>(from, to, area) : void()), ...);
}

}  // namespace

void repack(Strided<const std::byte> from, Strided<std::byte> to, Rect area, int bytes) {
  repack_any<1, 2, 3, 4, 6, 8, 12, 16>(from, to, area, bytes);
}

}  // namespace halotile::kernels::cpu
