// How PNG predicts a byte from those of the pixels before and above it.
#pragma once

#include <algorithm>
#include <cstdint>

namespace halotile::io {

using Byte = std::uint8_t;

enum Filter : Byte { kNone = 0, kSub = 1, kUp = 2, kAverage = 3, kPaeth = 4 };

/// `Number` is signed and has 16 bits or more. There are no branches, which noise would make unpredictable.
template <Filter filter, class Number>
Number predict(Number left, Number above, Number corner) {
  if constexpr (filter == kAverage) return static_cast<Number>((left + above) >> 1);
  if constexpr (filter != kPaeth) return filter == kSub ? left : above;
  // The one nearest to left + above - corner is the corner only if that lies in the middle third of the
  // others.
  const Number low = std::min(left, above);
  const Number high = std::max(left, above);
  const auto position = static_cast<Number>(3 * corner - above - left);
  const auto choose = [](bool first, Number one, Number other) {
    return static_cast<Number>(other ^ ((one ^ other) & -Number{first}));
  };
  return choose(position <= low, high, choose(position >= high, low, corner));
}

}  // namespace halotile::io
