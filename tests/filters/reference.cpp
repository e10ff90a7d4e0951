#include "reference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "edge_reference.hpp"
#include "sampling_reference.hpp"
#include "tests/support/compare.hpp"

namespace halotile::test {
namespace {

using Taps = std::vector<double>;

constexpr double kFloatError = 1e-5;
constexpr int kFixedPointTaps = 65;

double total(const Taps& taps) { return std::accumulate(taps.begin(), taps.end(), 0.0); }

double gain_of(const Taps& taps) {
  return std::accumulate(taps.begin(), taps.end(), 0.0,
                         [](double sum, double tap) { return sum + std::abs(tap); });
}

bool is_whole(double value) { return value == std::floor(value); }
double radians(double degrees) { return degrees * std::numbers::pi / 180; }

Taps divided(Taps taps, double divisor) {
  for (double& tap : taps) tap /= divisor;
  return taps;
}

double saturated(double value, Type type) {
  if (type == Type::f32) return value;
  return type == Type::s16 ? std::clamp(value, -32768.0, 32767.0)
                           : std::clamp(value, 0.0, type == Type::u8 ? 255.0 : 65535.0);
}

std::vector<int> folded_line(int length, int taps, int anchor, Border::Mode mode) {
  std::vector<int> sources(length + taps - 1);
  for (int i = 0; i < std::ssize(sources); ++i) sources[i] = folded(i - anchor, length, mode);
  return sources;
}

Samples correlated(const Shape& shape, const Samples& in, const Kernel& kernel, Point anchor,
                   const Border& border) {
  const std::vector<int> columns = folded_line(shape.width, kernel.size.width, anchor.x, border.mode);
  const std::vector<int> rows = folded_line(shape.height, kernel.size.height, anchor.y, border.mode);
  const std::size_t channels = shape.channels;
  const std::size_t line = channels * shape.width;
  Samples padded;
  for (const int y : rows) {
    for (const int x : columns) {
      for (std::size_t c = 0; c < channels; ++c) {
        padded.push_back(x < 0 || y < 0 ? border.value : in[y * line + x * channels + c]);
      }
    }
  }
  Samples out(in.size());
  for (int y = 0; y < shape.height; ++y) {
    const double* weight = kernel.weights.data();
    for (int j = 0; j < kernel.size.height; ++j) {
      for (int i = 0; i < kernel.size.width; ++i, ++weight) {
        const double* source = &padded[((y + j) * columns.size() + i) * channels];
        for (std::size_t s = 0; s < line; ++s) out[y * line + s] += *weight * source[s];
      }
    }
  }
  return out;
}

/// OpenCV's float64 Gaussian taps.
Taps gaussian_taps(double sigma, int count) {
  if (sigma <= 0) {
    if (count == 3) return divided({1, 2, 1}, 4);
    if (count == 5) return divided({1, 4, 6, 4, 1}, 16);
    if (count == 7) return divided({2, 7, 14, 18, 14, 7, 2}, 64);
    if (count == 9) return divided({4, 13, 30, 51, 60, 51, 30, 13, 4}, 256);
    sigma = 0.15 * count + 0.35;
  }
  Taps taps;
  for (int x = -count / 2; x <= count / 2; ++x) taps.push_back(std::exp(-x * x / (2 * sigma * sigma)));
  return divided(taps, total(taps));
}

int tap_count(double sigma, Type type) {
  return static_cast<int>(std::lrint((type == Type::u8 ? 6 : 8) * sigma + 1)) | 1;
}

Taps float_gaussian_taps(double sigma) { return gaussian_taps(sigma, tap_count(sigma, Type::f32)); }

/// Multiples of 1 / `one`; each rounding error is passed on towards the centre.
Taps in_fixed_point(Taps taps, double one) {
  const std::size_t centre = taps.size() / 2;
  double error = 0;
  taps[centre] = one;
  for (std::size_t i = 0; i < centre; ++i) {
    const double wanted = taps[i] * one + error;
    taps[i] = taps[taps.size() - 1 - i] = std::nearbyint(wanted);
    error = wanted - taps[i];
    taps[centre] -= 2 * taps[i];
  }
  return divided(taps, one);
}

Taps sobel_taps(int order, int size) {
  const int count = size == 1 && order > 0 ? 3 : size;
  Taps taps{1};
  for (int round = 1; round < count; ++round) {
    const double sign = round <= order ? -1 : 1;
    taps.push_back(0);
    for (int i = round; i >= 0; --i) taps[i] = sign * taps[i] + (i > 0 ? taps[i - 1] : 0);
  }
  return taps;
}

/// `weight(x, y)` at every offset within `reach` of the centre.
template <class Weight>
Kernel sampled(Size reach, Weight weight) {
  Kernel kernel;
  kernel.size = {2 * reach.width + 1, 2 * reach.height + 1};
  for (int y = -reach.height; y <= reach.height; ++y) {
    for (int x = -reach.width; x <= reach.width; ++x) kernel.weights.push_back(weight(x, y));
  }
  return kernel;
}

Kernel product(const Taps& row, const Taps& column) {
  const Size reach{static_cast<int>(row.size() / 2), static_cast<int>(column.size() / 2)};
  return sampled(reach, [&](int x, int y) { return row[x + reach.width] * column[y + reach.height]; });
}

/// Results before rounding.
struct Sums {
  Samples values;
  double scale = 0;    ///< sum|weights| x max|input|
  bool whole = false;  ///< Samples and weights are integers.
};

Sums plus(Sums first, const Sums& second, double sign = 1) {
  for (std::size_t i = 0; i < first.values.size(); ++i) first.values[i] += sign * second.values[i];
  return {std::move(first.values), first.scale + second.scale, first.whole && second.whole};
}

class Reference {
 public:
  explicit Reference(const ConstView& input)
      : shape_(input.shape), order_(input.order), in_(samples_of(input)) {}
  Reference(const Shape& shape, Samples samples)
      : shape_(shape), order_(ChannelOrder::rgb), in_(std::move(samples)) {}

