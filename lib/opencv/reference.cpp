// Each step as an OpenCV user would write it. Sizes and weights are worked out here from the steps'
// documentation, apart from the library's own, so that a fault in either shows as a difference.
#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "edges.hpp"
#include "halotile/opencv.hpp"
#include "sampling.hpp"

namespace halotile::opencv {
namespace {

double radians(double degrees) { return degrees * CV_PI / 180; }

cv::Size to_cv(Size size) { return {size.width, size.height}; }

cv::Mat as_float(const cv::Mat& in) {
  if (in.depth() == CV_32F) return in;
  cv::Mat floats;
  in.convertTo(floats, CV_32F);
  return floats;
}

// Empty where OpenCV's filters cannot be told the border: most reject wrap, and none takes a value.
std::optional<int> native_border(const Border& border) {
  if (border.mode == Border::reflect101) return cv::BORDER_REFLECT_101;
  if (border.mode == Border::reflect) return cv::BORDER_REFLECT;
  if (border.mode == Border::replicate) return cv::BORDER_REPLICATE;
  if (border.mode == Border::constant && border.value == 0) return cv::BORDER_CONSTANT;
  return std::nullopt;
}

// The taps that cv::GaussianBlur takes on a float image, which no other depth exceeds.
int gaussian_taps(double sigma) { return cvRound(8 * sigma + 1) | 1; }

cv::Size gaussian_reach(double sigma) { return {gaussian_taps(sigma) / 2, gaussian_taps(sigma) / 2}; }

// The weights that `weight(x, y)` gives within `reach` of the centre, trimmed and divided by their sum.
template <class Weight>
cv::Mat mean_kernel(double reach, Weight weight) {
  const int half = cvCeil(reach);
  cv::Mat_<double> kernel(2 * half + 1, 2 * half + 1);
  cv::Size used;
  for (int y = -half; y <= half; ++y) {
    for (int x = -half; x <= half; ++x) {
      kernel(y + half, x + half) = weight(x, y);
      if (weight(x, y) > 1e-12) used = {std::max(used.width, x), std::max(used.height, y)};
    }
  }
  const cv::Rect trimmed(half - used.width, half - used.height, 2 * used.width + 1, 2 * used.height + 1);
  return kernel(trimmed) / cv::sum(kernel)[0];
}

cv::Mat weights_of(const std::vector<double>& values, int rows, bool normalize) {
  const cv::Mat weights = cv::Mat(values, true).reshape(1, rows);
  return normalize ? cv::Mat(weights / cv::sum(weights)[0]) : weights;
}

cv::Point anchor_of(const std::optional<Point>& anchor, cv::Size size) {
  return anchor ? cv::Point(anchor->x, anchor->y) : cv::Point(size.width / 2, size.height / 2);
}

cv::Point orders_of(Derivative derivative) {
  if (derivative == Derivative::x) return {1, 0};
  if (derivative == Derivative::y) return {0, 1};
  if (derivative == Derivative::xx) return {2, 0};
  if (derivative == Derivative::yy) return {0, 2};
  return {1, 1};
}

cv::Mat sobel_kernel(cv::Point orders, int size) {
  cv::Mat across;
  cv::Mat down;
  cv::getDerivKernels(across, down, orders.x, orders.y, size, false, CV_64F);
  return down * across.t();
}

cv::Mat element_of(const std::variant<Element, Kernel>& shape, Size size) {
  if (const auto* mask = std::get_if<Kernel>(&shape))
    return weights_of(mask->weights, size.height, false) != 0;
  constexpr std::array kShapes{cv::MORPH_RECT, cv::MORPH_ELLIPSE, cv::MORPH_CROSS};
  return cv::getStructuringElement(kShapes.at(static_cast<std::size_t>(std::get<Element>(shape))),
                                   to_cv(size));
}

/// What OpenCV has no filter for, one window at a time. `in` has the border around it.
void select_rank(const cv::Mat& in, cv::Mat& out, int size, int rank) {
  cv::Mat_<float> result(in.rows - size + 1, in.cols - size + 1);
  const cv::Mat_<float> samples = as_float(in);
  cv::parallel_for_({0, result.rows}, [&](const cv::Range& rows) {
    std::vector<float> window;
    for (int y = rows.start; y < rows.end; ++y) {
      for (int x = 0; x < result.cols; ++x) {
        window.clear();
        for (int row = y; row < y + size; ++row)
          window.insert(window.end(), samples[row] + x, samples[row] + x + size);
        const auto nans =
            std::partition(window.begin(), window.end(), [](float sample) { return !std::isnan(sample); });
        if (rank < nans - window.begin()) std::nth_element(window.begin(), window.begin() + rank, nans);
        result(y, x) = window[rank];
      }
    }
  });
  result.convertTo(out, in.depth());
}

class Calls {
 public:
  // A fresh header hides the parent of a region, whose pixels OpenCV would read in place of the border,
  // and for which its Gaussian would leave fixed point.
  Calls(const cv::Mat& in, cv::Mat& out, ChannelOrder order)
      : in_(in.size(), in.type(), in.data, in.step), out_(out), order_(order) {}

