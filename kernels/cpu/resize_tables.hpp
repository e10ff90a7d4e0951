// The taps of a Resizing, laid out for vectors.
#pragma once

#include <hwy/aligned_allocator.h>

#include <vector>

#include "kernels/resizing.hpp"

namespace halotile::kernels::cpu {

/// The taps of each output pixel along an axis.
struct TapTable {
  TapTable(const Resizing& how, bool across, int outputs);

  const float* weights_of(int at) const { return &weights[static_cast<std::size_t>(at) * longest]; }

  /// Puts the pixels' taps side by side, and returns where their first ones were.
  std::vector<int> pack();

  int longest = 0;
  std::vector<int> first;
  std::vector<int> count;
  std::vector<float> weights;  ///< `longest` for each pixel; those past its count are 0.
};

/// Consecutive output samples whose first taps lie within one vector of the input. Each further tap is the
/// same choice of lanes, from a vector that lies one pixel on.
struct LaneGroup {
  int from;  ///< Samples from the start of the strip, in the input and in the output.
  int to;
};

/// Some columns of the output, which are worked down together so that their rows stay in the cache.
struct ResizeStrip {
  int x = 0;
  int width = 0;
  int input_x = 0;  ///< May lie outside the image, as may the end.
  int input_width = 0;
  std::vector<LaneGroup> groups = {};
  hwy::AlignedFreeUniquePtr<int[]> lanes = {};      ///< A vector for each group.
  hwy::AlignedFreeUniquePtr<float[]> weights = {};  ///< A vector for each tap of each group.
};

/// About the most samples across a strip.
struct StripLimits {
  int input;
  int output;
};

std::vector<ResizeStrip> strips_of(const TapTable& across, int channels, int lanes, StripLimits limits);

/// The input rows that are read, in order, and where each output row's taps begin among them.
struct RowList {
  explicit RowList(const TapTable& down);

  std::vector<int> rows;
  std::vector<int> starts;
};

}  // namespace halotile::kernels::cpu
