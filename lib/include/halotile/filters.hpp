// The steps of a pipeline. Lengths are in pixels; angles are in degrees, anticlockwise.
// Channels are filtered independently unless the input has alpha (see Alpha), and the output has the input's
// type unless a step says otherwise.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "halotile/view.hpp"

#pragma GCC visibility push(default)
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

/// Smooths up to edges, as cv::bilateralFilter does. A pixel of the disk, at distance r and with colours that
/// differ from the centre's by D in sum, weighs exp(-r^2 / 2 sigma^2 - D^2 / 2 range^2).
struct Bilateral {
  double sigma = 2;
  double range = 30;             ///< In levels.
  std::optional<int> size = {};  ///< The disk's odd diameter; unless given, its radius is 1.5 sigma.
  Border border = {};
};

/// He, Sun and Tang's guided filter, with each channel as its own guide.
struct Guided {
  int radius = 4;
  double eps = 400;  ///< In squared levels. Windows whose variance is below it are smoothed.
  Border border = {Border::reflect};
};

/// As cv::Canny: one channel of u8, with 255 on edges. The thresholds are for the 3x3 Sobel gradient.
struct Canny {
  double low = 50;
  double high = 150;
  bool l2 = false;  ///< The gradient's length, rather than |gx| + |gy|.
  Border border = {Border::replicate};
};

/// White above a value and black elsewhere, as cv::threshold gives it: u16 from u16, otherwise u8.
struct Threshold {
  std::optional<double> value = {};  ///< Unless given, Otsu's method finds one for each channel.
  bool invert = false;
};

/// White above the mean of a window minus `c`, as cv::adaptiveThreshold gives it: u16 from u16, otherwise u8.
struct Adaptive {
  enum Method : std::uint8_t { mean, gaussian };
  int size = 11;  ///< Odd.
  double c = 0;
  Method method = mean;
  Border border = {Border::replicate};
};

/// Stretches the image's lowest finite sample to 0 and its highest to white, as cv::normalize does with
/// NORM_MINMAX. White is the highest level, or 1 in f32.
struct Normalize {
  std::optional<Type> type = {};  ///< Of the output; u16 from u16 and otherwise u8, unless given.
};

/// One channel: the luma of three or four, as cv::cvtColor gives it, or the first of one or two.
/// Alpha is kept, as a second channel.
struct Gray {};

/// input * scale + offset, rounded and saturated to `type`, as cv::Mat::convertTo does. NaN becomes 0.
/// Alpha is only brought to the range of `type`.
struct Convert {
  Type type = Type::f32;
  double scale = 1;
  double offset = 0;
  bool abs = false;  ///< Takes the absolute value before rounding.
};

/// The middle sample of each square window, as cv::medianBlur gives it, for every type at every size.
/// In f32, -0 is below +0, and NaN is above infinity.
struct Median {
  int size = 3;  ///< Odd.
  Border border = {Border::replicate};
};

/// Of a window's n samples, ordered as for Median, number floor(n * percent / 100) from 0, or else the last.
struct Percentile {
  double percent = 50;
  int size = 3;  ///< Odd.
  Border border = {Border::replicate};
};

/// The shapes of cv::getStructuringElement.
enum class Element : std::uint8_t { rect, ellipse, cross };

enum class Morph : std::uint8_t { erode, dilate, open, close, tophat, blackhat, outline };

/// As cv::morphologyEx: the shape's cell at size / 2 lies on the output pixel, and it is never mirrored.
/// Differences saturate. With alpha, hidden pixels are left out and alpha is kept.
template <Morph kKind>
struct Morphology {
  Size size = {3, 3};
  /// A Kernel of that size is a mask of its weights that are not 0.
  std::variant<Element, Kernel> shape = Element::rect;
  int iterations = 1;  ///< Of each erosion and each dilation.
  Border border = {Border::ignore};
};

using Erode = Morphology<Morph::erode>;        ///< The least sample under the shape.
using Dilate = Morphology<Morph::dilate>;      ///< The greatest.
using Open = Morphology<Morph::open>;          ///< Erode, then Dilate.
using Close = Morphology<Morph::close>;        ///< Dilate, then Erode.
using TopHat = Morphology<Morph::tophat>;      ///< The input minus Open.
using BlackHat = Morphology<Morph::blackhat>;  ///< Close minus the input.
using Outline = Morphology<Morph::outline>;    ///< Dilate minus Erode.

