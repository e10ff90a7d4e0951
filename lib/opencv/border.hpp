// A border in OpenCV's terms.
#pragma once

#include <algorithm>
#include <array>
#include <opencv2/core.hpp>

#include "halotile/pixel.hpp"

namespace halotile::opencv {

/// Not for `ignore`.
inline int mode_of(const Border& border) {
  constexpr std::array kModes{cv::BORDER_REFLECT_101, cv::BORDER_REFLECT, cv::BORDER_REPLICATE,
                              cv::BORDER_WRAP, cv::BORDER_CONSTANT};
  return kModes.at(border.mode);
}

/// What the image's type makes of the border's value.
inline double outside_of(const Border& border, const cv::Mat& in) {
  const double value = in.depth() == CV_32F ? border.value : std::clamp(border.value, -1e9, 1e9);
  return cv::sum(cv::Mat(1, 1, in.depth(), cv::Scalar(value)))[0];
}

}  // namespace halotile::opencv