  Sums separable(const Taps& row, const Taps& column, const Border& border,
                 std::optional<Point> anchor = {}) const {
    const Size size{static_cast<int>(row.size()), static_cast<int>(column.size())};
    const Point at = anchor.value_or(Point{size.width / 2, size.height / 2});
    const double outside = stored(border.value, shape_.type);
    const Samples across = correlated(shape_, in_, {{size.width, 1}, row}, {at.x, 0}, {border.mode, outside});
    return {correlated(shape_, across, {{1, size.height}, column}, {0, at.y},
                       {border.mode, outside * total(row)}),
            gain_of(row) * gain_of(column) * magnitude(border), whole(row) && whole(column)};
  }

  Expected operator()(const Gaussian& step) const {
    const double sigma_y = step.sigma_y > 0 ? step.sigma_y : step.sigma;
    const Size size = step.size.width > 0
                          ? step.size
                          : Size{tap_count(step.sigma, shape_.type), tap_count(sigma_y, shape_.type)};
    const Taps row = gaussian_taps(step.sigma, size.width);
    const Taps column = gaussian_taps(sigma_y, size.height);
    if (!is_unsigned() || std::max(size.width, size.height) > kFixedPointTaps) {
      return rounded(separable(row, column, step.border), shape_.type);
    }
    const double one = shape_.type == Type::u8 ? 256 : 65536;
    const Sums sums = separable(in_fixed_point(row, one), in_fixed_point(column, one), step.border);
    Samples blurred = sums.values;
    for (double& value : blurred) value = std::floor(value + 0.5);
    return {shape_, blurred, blurred, sums.values, sums.scale};
  }

  Expected operator()(const Box& step) const {
    Sums sums = separable(Taps(step.size.width, 1), Taps(step.size.height, 1), step.border);
    const double area = static_cast<double>(step.size.width) * step.size.height;
    return rounded({divided(sums.values, area), sums.scale / area, sums.whole}, shape_.type);
  }

  Expected operator()(const Correlate& step) const {
    Kernel kernel = step.kernel;
    if (step.normalize) kernel.weights = divided(kernel.weights, total(kernel.weights));
    return rounded(grid(kernel, step.border, step.anchor), step.type.value_or(shape_.type), step.delta);
  }

  Expected operator()(const Convolve& step) const {
    const auto [width, height] = step.kernel.size;
    const Point anchor = step.anchor.value_or(Point{width / 2, height / 2});
    const Kernel turned{step.kernel.size, {step.kernel.weights.rbegin(), step.kernel.weights.rend()}};
    return (*this)(Correlate{turned, step.normalize, step.delta,
                             Point{width - 1 - anchor.x, height - 1 - anchor.y}, step.type, step.border});
  }

