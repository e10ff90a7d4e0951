// Sizes and matrices are worked out here from the steps' documentation, apart from the library's own.
#include "sampling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <numeric>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "border.hpp"
#include "halotile/error.hpp"

namespace halotile::opencv {
namespace {

cv::Scalar value_of(const Border& border, const cv::Mat& in) {
  return cv::Scalar::all(outside_of(border, in));
}

int flag_of(Interpolation method) {
  constexpr std::array kFlags{cv::INTER_NEAREST, cv::INTER_LINEAR, cv::INTER_CUBIC, cv::INTER_LANCZOS4,
                              cv::INTER_AREA};
  return kFlags.at(static_cast<std::size_t>(method));
}

cv::Mat padded(const cv::Mat& in, cv::Size by, const Border& border) {
  cv::Mat result;
  cv::copyMakeBorder(in, result, by.height, by.height, by.width, by.width, mode_of(border),
                     value_of(border, in));
  return result;
}

cv::Size size_after(const Resize& step, cv::Size in) {
  const auto side = [](double pixels) { return std::max(cvRound(pixels), 1); };
  const auto [width, height] = step.size;
  if (step.size == Size{})
    return {side(in.width * (step.percent / 100)), side(in.height * (step.percent / 100))};
  return {width > 0 ? width : side(1.0 * in.width * height / in.height),
          height > 0 ? height : side(1.0 * in.height * width / in.width)};
}

/// Pads by whole periods of the two grids, which keeps every position.
void resize_within(const Border& border, const cv::Mat& in, cv::Mat& out, cv::Size size, int flag) {
  if (border.mode == Border::replicate || flag == cv::INTER_NEAREST || flag == cv::INTER_AREA)
    return cv::resize(in, out, size, 0, 0, flag);
  constexpr int kReach = 4;
  const auto margins = [](int from, int to) {
    const int periods = std::gcd(from, to);
    const int count = (kReach * periods + from - 1) / from;
    return std::pair{count * (from / periods), count * (to / periods)};
  };
  const auto [left_in, left] = margins(in.cols, size.width);
  const auto [top_in, top] = margins(in.rows, size.height);
  cv::Mat larger;
  cv::resize(padded(in, {left_in, top_in}, border), larger, size + cv::Size(2 * left, 2 * top), 0, 0, flag);
  larger(cv::Rect({left, top}, size)).copyTo(out);
}

void check_warpable(cv::Size in, cv::Size out) {
  const int longest = std::max({in.width, in.height, out.width, out.height});
  if (longest < SHRT_MAX) return;
  throw InvalidArgument(
      fmt::format("a side is {} pixels long, but OpenCV warps only up to {}", longest, SHRT_MAX - 1));
}

/// OpenCV 5.0's cubic warp repeats an image only once, and never returns from mirroring a side of one pixel.
template <class Warp>
bool needs_periods(const Warp& step) {
  return step.method == Interpolation::cubic && step.border.mode != Border::constant &&
         step.border.mode != Border::replicate;
}

/// Brings every position into one period of the border, and pads the image to hold that.
void remap_periods(const cv::Mat& map, const Border& border, const cv::Mat& in, cv::Mat& out) {
  constexpr int kMargin = 3;
  const auto period_of = [&](int side) {
    return border.mode == Border::wrap ? side
                                       : std::max(2 * side - (border.mode == Border::reflect ? 0 : 2), 1);
  };
  const cv::Vec2i periods(period_of(in.cols), period_of(in.rows));
  cv::Mat_<cv::Vec2f> folded = map.clone();
  for (cv::Vec2f& position : folded) {
    for (const int axis : {0, 1}) {
      const double at = position[axis];
      position[axis] = static_cast<float>(at - periods[axis] * std::floor(at / periods[axis]) + kMargin);
    }
  }
  cv::Mat whole;
  cv::copyMakeBorder(in, whole, kMargin, periods[1] - in.rows + kMargin, kMargin,
                     periods[0] - in.cols + kMargin, mode_of(border));
  check_warpable(whole.size(), map.size());
  cv::remap(whole, out, folded, cv::noArray(), cv::INTER_CUBIC, cv::BORDER_REPLICATE);
}

template <class Warp>
void remap_by(const cv::Mat& map, const Warp& step, const cv::Mat& in, cv::Mat& out) {
  check_warpable(in.size(), map.size());
  if (needs_periods(step)) return remap_periods(map, step.border, in, out);
  cv::remap(in, out, map, cv::noArray(), flag_of(step.method), mode_of(step.border),
            value_of(step.border, in));
}

/// OpenCV 5's positions. Its versions round them differently, which could choose another nearest pixel.
cv::Mat positions_of(const cv::Matx33d& matrix, cv::Size size) {
  const cv::Matx33f inverse = matrix.inv();
  cv::Mat_<cv::Vec2f> map(size);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const auto row = [&](int i) {
        return std::fma(inverse(i, 0), static_cast<float>(x),
                        inverse(i, 1) * static_cast<float>(y) + inverse(i, 2));
      };
      map(y, x) = {row(0) / row(2), row(1) / row(2)};
    }
  }
  return map;
}

template <class Warp>
cv::Size size_of_warp(const Warp& step, cv::Size otherwise) {
  return step.size ? cv::Size(step.size->width, step.size->height) : otherwise;
}