  void operator()(const Gaussian& step) const {
    const cv::Size reach = gaussian_reach(std::max(step.sigma, step.sigma_y)) + to_cv(step.size) / 2;
    bordered(step.border, reach, [&](const cv::Mat& in, cv::Mat& out, int border) {
      cv::GaussianBlur(in, out, to_cv(step.size), step.sigma, step.sigma_y, border);
    });
  }

  void operator()(const Box& step) const {
    bordered(step.border, to_cv(step.size) / 2, [&](const cv::Mat& in, cv::Mat& out, int border) {
      cv::blur(in, out, to_cv(step.size), {-1, -1}, border);
    });
  }

  void operator()(const Correlate& step) const {
    const cv::Mat kernel = weights_of(step.kernel.weights, step.kernel.size.height, step.normalize);
    correlate(kernel, step.border, step.type, anchor_of(step.anchor, kernel.size()), step.delta);
  }

  void operator()(const Convolve& step) const {
    cv::Mat turned;
    cv::flip(weights_of(step.kernel.weights, step.kernel.size.height, step.normalize), turned, -1);
    const cv::Point last(turned.cols - 1, turned.rows - 1);
    correlate(turned, step.border, step.type, last - anchor_of(step.anchor, turned.size()), step.delta);
  }

  void operator()(const Separable& step) const {
    const cv::Mat row = weights_of(step.row, 1, step.normalize);
    const cv::Mat column = weights_of(step.column, 1, step.normalize);
    const cv::Size size(row.cols, column.cols);
    typed(step.type, step.border, size, [&](const cv::Mat& in, cv::Mat& out, int depth, int border) {
      cv::sepFilter2D(in, out, depth, row, column, anchor_of(step.anchor, size), step.delta, border);
    });
  }

  void operator()(const Sobel& step) const {
    const cv::Point orders = orders_of(step.derivative);
    const cv::Mat kernel = sobel_kernel(orders, step.size) * step.scale;
    bordered(step.border, kernel.size() / 2, [&](const cv::Mat& in, cv::Mat& out, int border) {
      cv::Sobel(in, out, derivative_depth(kernel), orders.x, orders.y, step.size, step.scale, 0, border);
    });
  }

  void operator()(const Scharr& step) const {
    const cv::Point orders = orders_of(step.derivative);
    const int depth = derivative_depth(sobel_kernel(orders, cv::FILTER_SCHARR));
    bordered(step.border, {1, 1}, [&](const cv::Mat& in, cv::Mat& out, int border) {
      cv::Scharr(in, out, depth, orders.x, orders.y, 1, 0, border);
    });
  }

  void operator()(const Laplacian& step) const {
    // Size 1 has half the weight of size 3, and both fit.
    const cv::Mat xx = sobel_kernel({2, 0}, std::max(step.size, 3));
    bordered(step.border, xx.size() / 2, [&](const cv::Mat& in, cv::Mat& out, int border) {
      cv::Laplacian(in, out, derivative_depth(xx + xx.t()), step.size, 1, 0, border);
    });
  }

  void operator()(const Gradient& step) const {
    const int size = step.method == Gradient::scharr ? cv::FILTER_SCHARR : 3;
    bordered(step.border, {1, 1}, [&](const cv::Mat& in, cv::Mat& out, int border) {
      cv::Mat dy;
      cv::Sobel(in, out, CV_32F, 1, 0, size, 1, 0, border);
      cv::Sobel(in, dy, CV_32F, 0, 1, size, 1, 0, border);
      cv::magnitude(out, dy, out);
    });
  }

  void operator()(const Unsharp& step) const {
    (*this)(Gaussian{.sigma = step.sigma, .border = step.border});
    cv::Mat unchanged;
    if (step.threshold > 0) unchanged = cv::abs(as_float(in_) - as_float(out_)) < step.threshold;
    cv::addWeighted(in_, 1 + step.amount, out_, -step.amount, 0, out_);
    if (!unchanged.empty()) in_.copyTo(out_, unchanged);
  }

  void operator()(const Sharpen& step) const {
    correlate(cv::Mat(cv::Matx33d(0, -1, 0, -1, 5, -1, 0, -1, 0)), step.border);
  }

  void operator()(const Emboss& step) const {
    correlate(cv::Mat(cv::Matx33d(-2, -1, 0, -1, 1, 1, 0, 1, 2)), step.border);
  }

