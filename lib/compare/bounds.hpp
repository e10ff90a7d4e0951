#pragma once

#include <algorithm>
#include <limits>

#include "halotile/pixel.hpp"

namespace halotile::comparing {

/// The smallest rectangle around what has been added. All four edges are inside it.
struct Bounds {
  int left = std::numeric_limits<int>::max();
  int top = std::numeric_limits<int>::max();
  int right = -1;
  int bottom = -1;

  bool empty() const { return right < 0; }
  Rect rect() const { return empty() ? Rect{} : Rect{left, top, right - left + 1, bottom - top + 1}; }

  void add(int x, int y) { add({x, y, x, y}); }
  void add(const Bounds& other) {
    left = std::min(left, other.left);
    top = std::min(top, other.top);
    right = std::max(right, other.right);
    bottom = std::max(bottom, other.bottom);
  }
};

}  // namespace halotile::comparing
