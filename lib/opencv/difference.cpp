#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

#include "halotile/compare.hpp"
#include "halotile/error.hpp"
#include "halotile/opencv.hpp"
#include "halotile/registry.hpp"

namespace halotile::opencv {
namespace {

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
  const Comparison found = compare(as_view(a, ChannelOrder::rgb), as_view(b, ChannelOrder::rgb));
  if (found.expected != found.actual) {
    throw InvalidArgument(
        fmt::format("cannot compare {} with {}", to_string(found.expected), to_string(found.actual)));
  }
  return {.largest = found.largest_error, .samples = found.unequal_samples};
}

Difference check(const Step& step, const ConstView& in, const ConstView& result) {
  const cv::Mat input = as_mat(in);
  Difference found = difference(as_mat(result), reference(step, input, in.order));
  found.tolerance = tolerance(step, in.shape, largest_finite(input));
  return found;
}

}  // namespace halotile::opencv
