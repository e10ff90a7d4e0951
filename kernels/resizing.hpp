// A sampling pass that maps columns to columns and rows to rows, once the sizes are known.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/border.hpp"
#include "kernels/sampling.hpp"

namespace halotile::kernels {

/// The input pixels that an output pixel reads along one axis.
struct Axis {
  enum Taps : std::uint8_t {
    // One pixel; see picked_at.
    shifted,
    mirrored,
    nearest,
    // A window of fixed length; see window_at.
    linear,
    stretched,  ///< OpenCV's area, where an axis grows.
    doubling,
    cubic,
    halving,
    lanczos,
    // All that the pixel covers; see cover_at.
    blocks,  ///< Whole pixels, which each weigh 1.
    shares,
  };

  Taps taps = shifted;
  Border::Mode border = Border::replicate;
  int length = 1;     ///< Of the input.
  int shift = 0;      ///< For `shifted`.
  double zoom = 1;    ///< Output pixels to an input pixel.
  double step = 1;    ///< 1 / zoom.
  double sliver = 0;  ///< An overlap up to this wide is left out of `shares`.

  constexpr bool covers() const { return taps >= blocks; }

  /// Where position `at` is read from; kOutside stands for the constant.
  constexpr int source(int at) const {
    // As in OpenCV, the mirror stands on the doubled grid.
    const int bits = taps == doubling && border == Border::reflect101 ? 1 : 0;
    return border_index(at << bits, length << bits, border) >> bits;
  }
};

/// Calls `visit` with the length of an axis's window, as a constant.
template <class Visit>
constexpr auto with_window(const Axis& axis, Visit visit) {
  if (axis.taps == Axis::doubling) return visit(std::integral_constant<int, 3>());
  if (axis.taps == Axis::cubic) return visit(std::integral_constant<int, 4>());
  if (axis.taps == Axis::halving) return visit(std::integral_constant<int, 5>());
  if (axis.taps == Axis::lanczos) return visit(std::integral_constant<int, 8>());
  return visit(std::integral_constant<int, 2>());
}

/// Each row is summed across, and those sums down. A sum starts at zero and takes its taps in order.
struct Resizing {
  enum Sums : std::uint8_t {
    none,     ///< Pixels are copied.
    fixed,    ///< OpenCV's 8-bit linear resize; see fixed_blend.
    fused,    ///< In f32, with a fused multiply-add for each tap of two windows of one length.
    unfused,  ///< In f32, multiplied and then added, as OpenCV's area is.
    wide,     ///< The same in f64, for more taps than f32 sums accurately.
  };

  Axis across;
  Axis down;
  Sums sums = none;
  bool exact = false;  ///< No sum rounds, so a schedule may take them in any order.
  Scaling<float> finish = {};
  float fill = 0;  ///< The constant border.
};

namespace detail {

/// As OpenCV works them out, since their last bits decide which pixels are read.
inline Axis axis_between(int in, int out, const Sampling& how, Type type) {
  const double zoom = static_cast<double>(out) / in;
  // OpenCV's coarser limit would darken wider samples by many levels.
  const double sliver = type == Type::u8 ? 1e-3 : 1e-8;
  return {.border = how.border.mode, .length = in, .zoom = zoom, .step = 1 / zoom, .sliver = sliver};
}

inline bool has_whole_step(const Axis& axis) {
  return std::abs(axis.step - std::nearbyint(axis.step)) < std::numeric_limits<double>::epsilon();
}

inline Resizing with_taps(Resizing how, Axis::Taps taps, Resizing::Sums sums) {
  how.across.taps = how.down.taps = taps;
  how.sums = sums;
  return how;
}

inline Resizing covering(Resizing how, Format format) {
  const bool is_long = std::max(how.across.step, how.down.step) > (format.type == Type::u8 ? 256 : 64);
  how.sums = is_long ? Resizing::wide : Resizing::unfused;
  if (!has_whole_step(how.across) || !has_whole_step(how.down)) {
    for (Axis* axis : {&how.across, &how.down}) axis->taps = axis->step < 1 ? Axis::linear : Axis::shares;
    return how;
  }
  const double area = std::nearbyint(how.across.step) * std::nearbyint(how.down.step);
  const bool is_integer = format.type != Type::f32;
  how.exact = is_integer && area * highest_of(format.type) < 0x1p24 - area;
  how.finish.scale = 1 / static_cast<float>(area);
  // OpenCV rounds the ties of 2x2 blocks up, unless there are two channels.
  how.finish.half_up =
      is_integer && how.across.step == 2 && how.down.step == 2 && (format.channels != 2 || format.alpha);
  return with_taps(how, Axis::blocks, how.sums);
}

inline Resizing scaling(Resizing how, Interpolant kernel, Format format) {
  using enum Interpolant;
  if (kernel == pyramid_down || kernel == pyramid_up) {
    how.exact = how.finish.half_up = format.type != Type::f32;
    for (Axis* axis : {&how.across, &how.down}) axis->step = kernel == pyramid_down ? 2 : 0.5;
    return with_taps(how, kernel == pyramid_down ? Axis::halving : Axis::doubling, Resizing::fused);
  }
  const auto [least, most] = std::minmax(how.across.step, how.down.step);
  if (least == 1 && most == 1) return how;
  if (kernel == nearest) return with_taps(how, Axis::nearest, Resizing::none);
  if (kernel == cubic) return with_taps(how, Axis::cubic, Resizing::fused);
  if (kernel == lanczos) return with_taps(how, Axis::lanczos, Resizing::fused);
  const bool covers = kernel == linear ? least == 2 && most == 2 : kernel == area ? least >= 1 : most > 1;
  if (covers) return covering(how, format);
  return with_taps(how, kernel == area ? Axis::stretched : Axis::linear,
                   format.type == Type::u8 ? Resizing::fixed : Resizing::fused);
}

}  // namespace detail

/// For a pass that is no warp, on an input of `format`.
inline Resizing resizing_of(const Sampling& how, Format format, Size in, Size out) {
  Resizing resizing{.across = detail::axis_between(in.width, out.width, how, format.type),
                    .down = detail::axis_between(in.height, out.height, how, format.type),
                    .fill = static_cast<float>(how.border.value)};
  if (const auto* crop = std::get_if<Cropped>(&how.map)) {
    resizing.across.shift = crop->area.x;
    resizing.down.shift = crop->area.y;
    return resizing;
  }
  if (const auto* mirror = std::get_if<Mirrored>(&how.map)) {
    (mirror->columns ? resizing.across : resizing.down).taps = Axis::mirrored;
    return resizing;
  }
  return detail::scaling(resizing, how.kernel, format);
}

}  // namespace halotile::kernels
