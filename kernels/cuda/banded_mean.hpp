// Between the two launches of a weighted mean (banded_mean.cu) and their planning (banded_mean.cpp).
#pragma once

#include <cstdint>

#include "kernels/cuda/banded.hpp"

namespace halotile::kernels::cuda {

/// The sums across, as the pass down multiplies them: for each chunk of rows, each byte of a sum, each
/// channel and each pixel, 16 bytes in the order of append_band_down. The first row is the first that the
/// output needs.
struct SumPlanes {
  static constexpr int kWidthUnit = kBandSteps * kChunk;

  uint4* vectors = nullptr;
  int chunks = 0;
  int planes = 0;
  int channels = 0;
  int width = 0;

  constexpr int plane_stride() const { return channels * width; }
  constexpr std::size_t chunk_stride() const { return static_cast<std::size_t>(planes) * plane_stride(); }
  constexpr std::size_t bytes() const { return chunks * chunk_stride() * sizeof(uint4); }
  constexpr uint4* at(int chunk, int channel, int x) const {
    return vectors + chunk * chunk_stride() + (channel * width + x);
  }
};

/// One long band in pieces of two chunks, each for every byte of the weights in turn.
struct LongBand {
  const uint4* vectors = nullptr;
  int pairs = 0;
  int pairs_per_load = 0;  ///< How many of them one tile of data serves.
};

struct MeanAcrossArguments {
  static constexpr Size kTile{256, 32};  ///< In pixels.

  Source source;  ///< As bytes: a 16-bit sample counts as two channels.
  Rect needed;    ///< The pixels of the image that the output needs.
  int lead = 0;   ///< How many pixels before them the band begins.
  int taps = 0;
  int dropped_bits = 0;
  bool signed_samples = false;
  LongBand band;
  SumPlanes sums;

  static constexpr int pixels_for(int pairs) { return kTile.width + (2 * pairs - 1) * kChunk; }
};

struct MeanDownArguments {
  static constexpr Size kTile{32, 128};  ///< In samples.
  static constexpr int kOutputPitch = conflict_free_pitch(2 * kTile.width);

  static constexpr int chunks_for(int pairs) { return kTile.height / kChunk + 2 * pairs - 1; }

  SumPlanes sums;
  LongBand band;
  std::uint64_t divisor = 0;
  int shift = 0;                 ///< log2(divisor), if that is whole; otherwise 0.
  std::uint64_t reciprocal = 0;  ///< 2^64 / divisor, rounded up.
  bool ties_to_even = false;
  int output_at = 0;  ///< In shared memory, after the sums.
  bool unsharp = false;
  Sharpening sharpening;
  Source original;
  Target target;
};

void launch_mean_across(int sample_bytes, int weight_bytes, const Geometry& geometry,
                        const MeanAcrossArguments& arguments);
void launch_mean_down(int weight_bytes, const Geometry& geometry, const MeanDownArguments& arguments);

}  // namespace halotile::kernels::cuda