  void operator()(const DifferenceOfGaussians& step) const {
    const cv::Size reach = gaussian_reach(std::max(step.sigma, step.sigma2));
    bordered(step.border, reach, [&](const cv::Mat& in, cv::Mat& out, int border) {
      const cv::Mat floats = as_float(in);
      cv::Mat second;
      cv::GaussianBlur(floats, out, {}, step.sigma, 0, border);
      cv::GaussianBlur(floats, second, {}, step.sigma2, 0, border);
      out -= second;
    });
  }

  void operator()(const LaplacianOfGaussian& step) const {
    const int taps = gaussian_taps(step.sigma);
    const cv::Mat smooth = cv::getGaussianKernel(taps, step.sigma, CV_64F);
    cv::Mat_<double> squares(taps, 1);
    for (int i = 0, x = -taps / 2; i < taps; ++i, ++x) squares(i) = x * x;
    const cv::Mat curve = smooth.mul(squares - smooth.dot(squares)) / std::pow(step.sigma, 4);
    bordered(step.border, gaussian_reach(step.sigma), [&](const cv::Mat& in, cv::Mat& out, int border) {
      cv::Mat yy;
      cv::sepFilter2D(in, out, CV_32F, curve, smooth, {-1, -1}, 0, border);
      cv::sepFilter2D(in, yy, CV_32F, smooth, curve, {-1, -1}, 0, border);
      out += yy;
    });
  }

  void operator()(const Gabor& step) const {
    correlate(cv::getGaborKernel({}, step.sigma, -radians(step.angle), step.wavelength, step.aspect,
                                 radians(step.phase)),
              step.border, Type::f32);
  }

  void operator()(const Motion& step) const {
    const cv::Point2d along(std::cos(radians(step.angle)), -std::sin(radians(step.angle)));
    const double end = (step.length + 1) / 2;
    const auto weight = [&](double x, double y) {
      return std::clamp(end - std::abs(along.dot({x, y})), 0.0, 1.0) *
             std::max(1 - std::abs(along.cross({x, y})), 0.0);
    };
    correlate(mean_kernel(end + 1, weight), step.border);
  }

  void operator()(const Disk& step) const {
    const double edge = step.radius + 0.5;
    const auto weight = [&](double x, double y) { return std::clamp(edge - std::hypot(x, y), 0.0, 1.0); };
    correlate(mean_kernel(edge, weight), step.border);
  }

  void operator()(const Median& step) const { (*this)(Percentile{50, step.size, step.border}); }

  void operator()(const Percentile& step) const {
    const bool native = has_filter(step, in_.depth());
    if (native && step.border.mode == Border::replicate && in_.channels() != 2)
      return cv::medianBlur(in_, out_, step.size);
    const int reach = step.size / 2;
    const int area = step.size * step.size;
    const int other_border = step.border.mode == Border::wrap ? cv::BORDER_WRAP : cv::BORDER_CONSTANT;
    cv::Mat padded;
    cv::copyMakeBorder(in_, padded, reach, reach, reach, reach,
                       native_border(step.border).value_or(other_border), constant_of(step.border));
    std::vector<cv::Mat> planes;
    cv::split(padded, planes);
    for (cv::Mat& plane : planes) {
      cv::Mat filtered;
      if (native) {
        cv::medianBlur(plane, filtered, step.size);
      } else {
        select_rank(plane, filtered, step.size, std::min(cvFloor(area * step.percent / 100), area - 1));
      }
      plane = native ? filtered(cv::Rect({reach, reach}, in_.size())) : filtered;
    }
    cv::merge(planes, out_);
  }

  template <Morph kKind>
  void operator()(const Morphology<kKind>& step) const {
    constexpr std::array kOperations{cv::MORPH_ERODE,  cv::MORPH_DILATE,   cv::MORPH_OPEN,    cv::MORPH_CLOSE,
                                     cv::MORPH_TOPHAT, cv::MORPH_BLACKHAT, cv::MORPH_GRADIENT};
    morphology(kOperations.at(static_cast<std::size_t>(kKind)), element_of(step.shape, step.size),
               step.iterations, step.border);
  }

  template <class Filter>
  auto operator()(const Filter& step) const -> decltype(call(step, cv::Mat(), std::declval<cv::Mat&>())) {
    call(step, in_, out_);
  }

  void operator()(const Gray& /*step*/) const {
    const int code = order_ == ChannelOrder::bgr ? cv::COLOR_BGR2GRAY : cv::COLOR_RGB2GRAY;
    if (in_.channels() < 3) {
      cv::extractChannel(in_, out_, 0);
    } else if (in_.depth() == CV_16S) {  // Which cvtColor rejects.
      cv::Mat gray;
      cv::cvtColor(as_float(in_), gray, code);
      gray.convertTo(out_, CV_16S);
    } else {
      cv::cvtColor(in_, out_, code);
    }
  }

