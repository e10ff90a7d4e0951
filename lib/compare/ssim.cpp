// With s = x + y and d = x - y, and means and variances under the window, the usual formula becomes
//
//   SSIM = (1 - 2 mean(d)^2 / (mean(s)^2 + mean(d)^2 + 2 C1)) (1 - 2 var(d) / (var(s) + var(d) + 2 C2))
//
// So one Gaussian over four channels, s, d and their squares, gives all that it needs, and float32 loses
// little where the images are alike.
#include "lib/compare/ssim.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "halotile/pipeline.hpp"

namespace halotile::comparing {
namespace {

constexpr int kRadius = 5;
constexpr int kWindow = 2 * kRadius + 1;
constexpr Size kTile = {246, 86};  // Of window centres; with its halo it stays in the cache.
constexpr float kC1 = 0.01F * 0.01F;
constexpr float kC2 = 0.03F * 0.03F;

struct Moments {
  float sum;
  float difference;
  float sum_squared;
  float difference_squared;
};

/// Writes the moments of `area`'s samples, in units of the data range, about a point that it returns. That is
/// the area's mean, so that the squares cancel less.
template <class Sample>
Moments load(const Pair& pair, const Rect& area, int channel, double scale, const View& moments) {
  const int channels = pair.shape().channels;
  double sums = 0;
  double differences = 0;
  for (int y = 0; y < area.height; ++y) {
    const Sample* expected = pair.expected.view().row<Sample>(area.y + y) + area.x * channels + channel;
    const Sample* actual = pair.actual.view().row<Sample>(area.y + y) + area.x * channels + channel;
    const std::uint8_t* ignored = &pair.ignored(area.y + y)[area.x];
    Moments* row = moments.row<Moments>(y);
    float row_sums = 0;
    float row_differences = 0;
    for (int x = 0; x < area.width; ++x, expected += channels, actual += channels) {
      const bool finite = std::isfinite(*expected);
      const double first = finite ? *expected : 0;
      const double second = finite && ignored[x] == 0 ? *actual : first;
      row_sums += row[x].sum = static_cast<float>((first + second) * scale);
      row_differences += row[x].difference = static_cast<float>((first - second) * scale);
    }
    sums += row_sums;
    differences += row_differences;
  }
  const double count = area.width * area.height;
  const Moments centre{static_cast<float>(sums / count), static_cast<float>(differences / count), 0, 0};
  for (int y = 0; y < area.height; ++y) {
    for (Moments& each : std::span(moments.row<Moments>(y), area.width)) {
      const float sum = each.sum - centre.sum;
      const float difference = each.difference - centre.difference;
      each = {sum, difference, sum * sum, difference * difference};
    }
  }
  return centre;
}

/// 1 - SSIM, which unlike SSIM keeps its digits near a match.
float shortfall(const Moments& mean, const Moments& centre) {
  const float sum = mean.sum + centre.sum;
  const float difference = mean.difference + centre.difference;
  const float sum_variance = mean.sum_squared - mean.sum * mean.sum;
  const float difference_variance = mean.difference_squared - mean.difference * mean.difference;
  const float luminance = 2 * difference * difference / (sum * sum + difference * difference + 2 * kC1);
  const float structure = 2 * difference_variance / (sum_variance + difference_variance + 2 * kC2);
  return luminance + structure - luminance * structure;
}

/// Adds each row's shortfalls to its total, for the rows of centres from `top` that one tile holds.
void measure_band(const Pair& pair, const Pipeline& window, int top, double scale, std::span<double> totals) {
  const Shape& shape = pair.shape();
  const int height = std::min(kTile.height + 2 * kRadius, shape.height - top + kRadius);
  const Shape largest{std::min(kTile.width + 2 * kRadius, shape.width), height, 4, Type::f32};
  Frame moment_tile(largest);
  Frame mean_tile(largest);
  std::vector<float> shortfalls(largest.width);
  for (int left = 0; left + kWindow <= shape.width; left += kTile.width) {
    const Rect area{left, top - kRadius, std::min(largest.width, shape.width - left), height};
    const View moments = moment_tile.view().crop({0, 0, area.width, height});
    const View means = mean_tile.view().crop({0, 0, area.width, height});
    for (int channel = 0; channel < shape.channels; ++channel) {
      const Moments centre = with_sample_type(shape.type, [&]<class Sample>(Sample) {
        return load<Sample>(pair, area, channel, scale, moments);
      });
      window.run(moments, means, {.device = Device::cpu(), .threads = 1});
      for (int y = kRadius; y < height - kRadius; ++y) {
        const Moments* row = means.row<Moments>(y);
        const std::uint8_t* ignored = &pair.ignored(area.y + y)[left];
        for (int x = 0; x < area.width; ++x) shortfalls[x] = shortfall(row[x], centre);
        double total = 0;
        for (int x = kRadius; x < area.width - kRadius; ++x) total += ignored[x] == 0 ? shortfalls[x] : 0;
        totals[area.y + y] += total;
      }
    }
  }
}

}  // namespace

double mean_ssim(const Pair& pair, double data_range, int threads) {
  static const Pipeline window{Gaussian{.sigma = 1.5, .size = {kWindow, kWindow}}};
  const Shape& shape = pair.shape();
  std::int64_t windows = 0;
  for (int y = kRadius; shape.width >= kWindow && y < shape.height - kRadius; ++y) {
    windows += std::ranges::count(pair.ignored(y).subspan(kRadius, shape.width - 2 * kRadius), 0);
  }
  if (windows == 0) return std::numeric_limits<double>::quiet_NaN();

  // Bands lie at fixed rows, and totals are added in order, so the threads change no digit.
  std::vector<double> totals(shape.height);
  for_rows(shape, threads, [&](int first, int end) {
    for (int top = kRadius; top < std::min(end, shape.height - kRadius); top += kTile.height) {
      if (top >= first) measure_band(pair, window, top, 1 / data_range, totals);
    }
  });
  return 1 -
         std::accumulate(totals.begin(), totals.end(), 0.0) / static_cast<double>(windows * shape.channels);
}

}  // namespace halotile::comparing
