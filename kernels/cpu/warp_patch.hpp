// The windows of a warp that meet the border, copied to where the loops can read them as any other.
#pragma once

#include <array>
#include <cstddef>

#include "kernels/warping.hpp"

namespace halotile::kernels::cpu {

/// A row of windows, side by side.
class WarpPatch {
 public:
  static constexpr int kMostWindows = 16;
  static constexpr int kWindowBytes = 8 * 16;  ///< The longest row of one.
  static constexpr int kPitch =
      kMostWindows * kWindowBytes + 64;  ///< Rows then fall into different cache sets.

  WarpPatch(const Warping& how, const Window<const std::byte>& in, Format format);

  /// Takes the windows whose first taps are at (x[i], y[i]), other than those that Warping::is_beyond.
  void take(const int* x, const int* y, int count) { take_(*this, x, y, count); }

  const std::byte* data() const { return bytes_.data(); }
  const int* offsets() const { return offsets_.data(); }

 private:
  template <int kTaps, int kPixelBytes>
  static void take_windows(WarpPatch& patch, const int* x, const int* y, int count);

  const Warping& how_;
  const Window<const std::byte>& in_;
  std::array<std::byte, 16> fill_;
  void (*take_)(WarpPatch&, const int*, const int*, int);
  std::array<int, kMostWindows> offsets_;
  alignas(64) std::array<std::byte, std::size_t{8} * kPitch> bytes_{};
};

}  // namespace halotile::kernels::cpu
