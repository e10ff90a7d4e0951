// Between the rolling kernel (rolling.cu) and its planning (rolling.cpp).
#pragma once

#include <array>

#include "kernels/cuda/delivery.hpp"

namespace halotile::kernels::cuda {

/// In samples, and a thread for each: whole stretches of kOutputs pixels, at any number of channels.
inline constexpr int kStripWidth = 192;
inline constexpr int kMostRollingTaps = kRun + 1;
/// On a multiprocessor. With more registers to spend, the compiler moves the weights out of the uniform ones.
inline constexpr int kRollingBlocks = 5;
/// The input tile lies column after column, and the rings row after row. Odd pitches spread both ways of
/// reading them over the banks.
inline constexpr int kColumnPitch = kOutputs + 1;
inline constexpr int kRingPitch = kStripWidth + 1;

struct RollingTerm {
  Size size;
  Point inset;      ///< Of its window, within the window of all terms.
  int weights = 0;  ///< The index of its first weight.
};

struct RollingArguments : Delivery<float> {
  using Delivery::Delivery;

  std::array<RollingTerm, 2> terms;
  int term_count = 1;
  Point anchor;           ///< In the window of all terms.
  int columns = 0;        ///< Of the input that a strip needs, in samples.
  int plane_columns = 0;  ///< The tile keeps each channel apart, in this many columns.
  int ring_steps = 0;     ///< A ring holds this many steps of kOutputs rows.
  std::array<float, std::size_t{4} * kMostRollingTaps> weights{};

  constexpr int tile_sums() const { return original.format.channels * plane_columns * kColumnPitch; }
  constexpr int ring_sums() const { return ring_steps * kOutputs * kRingPitch; }
};

void launch_rolling(const Geometry& geometry, const RollingArguments& arguments);

}  // namespace halotile::kernels::cuda