  void operator()(const Convert& step) const {
    if (!step.abs) return in_.convertTo(out_, depth_of(step.type), step.scale, step.offset);
    if (step.type == Type::u8) return cv::convertScaleAbs(in_, out_, step.scale, step.offset);
    cv::Mat scaled;
    in_.convertTo(scaled, CV_32F, step.scale, step.offset);
    cv::Mat(cv::abs(scaled)).convertTo(out_, depth_of(step.type));
  }

 private:
  cv::Scalar constant_of(const Border& border) const {
    if (border.mode == Border::ignore) return cv::morphologyDefaultBorderValue();
    return cv::Scalar::all(
        in_.depth() == CV_32F ? border.value : std::clamp(border.value, -1e9, 1e9));  // cvRound overflows.
  }

  // Calls filter(in, out, border), on a copy padded by `reach` where OpenCV lacks the border.
  template <class Filter>
  void bordered(const Border& border, cv::Size reach, Filter filter) const {
    if (const auto native = native_border(border)) return filter(in_, out_, *native);
    cv::Mat padded;
    cv::Mat filtered;
    cv::copyMakeBorder(in_, padded, reach.height, reach.height, reach.width, reach.width,
                       border.mode == Border::wrap ? cv::BORDER_WRAP : cv::BORDER_CONSTANT,
                       constant_of(border));
    filter(padded, filtered, cv::BORDER_REPLICATE);
    filtered(cv::Rect(reach, in_.size())).copyTo(out_);
  }

  // Calls filter(in, out, depth, border). OpenCV filters only to a type that holds the input's range.
  template <class Filter>
  void typed(std::optional<Type> type, const Border& border, cv::Size reach, Filter filter) const {
    const int depth = type ? depth_of(*type) : in_.depth();
    bordered(border, reach, [&](const cv::Mat& in, cv::Mat& out, int native) {
      if (depth == in.depth() || depth == CV_32F || in.depth() == CV_8U) {
        return filter(in, out, depth, native);
      }
      cv::Mat floats;
      filter(in, floats, CV_32F, native);
      floats.convertTo(out, depth);
    });
  }

  void correlate(const cv::Mat& kernel, const Border& border, std::optional<Type> type = {},
                 cv::Point anchor = {-1, -1}, double delta = 0) const {
    typed(type, border, kernel.size(), [&](const cv::Mat& in, cv::Mat& out, int depth, int native) {
      cv::filter2D(in, out, depth, kernel, anchor, delta, native);
    });
  }

  void morphology(int operation, const cv::Mat& element, int iterations, const Border& border) const {
    const auto filter = [&](const cv::Mat& in, cv::Mat& out, int native) {
      cv::morphologyEx(in, out, operation, element, {-1, -1}, iterations, native, constant_of(border));
    };
    if (border.mode == Border::constant || border.mode == Border::ignore)
      return filter(in_, out_, cv::BORDER_CONSTANT);
    bordered(border, element.size() * iterations, filter);
  }

  // A derivative's weights sum to zero, so half of their magnitude has each sign.
  int derivative_depth(const cv::Mat& kernel) const {
    return in_.depth() == CV_8U && 255 * cv::norm(kernel, cv::NORM_L1) / 2 <= 32767 ? CV_16S : CV_32F;
  }

  cv::Mat in_;
  cv::Mat& out_;
  ChannelOrder order_;
};

// IPP's results differ from OpenCV's own, and from one processor to the next. The switch is per thread.
class WithoutIpp {
 public:
  WithoutIpp() { cv::ipp::setUseIPP(false); }
  WithoutIpp(const WithoutIpp&) = delete;
  WithoutIpp& operator=(const WithoutIpp&) = delete;
  ~WithoutIpp() { cv::ipp::setUseIPP(was_on_); }

 private:
  bool was_on_ = cv::ipp::useIPP();
};

}  // namespace

bool has_filter(const Step& step, int depth) {
  const int largest_median = depth == CV_8U ? 255 : 5;  // Only u8 has histograms, with 16-bit counts.
  if (const auto* median = std::get_if<Median>(&step)) return median->size <= largest_median;
  const auto* percentile = std::get_if<Percentile>(&step);
  return percentile == nullptr || (percentile->percent == 50 && percentile->size <= largest_median);
}

void run(const Step& step, const cv::Mat& in, cv::Mat& out, ChannelOrder order) {
  std::visit(Calls(in, out, order), step);
}

cv::Mat reference(const Step& step, const cv::Mat& in, ChannelOrder order) {
  const WithoutIpp without_ipp;
  cv::Mat out;
  run(step, in, out, order);
  return out;
}

}  // namespace halotile::opencv
