#pragma once

#include "halotile/pixel.hpp"

namespace halotile::kernels {

inline constexpr int kOutside = -1;

/// Where position `at` of a line of `length` pixels is read from; kOutside stands for the constant.
constexpr int border_index(int at, int length, Border::Mode mode) {
  if (at >= 0 && at < length) return at;
  if (mode == Border::constant) return kOutside;
  if (mode == Border::replicate || length == 1) return at < 0 ? 0 : length - 1;

  const int repeated_edge = mode == Border::reflect ? 1 : 0;
  const int period = mode == Border::wrap ? length : 2 * (length - 1 + repeated_edge);
  // Only a kernel larger than the image pays for the division.
  if (at < -period || at >= 2 * period) at %= period;
  if (at < 0) at += period;
  if (at >= period) at -= period;
  return at < length ? at : period - repeated_edge - at;
}

}  // namespace halotile::kernels
