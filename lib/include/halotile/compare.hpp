// How far an image is from the one that was expected, and whether that is near enough.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "halotile/frame.hpp"

#pragma GCC visibility push(default)
namespace halotile {

/// What may differ. By default, nothing. Every rule that is given must hold; `min_psnr` and `min_ssim`
/// without one of the first three judge by themselves.
struct Tolerance {
  std::optional<double> levels = {};  ///< A pixel differs if a sample of it is further off than this.
  std::optional<std::int64_t> max_differing = {};    ///< So many pixels may differ.
  std::optional<double> max_differing_percent = {};  ///< Or this share of those that are compared.
  std::optional<double> min_psnr = {};               ///< In decibels.
  std::optional<double> min_ssim = {};
  /// The peak of PSNR and SSIM. Unless given, 255 for u8 and 65535 for u16; for s16 and f32, the span of
  /// zero and the expected image's finite samples.
  std::optional<double> data_range = {};
  std::vector<Rect> ignore = {};  ///< Not compared. They may reach past the image.
  /// Images of the same size. A pixel is not compared where one of them is neither black nor transparent.
  std::vector<ConstView> masks = {};
};

/// Throws InvalidArgument for a rule that is out of its range.
void validate(const Tolerance& tolerance);

struct CompareOptions {
  bool ssim = false;  ///< Measures it even without `min_ssim`.
  int threads = 0;    ///< The most to use; 0 means every core. No figure depends on it.
};

/// Where the largest error is first met, in reading order.
struct WorstSample {
  Point at;
  int channel = 0;  ///< In the expected image's order.
  double expected = 0;
  double actual = 0;
};

/// Images of different shapes have a failure, but no figures.
struct Comparison {
  Shape expected;
  Shape actual;
  std::vector<std::string> failures;  ///< One for each rule that is broken.

  std::int64_t compared = 0;         ///< Pixels that are not ignored.
  std::int64_t differing = 0;        ///< Pixels that are beyond `levels`.
  std::int64_t unequal = 0;          ///< Pixels that are off by any amount.
  std::int64_t unequal_samples = 0;  ///< The same, of samples.
  double largest_error = 0;
  WorstSample worst;
  Rect box;  ///< Around the differing pixels; empty without any.
  double data_range = 0;
  double psnr = 0;  ///< Infinite for equal images.
  /// The mean over channels and over every whole 11x11 Gaussian window of sigma 1.5, as in Wang et al.
  /// NaN where there is no such window, or an error is infinite.
  std::optional<double> ssim;

  bool passed() const { return failures.empty(); }
};

/// NaN equals only NaN, and is infinitely far from any number. Zeros of either sign are equal.
inline double sample_error(double expected, double actual) {
  if (expected == actual || (std::isnan(expected) && std::isnan(actual))) return 0;
  const double error = std::abs(expected - actual);
  return std::isnan(error) ? std::numeric_limits<double>::infinity() : error;
}

/// Compares every channel, alpha too, and red with red whatever the views' channel orders. They may be in
/// any memory, but nothing may still be writing them. Throws InvalidArgument for a bad view or tolerance.
Comparison compare(const ConstView& expected, const ConstView& actual, const Tolerance& tolerance = {},
                   const CompareOptions& options = {});

/// The figures in one line, as in "1 of 153600 pixels differs; largest error 3 at (17, 4) ...".
/// Empty if there are none.
std::string figures_of(const Comparison& comparison);

/// An RGB picture of the expected image in pale grey. Differing pixels are red, and each group of them has a
/// frame that stays visible when the picture is scaled down. Pixels within `levels` are amber, and ignored
/// ones blue. Where the shapes differ, whatever has no counterpart is red.
Frame difference_picture(const ConstView& expected, const ConstView& actual, const Tolerance& tolerance = {},
                         int threads = 0);

}  // namespace halotile
#pragma GCC visibility pop
