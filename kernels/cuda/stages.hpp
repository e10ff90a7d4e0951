// Between the fused kernel (fused.cu) and its planning.
//
// A block keeps a few planes of bytes in shared memory, which all cover the same part of the image. Each
// stage fills one plane from others, over the block's tile and the margin that later stages read.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/cuda/banded.hpp"
#include "kernels/cuda/rank.hpp"

namespace halotile::kernels::cuda {

inline constexpr int kMostStages = 8;
inline constexpr int kMostPlanes = 3;
inline constexpr BandSpan kStageSpan = kBandSpans[0];
/// Stages fill this many columns of a plane, between two aprons that only loads and borders fill.
inline constexpr int kPlaneWidth = SeparableArguments::kWidth;
inline constexpr int kApron = kStageSpan.halo();
inline constexpr int kPlanePitch = SeparableArguments::input_pitch(kStageSpan);
inline constexpr int kMedianRows = 8;

struct Stage {
  enum Kind : std::uint8_t {
    blur,  ///< See band_walk.cuh.
    // Of 3x3 windows.
    median,
    erode,
    dilate,
    grid,
    gradient,
    // Of one place in one or two planes.
    cut,
    difference,
    rescale,
  };
  static constexpr int kNoPlane = -1;

  Kind kind = blur;
  int in = 0;
  int second = kNoPlane;
  int out = 0;
  Size reach;   ///< Of the taps to either side, in samples and rows.
  Size margin;  ///< How far around the tile later stages read, likewise.

  /// How far outside the image the border is written first. A larger rectangle is a row of 3x3 stages, whose
  /// first does that for all.
  Size border_reach;
  Border::Mode border = Border::reflect101;
  std::uint8_t fill = 0;

  /// What a grid, a gradient or a rescaling gives. Anything but u8 is cut, or else goes straight to the
  /// output.
  Type type = Type::u8;
  bool cuts = false;
  Cut threshold;

  int bands_at = 0;
  WalkEnding ending;
  std::array<std::array<int, 3>, 2> rows{};  ///< Of each term, as three signed bytes.
  ExactFinish finish;
  Rescale rescaling;

  constexpr bool fills_plane() const { return cuts || type == Type::u8; }
};

struct StageList {
  int input_channels = 1;
  int channels = 1;  ///< Fewer if the load takes the luma.
  bool blue_first = false;
  Size margin;   ///< Of the load.
  int halo = 0;  ///< Columns on either side of the tile that stages fill; a multiple of 16.
  int planes = 1;
  int count = 0;
  std::array<Stage, kMostStages> stages;

  constexpr int tile_width() const { return kPlaneWidth - 2 * halo; }
};

/// A whole image and its result.
struct FusedImage {
  const std::byte* in = nullptr;
  std::byte* out = nullptr;
  int in_pitch = 0;
  int out_pitch = 0;
  Size size;           ///< In samples of the result.
  int first_tile = 0;  ///< Of the launch.
};

template <int kCapacity>
struct FusedArguments {
  StageList list;
  const uint4* bands = nullptr;
  Units units;
  int tile_height = 0;
  int plane_bytes = 0;
  int count = 0;
  std::array<FusedImage, kCapacity> images;
};

/// Images travel as launch parameters, of which there may be 32 KiB from CUDA 12.1 on, and 4 KiB before.
inline constexpr int kImagesPerLaunch = CUDART_VERSION >= 12010 ? 256 : 64;

void launch_fused(const Geometry& geometry, const FusedArguments<1>& arguments);
void launch_fused(const Geometry& geometry, const FusedArguments<kImagesPerLaunch>& arguments);

}  // namespace halotile::kernels::cuda
