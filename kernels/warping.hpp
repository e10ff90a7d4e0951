// A sampling pass that may read anywhere, once the sizes are known.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "kernels/sampling.hpp"

namespace halotile::kernels {

/// Positions are held within this, which is outside any image and leaves room for a window in an int.
inline constexpr float kFarthest = 0x1p21F;

/// Under a constant border, a window that lies wholly outside the image gives that constant itself.
struct Warping {
  enum Map : std::uint8_t { affine, perspective, table };

  Map map = affine;
  float matrix[9] = {};  ///< From the output to the input, row after row.
  int taps = 1;          ///< Of the window, each way.
  Size image;            ///< The input's.
  Border::Mode border = Border::constant;
  float fill = 0;

  /// Whether the window whose first tap is at (x, y) gives the constant.
  constexpr bool is_beyond(int x, int y) const {
    return border == Border::constant && (x <= -taps || y <= -taps || x >= image.width || y >= image.height);
  }
};

constexpr int warp_taps(Interpolant kernel) {
  return kernel == Interpolant::nearest  ? 1
         : kernel == Interpolant::linear ? 2
         : kernel == Interpolant::cubic  ? 4
                                         : 8;
}

/// Calls `visit` with a warp's taps, and then with the channels, as constants.
template <class Visit>
constexpr auto with_warp_shape(int taps, int channels, Visit visit) {
  const auto with_taps = [&](auto known) {
    if (channels == 1) return visit(known, std::integral_constant<int, 1>());
    if (channels == 2) return visit(known, std::integral_constant<int, 2>());
    if (channels == 3) return visit(known, std::integral_constant<int, 3>());
    return visit(known, std::integral_constant<int, 4>());
  };
  if (taps == 1) return with_taps(std::integral_constant<int, 1>());
  if (taps == 2) return with_taps(std::integral_constant<int, 2>());
  if (taps == 4) return with_taps(std::integral_constant<int, 4>());
  return with_taps(std::integral_constant<int, 8>());
}

inline std::array<double, 9> inverse_of(const Turned& turn, Size in, Size out) {
  const auto centre = [](int length) { return (length - 1) / 2.0; };
  const double x = centre(in.width) - turn.cosine * centre(out.width) + turn.sine * centre(out.height);
  const double y = centre(in.height) - turn.sine * centre(out.width) - turn.cosine * centre(out.height);
  return {turn.cosine, -turn.sine, x, turn.sine, turn.cosine, y, 0, 0, 1};
}

inline Warping warping_of(const Sampling& how, Size in, Size out) {
  Warping warping{.map = std::holds_alternative<Mapped>(how.map) ? Warping::table : Warping::affine,
                  .taps = warp_taps(how.kernel),
                  .image = in,
                  .border = how.border.mode,
                  .fill = static_cast<float>(how.border.value)};
  std::array<double, 9> inverse{};
  if (const auto* turn = std::get_if<Turned>(&how.map)) inverse = inverse_of(*turn, in, out);
  if (const auto* projection = std::get_if<Projected>(&how.map)) {
    inverse = projection->inverse;
    if (projection->divides) warping.map = Warping::perspective;
  }
  for (std::size_t i = 0; i < inverse.size(); ++i) warping.matrix[i] = static_cast<float>(inverse[i]);
  return warping;
}

}  // namespace halotile::kernels