  Expected operator()(const Separable& step) const {
    const auto scaled = [&](const Taps& taps) { return divided(taps, step.normalize ? total(taps) : 1); };
    return rounded(separable(scaled(step.row), scaled(step.column), step.border, step.anchor),
                   step.type.value_or(shape_.type), step.delta);
  }

  Expected operator()(const Sobel& step) const {
    const Derivative which = step.derivative;
    const int across = which == Derivative::xx                             ? 2
                       : which == Derivative::x || which == Derivative::xy ? 1
                                                                           : 0;
    const int down = which == Derivative::yy ? 2 : which == Derivative::y || which == Derivative::xy ? 1 : 0;
    Taps row = sobel_taps(across, step.size);
    for (double& tap : row) tap *= step.scale;
    return derivative(product(row, sobel_taps(down, step.size)), step.border);
  }

  Expected operator()(const Scharr& step) const {
    const Taps slope{-1, 0, 1};
    const Taps smooth{3, 10, 3};
    return derivative(step.derivative == Derivative::x ? product(slope, smooth) : product(smooth, slope),
                      step.border);
  }

  Expected operator()(const Laplacian& step) const {
    if (step.size == 1) return derivative({{0, 1, 0}, {1, -4, 1}, {0, 1, 0}}, step.border);
    const Taps curve = sobel_taps(2, step.size);
    const Taps smooth = sobel_taps(0, step.size);
    const int reach = step.size / 2;
    const auto weight = [&](int x, int y) {
      return curve[x + reach] * smooth[y + reach] + smooth[x + reach] * curve[y + reach];
    };
    return derivative(sampled({reach, reach}, weight), step.border);
  }

  Expected operator()(const Gradient& step) const {
    const Taps smooth = step.method == Gradient::sobel ? Taps{1, 2, 1} : Taps{3, 10, 3};
    Sums across = separable({-1, 0, 1}, smooth, step.border);
    const Samples down = separable(smooth, {-1, 0, 1}, step.border).values;
    for (std::size_t i = 0; i < down.size(); ++i) across.values[i] = std::hypot(across.values[i], down[i]);
    return rounded({across.values, across.scale}, Type::f32);
  }

  /// The blur is an image of the input's type, and the result falls as it rises.
  Expected operator()(const Unsharp& step) const {
    const Expected blurred = (*this)(Gaussian{.sigma = step.sigma, .border = step.border});
    const auto mixed = [&](Samples values) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        const double detail = in_[i] - values[i];
        values[i] = in_[i] + (std::abs(detail) < step.threshold ? 0 : step.amount * detail);
      }
      return rounded({values, (1 + step.amount) * magnitude(step.border)}, shape_.type);
    };
    return {shape_, mixed(blurred.highest).lowest, mixed(blurred.lowest).highest};
  }

  Expected operator()(const Sharpen& step) const {
    return rounded(grid({{0, -1, 0}, {-1, 5, -1}, {0, -1, 0}}, step.border), shape_.type);
  }

  Expected operator()(const Emboss& step) const {
    return rounded(grid({{-2, -1, 0}, {-1, 1, 1}, {0, 1, 2}}, step.border), shape_.type);
  }

  Expected operator()(const DifferenceOfGaussians& step) const {
    const Taps first = float_gaussian_taps(step.sigma);
    const Taps second = float_gaussian_taps(step.sigma2);
    return rounded(plus(separable(first, first, step.border), separable(second, second, step.border), -1),
                   Type::f32);
  }

  Expected operator()(const LaplacianOfGaussian& step) const {
    const Taps smooth = float_gaussian_taps(step.sigma);
    const int reach = static_cast<int>(smooth.size() / 2);
    double variance = 0;
    for (int x = -reach; x <= reach; ++x) variance += smooth[x + reach] * x * x;
    Taps curve = smooth;
    for (int x = -reach; x <= reach; ++x) curve[x + reach] *= (x * x - variance) / std::pow(step.sigma, 4);
    return rounded(plus(separable(curve, smooth, step.border), separable(smooth, curve, step.border)),
                   Type::f32);
  }

