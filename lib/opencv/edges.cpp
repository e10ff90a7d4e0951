#include "edges.hpp"

#include <algorithm>
#include <array>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "border.hpp"

namespace halotile::opencv {
namespace {

bool mirrors_or_repeats(const Border& border) {
  return border.mode != Border::wrap && border.mode != Border::constant;
}

cv::Mat converted(const cv::Mat& in, int depth, double scale = 1, double offset = 0) {
  if (in.depth() == depth && scale == 1 && offset == 0) return in;
  cv::Mat out;
  in.convertTo(out, depth, scale, offset);
  return out;
}

cv::Mat padded(const cv::Mat& in, int reach, const Border& border, double outside) {
  cv::Mat out;
  cv::copyMakeBorder(in, out, reach, reach, reach, reach, mode_of(border) | cv::BORDER_ISOLATED,
                     cv::Scalar::all(outside));
  return out;
}

cv::Mat padded(const cv::Mat& in, int reach, const Border& border) {
  return padded(in, reach, border, outside_of(border, in));
}

cv::Mat inside(const cv::Mat& image, int reach) {
  return image({reach, reach, image.cols - 2 * reach, image.rows - 2 * reach});
}

int mask_depth(const cv::Mat& in) { return in.depth() == CV_16U ? CV_16U : CV_8U; }

double white_of(int depth) {
  return depth == CV_8U ? 255 : depth == CV_16U ? 65535 : depth == CV_16S ? 32767 : 1;
}

void store_mask(const cv::Mat& mask, const cv::Mat& in, cv::Mat& out) {
  mask.convertTo(out, mask_depth(in), white_of(mask_depth(in)) / white_of(mask.depth()));
}

template <class Filter>
void on_each_channel(const cv::Mat& in, cv::Mat& out, Filter filter) {
  if (in.channels() == 1) return filter(in, out);
  std::vector<cv::Mat> planes;
  cv::split(in, planes);
  for (cv::Mat& plane : planes) {
    cv::Mat result;
    filter(plane, result);
    plane = result;
  }
  cv::merge(planes, out);
}

/// The bilateral filter as a sum of shifted images, inside a padded one.
cv::Mat shifted_mean(const Bilateral& step, const cv::Mat& wide, int radius) {
  const cv::Mat centre = inside(wide, radius);
  const cv::Mat all_to_all = cv::Mat::ones(wide.channels(), wide.channels(), CV_64F);
  cv::Mat sums(centre.size(), centre.type(), cv::Scalar::all(0));
  cv::Mat totals = sums.clone();
  cv::Mat weights;
  for (int y = -radius; y <= radius; ++y) {
    for (int x = -radius; x <= radius; ++x) {
      if (x * x + y * y > radius * radius) continue;
      const cv::Mat taps = wide({{radius + x, radius + y}, centre.size()});
      cv::absdiff(taps, centre, weights);
      cv::transform(weights, weights, all_to_all);
      cv::exp(cv::max(weights.mul(weights, -0.5 / (step.range * step.range)), -700), weights);
      weights *= std::exp(-0.5 * (x * x + y * y) / (step.sigma * step.sigma));
      sums += taps.mul(weights);
      totals += weights;
    }
  }
  return sums / totals;
}

}  // namespace

void call(const Bilateral& step, const cv::Mat& in, cv::Mat& out) {
  const int radius = std::max(1, step.size ? *step.size / 2 : cvRound(1.5 * step.sigma));
  const int depth = in.depth() == CV_8U ? CV_8U : CV_32F;
  if (in.channels() % 2 == 0) {
    return shifted_mean(step, converted(padded(in, radius, step.border), CV_64F), radius)
        .convertTo(out, in.depth());
  }
  if (depth == in.depth() && mirrors_or_repeats(step.border)) {
    return cv::bilateralFilter(in, out, 2 * radius + 1, step.range, step.sigma, mode_of(step.border));
  }
  cv::Mat wide;
  cv::bilateralFilter(converted(padded(in, radius, step.border), depth), wide, 2 * radius + 1, step.range,
                      step.sigma);
  inside(wide, radius).convertTo(out, in.depth());
}

// cv::ximgproc is not part of OpenCV's core, so this is the paper's algorithm.
void call(const Guided& step, const cv::Mat& in, cv::Mat& out) {
  const cv::Size window(2 * step.radius + 1, 2 * step.radius + 1);
  const auto mean_of = [&](const cv::Mat& image, double outside) {
    cv::Mat mean;
    if (mirrors_or_repeats(step.border)) {
      cv::blur(image, mean, window, {-1, -1}, mode_of(step.border));
      return mean;
    }
    cv::blur(padded(image, step.radius, step.border, outside), mean, window);
    return inside(mean, step.radius);
  };
  const double outside = outside_of(step.border, in);
  const cv::Mat guide = converted(in, CV_32F);
  const cv::Mat mean = mean_of(guide, outside);
  const cv::Mat variance = cv::max(mean_of(guide.mul(guide), outside * outside) - mean.mul(mean), 0);
  const cv::Mat gain = variance / (variance + cv::Scalar::all(step.eps));
  const cv::Mat result = mean_of(gain, 0).mul(guide) + mean_of(mean - gain.mul(mean), outside);
  result.convertTo(out, in.depth());
}

void call(const Canny& step, const cv::Mat& in, cv::Mat& out) {
  const bool on_bytes = in.depth() == CV_8U;
  if (on_bytes && step.border.mode == Border::replicate)
    return cv::Canny(in, out, step.low, step.high, 3, step.l2);
  // Other types' derivatives are scaled to what 16 bits hold of their sum.
  const cv::Mat wide = padded(in, 1, step.border);
  const double scale = on_bytes ? 1 : 2047 / std::max(cv::norm(wide, cv::NORM_INF), 1e-30);
  const auto slopes = [&](int across) {
    cv::Mat floats;
    cv::Sobel(wide, floats, CV_32F, across, 1 - across);
    std::vector<cv::Mat> planes;
    cv::split(inside(floats, 1), planes);
    return planes;
  };
  const std::vector<cv::Mat> dx = slopes(1);
  const std::vector<cv::Mat> dy = slopes(0);
  const auto strength = [&](std::size_t c) -> cv::Mat {
    return step.l2 ? dx[c].mul(dx[c]) + dy[c].mul(dy[c]) : cv::abs(dx[c]) + cv::abs(dy[c]);
  };
  for (std::size_t c = 1; c < dx.size(); ++c) {
    const cv::Mat wins = strength(c) > strength(0);
    dx[c].copyTo(dx[0], wins);
    dy[c].copyTo(dy[0], wins);
  }
  cv::Canny(converted(dx[0], CV_16S, scale), converted(dy[0], CV_16S, scale), out,
            std::min(step.low * scale, 32767.0), std::min(step.high * scale, 32767.0), step.l2);
}

void call(const Threshold& step, const cv::Mat& in, cv::Mat& out) {
  const int kind = step.invert ? cv::THRESH_BINARY_INV : cv::THRESH_BINARY;
  const auto threshold = [&](const cv::Mat& samples, cv::Mat& result) {
    // Its floor of the value is an int.
    const double value =
        in.depth() == CV_32F ? step.value.value_or(0) : std::clamp(step.value.value_or(0), -1e9, 1e9);
    const int how = step.value ? kind : kind | cv::THRESH_OTSU;
    if (samples.depth() == mask_depth(in)) {
      cv::threshold(samples, result, value, white_of(samples.depth()), how);
      return;
    }
    cv::Mat mask;
    cv::threshold(samples, mask, value, white_of(samples.depth()), how);
    store_mask(mask, in, result);
  };
  if (step.value) return threshold(in, out);
  cv::Mat bins = in.depth() == CV_16S ? converted(in, CV_16U, 1, 32768) : in;
  if (in.depth() == CV_32F) cv::normalize(in, bins, 0, 65535, cv::NORM_MINMAX, CV_16U);
  on_each_channel(bins, out, threshold);
}

void call(const Adaptive& step, const cv::Mat& in, cv::Mat& out) {
  const bool is_mean = step.method == Adaptive::mean;
  const int reach = step.size / 2;
  const auto on_bytes = [&](const cv::Mat& plane, cv::Mat& result) {
    cv::adaptiveThreshold(plane, result, 255,
                          is_mean ? cv::ADAPTIVE_THRESH_MEAN_C : cv::ADAPTIVE_THRESH_GAUSSIAN_C,
                          cv::THRESH_BINARY, step.size, std::clamp(step.c, -1e9, 1e9));
  };
  if (in.depth() == CV_8U && step.border.mode == Border::replicate) return on_each_channel(in, out, on_bytes);

  const cv::Mat wide = padded(in, reach, step.border);
  cv::Mat result;
  if (in.depth() == CV_8U) {
    on_each_channel(wide, result, on_bytes);
  } else {
    const cv::Mat exact = converted(wide, CV_64F);
    cv::Mat mean;
    if (is_mean) {
      cv::blur(exact, mean, {step.size, step.size});
    } else {
      cv::GaussianBlur(exact, mean, {step.size, step.size}, 0);
    }
    const cv::Mat excess = exact - converted(converted(mean, in.depth()), CV_64F);
    result = cv::Mat(excess.reshape(1) > -step.c).reshape(in.channels());
  }
  store_mask(inside(result, reach), in, out);
}

void call(const Normalize& step, const cv::Mat& in, cv::Mat& out) {
  const int depth = step.type ? depth_of(*step.type) : mask_depth(in);
  cv::normalize(in, out, 0, white_of(depth), cv::NORM_MINMAX, depth);
}

}  // namespace halotile::opencv
