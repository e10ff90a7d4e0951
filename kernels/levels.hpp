// The passes that map levels by a threshold or by the image's own statistics.
//
// They map alpha like any other channel, and leave it to a later pass to put it back. Statistics leave out
// alpha itself, and the pixels whose alpha is 0.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "halotile/pixel.hpp"

namespace halotile::kernels {

/// White where the input exceeds its base by more than `level`, and 0 elsewhere. The base is the second
/// image, or Otsu's threshold of the sample's channel, or else 0. That image has the input's type.
/// The result is u16 from u16, and otherwise u8.
struct Cut {
  float level = 0;      ///< A whole number for integer types.
  bool invert = false;  ///< NaN gives 0 either way.
  bool otsu = false;    ///< Needs the whole image, of an integer type.
};

constexpr bool is_white(const Cut& cut, float excess, float level) {
  return cut.invert ? excess <= level : excess > level;
}

/// Maps the lowest finite sample of the whole image to 0, and the highest to `white`.
struct Stretch {
  float white = 1;
};

/// A symmetric column of f32 taps, summed from the centre outwards as OpenCV's float Gaussian is:
/// sum = fma(above + below, tap, sum). The border is not constant.
struct PairedColumn {
  std::vector<float> taps = {};  ///< From the centre.
  Border border = {};

  int reach() const { return static_cast<int>(taps.size()) - 1; }
};

/// A Stretch as (sample / 2 + offset) * scale, capped at white. The halves keep any range finite.
struct Ramp {
  float offset = 0;
  float scale = 0;

  constexpr Ramp(float lowest, float highest, float white) {
    if (!(lowest < highest)) return;
    offset = 0 - lowest / 2;
    // Slightly steep, so that rounding cannot leave the highest short of white.
    const double steep = (2 + 0x1p-21) * white / (static_cast<double>(highest) - lowest);
    scale = static_cast<float>(std::min<double>(steep, std::numeric_limits<float>::max()));
  }
};

/// Samples, and the sum of their bins.
struct Tally {
  std::uint64_t count = 0;
  std::uint64_t sum = 0;
};

constexpr Tally tally_of(const std::uint64_t* histogram, int first, int end) {
  Tally tally;
  for (int bin = first; bin < end; ++bin) {
    tally = {tally.count + histogram[bin], tally.sum + histogram[bin] * bin};
  }
  return tally;
}

/// The last bin of the lower class, and how well that parts the two.
struct Split {
  int bin = 0;
  double score = 0;
};

/// The first best split among some bins. `below` holds the bins before them.
constexpr Split best_split(const std::uint64_t* histogram, int first, int end, Tally below, Tally all) {
  Split best;
  for (int bin = first; bin < end; ++bin) {
    if (histogram[bin] == 0) continue;
    below = {below.count + histogram[bin], below.sum + histogram[bin] * bin};
    if (below.count == all.count) break;
    const auto lower = static_cast<double>(below.count);
    const auto upper = static_cast<double>(all.count - below.count);
    const double gap =
        static_cast<double>(all.sum - below.sum) / upper - static_cast<double>(below.sum) / lower;
    if (const double score = gap * gap * lower * upper; score > best.score) best = {bin, score};
  }
  return best;
}

/// The same for 256 bins, by OpenCV's running means, since their rounding is what breaks its ties.
constexpr int best_byte_split(const std::uint64_t* histogram) {
  constexpr double kLeast = std::numeric_limits<float>::epsilon();
  const Tally all = tally_of(histogram, 0, 256);
  if (all.count == 0) return 0;
  const double unit = 1 / static_cast<double>(all.count);
  const double mean = static_cast<double>(all.sum) * unit;
  double lower = 0;
  double lower_mean = 0;
  Split best;
  for (int bin = 0; bin < 256; ++bin) {
    const double share = static_cast<double>(histogram[bin]) * unit;
    lower_mean *= lower;
    lower += share;
    const double upper = 1 - lower;
    if (std::min(lower, upper) < kLeast || std::max(lower, upper) > 1 - kLeast) continue;
    lower_mean = (lower_mean + bin * share) / lower;
    const double gap = lower_mean - (mean - lower * lower_mean) / upper;
    if (const double score = lower * upper * gap * gap; score > best.score) best = {bin, score};
  }
  return best.bin;
}

}  // namespace halotile::kernels
