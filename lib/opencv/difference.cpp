#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <opencv2/core.hpp>

#include "halotile/error.hpp"
#include "halotile/opencv.hpp"
#include "halotile/registry.hpp"

namespace halotile::opencv {
namespace {

// A float holds a sample of any type exactly.
void read_row(const cv::Mat& image, int y, cv::Mat_<float>& samples) {
  image.row(y).reshape(1).convertTo(samples, CV_32F);
}

double largest_finite(const cv::Mat& image) {
  if (image.depth() != CV_32F) return cv::norm(image, cv::NORM_INF);
  float largest = 0;
  for (const float sample : cv::Mat_<float>(image.reshape(1))) {
    if (std::isfinite(sample)) largest = std::max(largest, std::abs(sample));
  }
  return largest;
}

}  // namespace

Difference difference(const cv::Mat& a, const cv::Mat& b) {
  if (a.size() != b.size() || a.type() != b.type()) {
    throw InvalidArgument(fmt::format("cannot compare {}x{} {} with {}x{} {}", a.cols, a.rows,
                                      cv::typeToString(a.type()), b.cols, b.rows,
                                      cv::typeToString(b.type())));
  }
  Difference found;
  cv::Mat_<float> row_a;
  cv::Mat_<float> row_b;
  for (int y = 0; y < a.rows; ++y) {
    read_row(a, y, row_a);
    read_row(b, y, row_b);
    for (int x = 0; x < row_a.cols; ++x) {
      const double first = row_a(0, x);
      const double second = row_b(0, x);
      if (first == second || (std::isnan(first) && std::isnan(second))) continue;
      const double gap = std::abs(first - second);
      found.largest =
          std::isnan(gap) ? std::numeric_limits<double>::infinity() : std::max(found.largest, gap);
      ++found.samples;
    }
  }
  return found;
}

Difference check(const Step& step, const ConstView& in, const ConstView& result) {
  const cv::Mat input = as_mat(in);
  Difference found = difference(as_mat(result), reference(step, input, in.order));
  found.tolerance = tolerance(step, in.shape, largest_finite(input));
  return found;
}

}  // namespace halotile::opencv
