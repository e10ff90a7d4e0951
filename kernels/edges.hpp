// The passes that smooth up to edges and that find them.
#pragma once

#include <vector>

#include "halotile/pixel.hpp"

namespace halotile::kernels {

/// How far the column `x` of a disk reaches up and down.
constexpr int disk_reach(int radius, int x) {
  int reach = 0;
  while (x * x + (reach + 1) * (reach + 1) <= radius * radius) ++reach;
  return reach;
}

/// A weight is 2^(kOctaves (level - 1)) for a level from 0 to 1, and 0 at the lowest levels.
inline constexpr float kOctaves = 40;
/// The least that a pixel weighs in its own mean, whatever its alpha.
inline constexpr float kLeastShare = 0x1p-20F;
/// Beyond this radius, samples other than u8 are summed a column at a time, which keeps rounding small.
inline constexpr int kLargestSingleSum = 7;

// The bilateral filter, in f32. Taps are added down each column of the disk, from the left, with one fused
// multiply-add each. With D the sum of the colours' distances from the centre's, times `per_unit`:
//   u8:     a tap weighs weight_at(1 - D^2) * spatial, so that a table can hold the first factor. Sums are of
//           colours, and begin with the centre's.
//   others: a tap weighs weight_at(spatial - D^2). Sums are of differences from the centre.
// Alpha then multiplies the weight, and is kept.
struct RangeMean {
  int radius = 1;
  float per_unit = 1;
  std::vector<float> spatial = {};  ///< In the order of the taps; 0 for the centre.
  Border border = {};
};

/// Canny's edges, as u8 of one channel. It needs the whole image, and pays no heed to alpha.
struct EdgeTrace {
  float low = 0;  ///< Both are squares if the strength is.
  float high = 0;
  bool squares = false;  ///< The strength is gx^2 + gy^2, not |gx| + |gy|.
  Border border = {};
};

}  // namespace halotile::kernels