  Expected operator()(const Gabor& step) const {
    const double cosine = std::cos(radians(-step.angle));
    const double sine = std::sin(radians(-step.angle));
    const double sigma_along = step.sigma / step.aspect;
    const auto reach = [&](double first, double second) {
      return static_cast<int>(
          std::lrint(std::max(std::abs(3 * step.sigma * first), std::abs(3 * sigma_along * second))));
    };
    // cv::getGaborKernel stores its function turned by 180 degrees.
    const auto weight = [&](int x, int y) {
      const double across = -x * cosine - y * sine;
      const double along = x * sine - y * cosine;
      return std::exp(-(std::pow(across / step.sigma, 2) + std::pow(along / sigma_along, 2)) / 2) *
             std::cos(2 * std::numbers::pi * across / step.wavelength + radians(step.phase));
    };
    return rounded(grid(sampled({reach(cosine, sine), reach(sine, cosine)}, weight), step.border), Type::f32);
  }

  Expected operator()(const Motion& step) const {
    const double cosine = std::cos(radians(step.angle));
    const double sine = std::sin(radians(step.angle));
    const auto weight = [&](int x, int y) {
      const double along = x * cosine - y * sine;  // y runs downwards.
      const double across = x * sine + y * cosine;
      return std::clamp((step.length + 1) / 2 - std::abs(along), 0.0, 1.0) *
             std::max(1 - std::abs(across), 0.0);
    };
    const auto reach = [&](double share) { return static_cast<int>(std::abs(share) * step.length / 2) + 2; };
    return mean(sampled({reach(cosine), reach(sine)}, weight), step.border);
  }

  Expected operator()(const Disk& step) const {
    const int reach = static_cast<int>(step.radius) + 1;
    const auto weight = [&](int x, int y) {
      return std::clamp(step.radius + 0.5 - std::hypot(x, y), 0.0, 1.0);
    };
    return mean(sampled({reach, reach}, weight), step.border);
  }

  Expected operator()(const Median& step) const { return (*this)(Percentile{50, step.size, step.border}); }

  Expected operator()(const Percentile& step) const {
    const Samples result = ranked(step, shape_, in_);
    return {shape_, result, result};
  }

  template <Morph kKind>
  Expected operator()(const Morphology<kKind>& step) const {
    const Samples result = morphed(kKind, {step.size, step.shape, step.iterations, step.border}, shape_, in_);
    return {shape_, result, result};
  }

  Expected operator()(const EdgeStep auto& step) const {
    const Bounds bounds = bounds_of(
        step, {shape_, shape_.type, in_, Samples(in_.size(), 1), stored(border_value(step), shape_.type)});
    const int channels = static_cast<int>(bounds.low.size()) / (shape_.width * shape_.height);
    const auto widened = [&](const Samples& values) { return rounded({values, bounds.scale}, bounds.type); };
    const Shape shape{shape_.width, shape_.height, channels, bounds.type};
    if (bounds.scale == 0) return {shape, bounds.low, bounds.high};
    return {shape, widened(bounds.low).lowest, widened(bounds.high).highest};
  }

  Expected operator()(const MovingStep auto& step) const {
    const Moved moved = moved_by(step, shape_, in_, stored(border_value_of(step), shape_.type));
    const double peak = std::max(magnitude({}), std::ranges::max(moved.magnitudes));
    return Reference(moved.shape, {}).rounded({moved.values, peak, moved.copies}, shape_.type);
  }

  Expected operator()(const Gray& /*step*/) const {
    const bool colour = shape_.channels >= 3;
    Samples gray;
    for (std::size_t i = 0; i < in_.size(); i += shape_.channels) {
      gray.push_back(colour ? luma(in_[i], in_[i + 1], in_[i + 2]) : in_[i]);
    }
    Expected expected = colour && !has_fixed_luma() ? rounded({gray, magnitude({})}, shape_.type)
                                                    : Expected{shape_, gray, gray};
    expected.shape.channels = 1;
    return expected;
  }

  Expected operator()(const Convert& step) const {
    Samples values = in_;
    for (double& value : values) {
      value = value * step.scale + step.offset;
      if (step.abs) value = std::abs(value);
    }
    const bool exact = (step.scale == 1 && step.offset == 0) || whole({step.scale, step.offset});
    return rounded({values, std::abs(step.scale) * magnitude({}) + std::abs(step.offset), exact}, step.type);
  }

 private:
  bool is_unsigned() const { return shape_.type == Type::u8 || shape_.type == Type::u16; }
  bool whole(const Taps& weights) const {
    return shape_.type != Type::f32 && std::ranges::all_of(weights, is_whole);
  }

