// What both devices' schedules make of an Extremum.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "kernels/order.hpp"
#include "kernels/plan.hpp"

namespace halotile::kernels {

/// Schedules only ever take the greatest. These bits of a word of samples are flipped on the way in and out,
/// which turns the order round where the least is wanted, and makes s16 order as u16.
constexpr std::uint32_t flipped_bits(Type type, bool least) {
  if (type == Type::f32) return least ? 0x80000000 : 0;
  return (type == Type::s16 ? kSignsOfPair : 0) ^ (least ? 0xFFFFFFFF : 0);
}

/// A sample that never wins. Where it may be all that a window holds, it is finite, as in OpenCV.
inline float neutral_of(const Extremum& filter, Type type) {
  using Floats = std::numeric_limits<float>;
  if (type != Type::f32) return static_cast<float>(filter.least ? highest_of(type) : lowest_of(type));
  const float far = filter.has(filter.anchor) ? Floats::infinity() : Floats::max();
  return filter.least ? far : -far;
}

/// The border, with a constant in place of `ignore`.
inline Border outside_of(const Extremum& filter, Type type) {
  return filter.border.mode == Border::ignore ? Border{Border::constant, neutral_of(filter, type)}
                                              : filter.border;
}

/// Consecutive set cells of a mask.
struct Run {
  Point first;
  int length = 0;
};

enum class Along : std::uint8_t { rows, columns };

/// The runs within `part` of the mask.
inline std::vector<Run> runs_of(const Extremum& filter, const Rect& part, Along along) {
  const bool rows = along == Along::rows;
  std::vector<Run> runs;
  for (int line = 0; line < (rows ? part.height : part.width); ++line) {
    bool running = false;
    for (int i = 0; i < (rows ? part.width : part.height); ++i) {
      const Point at{part.x + (rows ? i : line), part.y + (rows ? line : i)};
      const bool set = filter.has(at);
      if (set && !running) runs.push_back({at});
      if (set) ++runs.back().length;
      running = set;
    }
  }
  return runs;
}

}  // namespace halotile::kernels
