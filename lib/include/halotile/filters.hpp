// The steps of a pipeline. Lengths are in pixels; angles are in degrees, anticlockwise.
// Channels are filtered independently, and the output has the input's type unless a step says otherwise.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <variant>
#include <vector>

#include "halotile/pixel.hpp"

namespace halotile {

/// A grid of weights.
struct Kernel {
  Size size;
  std::vector<double> weights;  ///< Row after row.

  Kernel() = default;
  Kernel(Size grid, std::vector<double> values);
  /// From rows: `{{1, 2, 1}, {2, 4, 2}}`. Throws InvalidArgument if their lengths differ.
  Kernel(std::initializer_list<std::initializer_list<double>> rows);

  friend bool operator==(const Kernel&, const Kernel&) = default;
};

/// Blurs with a Gaussian, as cv::GaussianBlur does.
struct Gaussian {
  double sigma = 1;    ///< 0 derives it from `size`.
  Size size = {};      ///< Odd taps per axis; empty derives them from the sigmas.
  double sigma_y = 0;  ///< 0 takes `sigma`.
  Border border = {};
};

/// The mean of a rectangle, as cv::blur gives it.
struct Box {
  Size size = {3, 3};
  Border border = {};
};

/// Slides a kernel over the image, as cv::filter2D does.
struct Correlate {
  Kernel kernel = {};
  bool normalize = false;            ///< Divides by the sum of the weights.
  double delta = 0;                  ///< Added to every result.
  std::optional<Point> anchor = {};  ///< The weight that lies on the output pixel; size / 2 unless given.
  std::optional<Type> type = {};     ///< Of the output.
  Border border = {};
};

/// Correlate with the kernel, and its anchor, turned by 180 degrees.
struct Convolve {
  Kernel kernel = {};
  bool normalize = false;
  double delta = 0;
  std::optional<Point> anchor = {};
  std::optional<Type> type = {};
  Border border = {};
};

/// Correlate with the product of a row and a column, as cv::sepFilter2D does.
struct Separable {
  std::vector<double> row = {};
  std::vector<double> column = {};
  bool normalize = false;
  double delta = 0;
  std::optional<Point> anchor = {};
  std::optional<Type> type = {};
  Border border = {};
};

enum class Derivative : std::uint8_t { x, y, xx, xy, yy };

/// As cv::Sobel. Gives s16 from u8 where every result fits, otherwise f32.
struct Sobel {
  Derivative derivative = Derivative::x;
  int size = 3;  ///< Odd, up to 31; 1 is three taps without smoothing.
  double scale = 1;
  Border border = {};
};

/// As cv::Scharr. Gives s16 from u8, otherwise f32.
struct Scharr {
  Derivative derivative = Derivative::x;  ///< x or y.
  Border border = {};
};

/// As cv::Laplacian. Gives s16 from u8 where every result fits, otherwise f32.
struct Laplacian {
  int size = 1;  ///< Odd, up to 31.
  Border border = {};
};

/// The length of the 3x3 gradient, in f32.
struct Gradient {
  enum Method : std::uint8_t { sobel, scharr };
  Method method = sobel;
  Border border = {};
};

/// input + amount * (input - Gaussian{sigma}).
struct Unsharp {
  double sigma = 1;
  double amount = 1;
  double threshold = 0;  ///< A sample that differs from its blur by less than this stays as it is.
  Border border = {};
};

/// Correlate with `0 -1 0; -1 5 -1; 0 -1 0`.
struct Sharpen {
  Border border = {};
};

/// Correlate with `-2 -1 0; -1 1 1; 0 1 2`.
struct Emboss {
  Border border = {};
};

/// Gaussian{sigma} minus Gaussian{sigma2}, both as on an f32 image; gives f32.
struct DifferenceOfGaussians {
  double sigma = 1;
  double sigma2 = 1.6;
  Border border = {};
};

/// The sum of a Gaussian's two second derivatives, in f32. With g the taps of Gaussian{sigma} on an f32
/// image and v their variance, a derivative is g(x) (x^2 - v) / sigma^4, so flat areas give 0.
struct LaplacianOfGaussian {
  double sigma = 1;
  Border border = {};
};

/// Correlate with cv::getGaborKernel at its own size; gives f32. OpenCV's theta turns clockwise: -angle.
struct Gabor {
  double sigma = 2;
  double wavelength = 8;
  double angle = 0;   ///< Of the direction in which the wave travels.
  double aspect = 1;  ///< The envelope is sigma / aspect wide along the stripes.
  double phase = 0;
  Border border = {};
};

/// The mean along a centred line, one pixel wide. A tap at distances u along and v across the line weighs
/// clamp((length + 1) / 2 - |u|, 0, 1) * max(1 - |v|, 0).
struct Motion {
  double length = 9;
  double angle = 0;
  Border border = {};
};

/// The mean of a disk. A tap at distance r weighs clamp(radius + 0.5 - r, 0, 1).
struct Disk {
  double radius = 3;
  Border border = {};
};

/// One channel: the luma of three or four, as cv::cvtColor gives it, or the first of one or two.
struct Gray {};

/// input * scale + offset, rounded and saturated to `type`, as cv::Mat::convertTo does. NaN becomes 0.
struct Convert {
  Type type = Type::f32;
  double scale = 1;
  double offset = 0;
  bool abs = false;  ///< Takes the absolute value before rounding.
};

using Step = std::variant<Gaussian, Box, Correlate, Convolve, Separable, Sobel, Scharr, Laplacian, Gradient,
                          Unsharp, Sharpen, Emboss, DifferenceOfGaussians, LaplacianOfGaussian, Gabor, Motion,
                          Disk, Gray, Convert>;

}  // namespace halotile