template <class Warp>
void warp_by(const cv::Matx33d& matrix, cv::Size size, const Warp& step, const cv::Mat& in, cv::Mat& out) {
  check_warpable(in.size(), size);
  if (step.method == Interpolation::nearest || needs_periods(step))
    return remap_by(positions_of(matrix, size), step, in, out);
  const int flag = flag_of(step.method);
  if constexpr (std::is_same_v<Warp, Perspective>) {
    cv::warpPerspective(in, out, matrix, size, flag, mode_of(step.border), value_of(step.border, in));
  } else {
    cv::warpAffine(in, out, cv::Matx23d(matrix.val), size, flag, mode_of(step.border),
                   value_of(step.border, in));
  }
}

/// The rows of a mesh, stretched so that the first and the last stay at the ends.
cv::Mat stretched_down(const cv::Mat& mesh, int rows) {
  cv::Mat result(rows, mesh.cols, mesh.type());
  for (int y = 0; y < rows; ++y) {
    const double place = rows > 1 ? 1.0 * y * (mesh.rows - 1) / (rows - 1) : 0;
    const double share = place - cvFloor(place);
    cv::addWeighted(mesh.row(cvFloor(place)), 1 - share, mesh.row(cvCeil(place)), share, 0, result.row(y));
  }
  return result;
}

}  // namespace

void call(const Resize& step, const cv::Mat& in, cv::Mat& out) {
  const cv::Size size = size_after(step, in.size());
  if (step.method) return resize_within(step.border, in, out, size, flag_of(*step.method));
  const cv::Size shrunk(std::min(size.width, in.cols), std::min(size.height, in.rows));
  if (shrunk == size || shrunk == in.size())
    return resize_within(step.border, in, out, size, shrunk == size ? cv::INTER_AREA : cv::INTER_LINEAR);
  cv::Mat floats;
  in.convertTo(floats, CV_32F);
  cv::resize(floats, floats, shrunk, 0, 0, cv::INTER_AREA);
  resize_within({step.border.mode, outside_of(step.border, in)}, floats, floats, size, cv::INTER_LINEAR);
  floats.convertTo(out, in.depth());
}

void call(const PyrDown& step, const cv::Mat& in, cv::Mat& out) {
  if (step.border.mode == Border::reflect101) return cv::pyrDown(in, out);
  cv::Mat larger;
  cv::pyrDown(padded(in, {2, 2}, step.border), larger);
  larger(cv::Rect(1, 1, larger.cols - 2, larger.rows - 2)).copyTo(out);
}

void call(const PyrUp& step, const cv::Mat& in, cv::Mat& out) {
  if (step.border.mode == Border::reflect101) return cv::pyrUp(in, out);
  cv::Mat larger;
  cv::pyrUp(padded(in, {1, 1}, step.border), larger);
  larger(cv::Rect({2, 2}, in.size() * 2)).copyTo(out);
}

// cv::getRotationMatrix2D is written out, since OpenCV 5 has moved it to another module.
void call(const Rotate& step, const cv::Mat& in, cv::Mat& out) {
  const double radians = std::fmod(step.degrees, 360) * CV_PI / 180;
  const auto settled = [&](double value) {
    return std::fmod(step.degrees, 90) == 0 ? std::round(value) : value;
  };
  const double cosine = settled(std::cos(radians));
  const double sine = settled(std::sin(radians));
  const auto span = [&](int along, int across) {
    return cvCeil(along * std::abs(cosine) + across * std::abs(sine) - 1e-6);
  };
  const cv::Size size =
      size_of_warp(step, step.expand ? cv::Size(span(in.cols, in.rows), span(in.rows, in.cols)) : in.size());
  const auto shift = [](cv::Size image, double sign) {
    return cv::Matx33d(1, 0, sign * (image.width - 1) / 2, 0, 1, sign * (image.height - 1) / 2, 0, 0, 1);
  };
  warp_by(shift(size, 1) * cv::Matx33d(cosine, sine, 0, -sine, cosine, 0, 0, 0, 1) * shift(in.size(), -1),
          size, step, in, out);
}

void call(const Affine& step, const cv::Mat& in, cv::Mat& out) {
  cv::Matx33d matrix = cv::Matx33d::eye();
  std::ranges::copy(step.matrix, matrix.val);
  warp_by(matrix, size_of_warp(step, in.size()), step, in, out);
}

void call(const Perspective& step, const cv::Mat& in, cv::Mat& out) {
  warp_by(cv::Matx33d(step.matrix.data()), size_of_warp(step, in.size()), step, in, out);
}

void call(const Remap& step, const cv::Mat& in, cv::Mat& out) {
  cv::Mat map = cv::Mat(*step.map.positions()).reshape(2, step.map.size().height);
  if (const cv::Size size = size_of_warp(step, map.size()); size != map.size()) {
    cv::Mat mesh;
    map.convertTo(mesh, CV_64F);
    map = cv::Mat();
    stretched_down(stretched_down(mesh.t(), size.width).t(), size.height).convertTo(map, CV_32F);
  }
  remap_by(map, step, in, out);
}

void call(const Crop& step, const cv::Mat& in, cv::Mat& out) {
  const auto [x, y, width, height] = step.area;
  const cv::Size margin(std::max({0, -x, x + width - in.cols}), std::max({0, -y, y + height - in.rows}));
  if (margin != cv::Size() && step.border.mode == Border::ignore)
    throw InvalidArgument("the crop leaves the image");
  const cv::Mat whole = margin == cv::Size() ? in : padded(in, margin, step.border);
  whole(cv::Rect(x + margin.width, y + margin.height, width, height)).copyTo(out);
}

void call(const Flip& step, const cv::Mat& in, cv::Mat& out) {
  cv::flip(in, out, step.axis == Flip::x ? 1 : 0);
}

}  // namespace halotile::opencv
