// Between the two launches of a weighted mean (banded_mean.cu) and their planning (banded_mean.cpp).
#pragma once

#include <cstdint>

#include "kernels/cuda/banded.hpp"

namespace halotile::kernels::cuda {

/// The sums across, as the pass down multiplies them: for each chunk of rows, each byte of a sum and each
/// column, 16 bytes in the order of append_band_down. The first row is the first that the output needs.
struct SumPlanes {
  static constexpr int kColumnUnit = 32;

  unsigned* words = nullptr;
  int chunks = 0;
  int planes = 0;
  int columns = 0;

  constexpr std::size_t index(int chunk, int plane, int column) const {
    return ((static_cast<std::size_t>(chunk) * planes + plane) * columns + column) * 4;
  }
  constexpr std::size_t bytes() const { return index(chunks, 0, 0) * sizeof(unsigned); }
};

struct MeanAcrossArguments {
  static constexpr Size kTile{256, 32};  ///< In bytes and rows.
  static constexpr int kMostPairsPerLoad = 40;

  Source source;  ///< As bytes: a 16-bit sample counts as two channels.
  Point origin;   ///< Of the first band's first term, in the image.
  int lead = 0;   ///< How many terms come before the first tap.
  int terms = 0;  ///< From the first tap to the last.
  int width = 0;  ///< Of the output, in bytes.
  int rows = 0;
  bool signed_samples = false;
  const uint4* bands = nullptr;  ///< Pieces of one long band, a pair of chunks each.
  int pairs = 0;
  SumPlanes sums;

  static constexpr int columns_for(int pairs) { return kTile.width + (2 * pairs - 1) * kChunk; }
};

struct MeanDownArguments {
  static constexpr Size kTile{SumPlanes::kColumnUnit, 128};

  SumPlanes sums;
  const uint4* bands = nullptr;
  int pairs = 0;
  std::uint64_t divisor = 0;
  std::uint64_t reciprocal = 0;  ///< 2^64 / divisor, rounded up.
  bool ties_to_even = false;
  bool unsharp = false;
  Sharpening sharpening;
  Source original;
  Target target;
};

void launch_mean_across(int sample_bytes, int weight_bytes, const Geometry& geometry,
                        const MeanAcrossArguments& arguments);
void launch_mean_down(int weight_bytes, const Geometry& geometry, const MeanDownArguments& arguments);

}  // namespace halotile::kernels::cuda