// The steps that move pixels. A position counts pixels from the centre of the top left one.

/// `cubic` reads 4x4 pixels and `lanczos` 8x8, with OpenCV's weights. `area` is only for Resize.
enum class Interpolation : std::uint8_t { nearest, linear, cubic, lanczos, area };

/// As cv::resize.
struct Resize {
  Size size = {};        ///< A side of 0 keeps the proportions.
  double percent = 100;  ///< Of both sides, if `size` is empty.
  /// Unless given, `area` along an axis that shrinks, so that nothing aliases, and `linear` along one that
  /// grows.
  std::optional<Interpolation> method = {};
  Border border = {Border::replicate};
};

/// Blurs with 1 4 6 4 1 and keeps every second pixel, as cv::pyrDown does. An odd side is rounded up.
struct PyrDown {
  Border border = {};
};

/// Doubles both sides smoothly, as cv::pyrUp does.
struct PyrUp {
  Border border = {};
};

/// Turns the image about its centre, which lands on the output's.
struct Rotate {
  double degrees = 0;
  Interpolation method = Interpolation::linear;
  std::optional<Size> size = {};  ///< Of the output; the input's unless given.
  bool expand = false;            ///< Instead, the output holds all of the turned image.
  /// Lets a GPU's texture unit do a `linear` interpolation, coarsely. Its bytes are then not the CPU's.
  bool hardware = false;
  Border border = {Border::constant};  ///< With alpha, a constant of 0 is transparent.
};

/// As cv::warpAffine. The other members are as Rotate's.
struct Affine {
  std::array<double, 6> matrix = {1, 0, 0, 0, 1, 0};  ///< From the input to the output, row after row.
  Interpolation method = Interpolation::linear;
  std::optional<Size> size = {};
  bool hardware = false;
  Border border = {Border::constant};
};

/// As cv::warpPerspective. The other members are as Rotate's.
struct Perspective {
  std::array<double, 9> matrix = {1, 0, 0, 0, 1,
                                  0, 0, 0, 1};  ///< From the input to the output, row after row.
  Interpolation method = Interpolation::linear;
  std::optional<Size> size = {};
  bool hardware = false;
  Border border = {Border::constant};
};

/// For each pixel of an output, the position in the input that it shows. NaN lies outside the input.
/// Immutable; copies share their positions.
class PixelMap {
 public:
  PixelMap() = default;
  /// Copies two channels of f32, x and then y. `name` is how the map is printed. Throws InvalidArgument.
  explicit PixelMap(const ConstView& positions, std::string name = {});
  /// The same from one channel each, as cv::initUndistortRectifyMap gives them.
  PixelMap(const ConstView& x, const ConstView& y);

  Size size() const { return size_; }
  const std::string& name() const { return name_; }
  /// x and y of each pixel, row after row; null for an empty map.
  const std::shared_ptr<const std::vector<float>>& positions() const { return positions_; }

 private:
  Size size_;
  std::string name_;
  std::shared_ptr<const std::vector<float>> positions_;
};

/// As cv::remap. A pipeline uploads the map to a GPU when it first runs there, and keeps it.
struct Remap {
  PixelMap map = {};
  Interpolation method = Interpolation::linear;
  /// Of the output; the map's unless given. The map is then a mesh, whose corners lie on the output's.
  std::optional<Size> size = {};
  bool hardware = false;
  Border border = {Border::constant};
};

/// Part of the image. Under `ignore` it must lie inside; any other border pads it.
struct Crop {
  Rect area = {};
  Border border = {Border::ignore};
};

/// Reverses one axis: `x` swaps left and right, and `y` top and bottom.
struct Flip {
  enum Axis : std::uint8_t { x, y };
  Axis axis = x;
};

using Step = std::variant<Gaussian, Box, Correlate, Convolve, Separable, Sobel, Scharr, Laplacian, Gradient,
                          Unsharp, Sharpen, Emboss, DifferenceOfGaussians, LaplacianOfGaussian, Gabor, Motion,
                          Disk, Median, Percentile, Erode, Dilate, Open, Close, TopHat, BlackHat, Outline,
                          Bilateral, Guided, Canny, Threshold, Adaptive, Normalize, Resize, PyrDown, PyrUp,
                          Rotate, Affine, Perspective, Remap, Crop, Flip, Gray, Convert>;

}  // namespace halotile
#pragma GCC visibility pop
