// Between the kernels of erosion and dilation (extremum.cu) and their planning (extremum.cpp).
// Widths and columns count bytes.
#pragma once

#include "kernels/cuda/image.hpp"
#include "kernels/extremum.hpp"

namespace halotile::kernels::cuda {

/// Neighbouring windows that a thread takes together. The odd number spreads a warp over the banks.
inline constexpr int kWindowsDown = 16;
inline constexpr int kWindowsAcross = 15;

struct ExtremumArguments {
  Source source;  ///< Of bytes, unless the samples are f32.
  Target target;  ///< Of bytes.
  Point from;     ///< In the image, where the window of the target's first pixel begins.
  Size tile;      ///< Of a block's output: whole vectors, and a multiple of kWindowsDown rows.
  int pitch = 0;  ///< Of the input's tile.
  int pixel_bytes = 0;
  unsigned flipped = 0;  ///< See flipped_bits.
};

struct RectangleArguments : ExtremumArguments {
  static constexpr int kMostThreads = 512;

  Size window;  ///< In pixels.
  int channels = 0;
  /// In words. The results down lie first in shared memory; those across take the place of the input.
  int down_pitch = 0;
  int across_pitch = 0;
  int input_at = 0;
};

/// Two columns of a mask, or one twice, that have the same run down them.
struct alignas(16) Stroke {
  int top = 0;
  int length = 0;  ///< 0 if the run is the last stroke's.
  int columns[2] = {};
};

/// As much of a mask as one tile serves.
struct MaskPiece {
  Point first;  ///< In the mask.
  Size reach;   ///< From its first cell to its last.
  int strokes = 0;
};

struct MaskArguments : ExtremumArguments {
  /// Threads across, each with a word of the tile or of its halo.
  static constexpr int kWords = 128;
  static constexpr int kRows = 2 * kWindowsDown;
  static constexpr int kPitch = 4 * kWords + 16;

  const MaskPiece* pieces = nullptr;
  int piece_count = 0;
  const Stroke* strokes = nullptr;  ///< Piece after piece, and placed within their piece.
};

void launch_extremum(Type type, const Geometry& geometry, const RectangleArguments& arguments);
void launch_extremum(Type type, const Geometry& geometry, const MaskArguments& arguments);

}  // namespace halotile::kernels::cuda
