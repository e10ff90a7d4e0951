// Between the tensor-core kernels (banded_*.cu) and their planning (banded_*.cpp).
//
// A line of taps is a product with a banded matrix: each of 16 results takes the same taps, one place on.
// Interleaved channels only spread the band. The products are exact, so any order of summing will do.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/cuda/image.hpp"

namespace halotile::kernels::cuda {

inline constexpr int kBandedThreads = 256;
/// The side of a product, in samples.
inline constexpr int kChunk = 16;
inline constexpr int kMostChunksDown = 5;
/// Chunks of results along a line that a warp keeps in registers.
inline constexpr int kBandSteps = 4;

/// An odd number of 16-byte vectors, so that eight rows fall in different banks.
constexpr int conflict_free_pitch(int bytes) { return (divide_up(bytes, 16) | 1) * 16; }

/// A band in memory is a vector for each lane and each pair of chunks.
constexpr int band_vectors(int chunks) { return 32 * divide_up(chunks, 2); }

/// A pass's finish for sums that arrive as integers.
struct ExactFinish {
  bool in_i32 = false;
  Scaling<int> fixed;
  Scaling<float> real;
};

struct BandedArguments {
  Source source;
  Target target;
  const uint4* bands = nullptr;
  Size kernel;
  Point anchor;
  Size tile;  ///< Of a block's output, in samples.
  ExactFinish finish;

  /// How many samples the kernel reaches to the left and right.
  constexpr int left_reach() const { return anchor.x * source.format.channels; }
  constexpr int right_reach() const { return (kernel.width - 1 - anchor.x) * source.format.channels; }
};

/// Chunks of input that a chunk of results needs.
struct BandSpan {
  int across = 0;
  int down = 0;

  constexpr int halo() const { return (across - 1) / 2 * kChunk; }
};

/// The spans that have a kernel, cheapest first.
inline constexpr std::array<BandSpan, 10> kBandSpans{
    {{3, 2}, {5, 2}, {3, 3}, {5, 3}, {7, 3}, {9, 3}, {5, 5}, {9, 5}, {13, 5}, {17, 5}}};

enum class Ending : std::uint8_t {
  top_byte,  ///< (sum + 2^15) >> 16, which cannot overflow.
  unsharp,   ///< The same, mixed with the input.
  scaled,    ///< Any finish in f32.
};

struct WalkEnding {
  Ending kind = Ending::scaled;
  int anchor_row = 0;
  Scaling<float> scaling;
  Sharpening sharpening;
};

struct SeparableArguments : BandedArguments {
  static constexpr int kWidth = 256;
  static constexpr int kOutputPitch = conflict_free_pitch(kWidth);

  WalkEnding ending;

  static constexpr int input_pitch(BandSpan span) { return conflict_free_pitch(kWidth + 2 * span.halo()); }
  constexpr int input_bytes(BandSpan span) const {
    return (tile.height + (span.down - 1) * kChunk) * input_pitch(span);
  }
};

void launch_banded_separable(std::size_t span, const Geometry& geometry, const SeparableArguments& arguments);

struct GridArguments : BandedArguments {
  static constexpr int kHeight = kBandSteps * kChunk;
  /// The output takes the input's place. A tile is half as wide if its samples are 16-bit.
  static constexpr int kOutputBytes = 256;
  static constexpr int kOutputPitch = conflict_free_pitch(kOutputBytes);

  int halo = 0;            ///< Columns loaded left of the tile; a multiple of 16.
  int columns = 0;         ///< Loaded in all; a multiple of 16.
  bool magnitude = false;  ///< The two planes are two kernels.
  int columns_at = 0;      ///< Where the transposed tile lies in shared memory.

  /// Where four tiles fit a multiprocessor, four small blocks overlap their phases better than two large
  /// ones.
  static constexpr int threads(int chunks_down) {
    return chunks_down == 2 ? kBandedThreads / 2 : kBandedThreads;
  }
  static constexpr int rows(int chunks_down) { return kHeight + (chunks_down - 1) * kChunk; }
};

/// `planes` is how many signed bytes make a weight. An f32 target needs two chunks down.
void launch_banded_grid(int chunks_down, int planes, const Geometry& geometry,
                        const GridArguments& arguments);

}  // namespace halotile::kernels::cuda