  double magnitude(const Border& border) const {
    double largest = border.mode == Border::constant ? std::abs(stored(border.value, shape_.type)) : 0;
    for (const double sample : in_) largest = std::max(largest, std::abs(sample));
    return largest;
  }

  bool has_fixed_luma() const { return shape_.type == Type::u8 || shape_.type == Type::u16; }

  double luma(double red, double green, double blue) const {
    if (order_ == ChannelOrder::bgr) std::swap(red, blue);
    return has_fixed_luma() ? std::floor((9798 * red + 19235 * green + 3735 * blue + 16384) / 32768)
                            : 0.299 * red + 0.587 * green + 0.114 * blue;
  }

  Sums grid(const Kernel& kernel, const Border& border, std::optional<Point> anchor = {}) const {
    const Point at = anchor.value_or(Point{kernel.size.width / 2, kernel.size.height / 2});
    return {correlated(shape_, in_, kernel, at, {border.mode, stored(border.value, shape_.type)}),
            gain_of(kernel.weights) * magnitude(border), whole(kernel.weights)};
  }

  Expected mean(const Kernel& kernel, const Border& border) const {
    return (*this)(Correlate{.kernel = kernel, .normalize = true, .border = border});
  }

  /// Half of a derivative's weight is positive, so the extremes are white under one half and black elsewhere.
  Expected derivative(const Kernel& kernel, const Border& border) const {
    const bool fits = shape_.type == Type::u8 && 255 * gain_of(kernel.weights) / 2 <= 32767;
    return rounded(grid(kernel, border), fits ? Type::s16 : Type::f32);
  }

  Expected rounded(Sums sums, Type type, double delta = 0) const {
    const bool exact =
        sums.whole && is_whole(delta) && sums.scale + std::abs(delta) < (type == Type::f32 ? 0x1p24 : 0x1p53);
    const double slack = kFloatError * (sums.scale + std::abs(delta));
    Expected expected{{shape_.width, shape_.height, shape_.channels, type},
                      sums.values,
                      std::move(sums.values),
                      {},
                      sums.scale};
    for (std::size_t i = 0; i < expected.lowest.size(); ++i) {
      const double value = expected.unrounded.emplace_back(expected.lowest[i] + delta);
      if (exact) {
        expected.lowest[i] = expected.highest[i] = stored(value, type);
      } else {
        expected.lowest[i] = type == Type::f32 ? value - slack : saturated(std::ceil(value - 1), type);
        expected.highest[i] = type == Type::f32 ? value + slack : saturated(std::floor(value + 1), type);
      }
    }
    return expected;
  }

  Shape shape_;
  ChannelOrder order_;
  Samples in_;
};

}  // namespace

double stored(double value, Type type) {
  return type == Type::f32 ? static_cast<float>(value) : saturated(std::nearbyint(value), type);
}

int folded(int at, int length, Border::Mode mode) {
  while (at < 0 || at >= length) {
    if (mode == Border::constant || mode == Border::ignore) return -1;
    if (mode == Border::replicate || length == 1) return std::clamp(at, 0, length - 1);
    if (mode == Border::wrap) at += at < 0 ? length : -length;
    if (mode == Border::reflect) at = at < 0 ? -1 - at : 2 * length - 1 - at;
    if (mode == Border::reflect101) at = at < 0 ? -at : 2 * length - 2 - at;
  }
  return at;
}

Expected reference(const Step& step, const ConstView& input) { return std::visit(Reference(input), step); }

Expected reference(const Step& step, const Shape& shape, Samples samples) {
  return std::visit(Reference(shape, std::move(samples)), step);
}

testing::AssertionResult meets(const ConstView& actual, const Expected& expected) {
  if (actual.shape != expected.shape) {
    return testing::AssertionFailure()
           << "the result is " << to_string(actual.shape) << ", not " << to_string(expected.shape);
  }
  Samples nearest_allowed = samples_of(actual);
  for (std::size_t i = 0; i < nearest_allowed.size(); ++i) {
    nearest_allowed[i] = std::fmin(std::fmax(nearest_allowed[i], expected.lowest[i]), expected.highest[i]);
  }
  return within(actual, nearest_allowed, 0);
}

Samples ideal_gaussian(const ConstView& input, double sigma, int taps) {
  return Reference(input).separable(gaussian_taps(sigma, taps), gaussian_taps(sigma, taps), {}).values;
}

}  // namespace halotile::test
