#include "lib/filters/coefficients.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "halotile/error.hpp"
#include "halotile/limits.hpp"

namespace halotile {
namespace {

double radians(double degrees) { return degrees * std::numbers::pi / 180; }

void check_side(double side) {
  if (side <= limits::kKernelSide) return;
  throw LimitExceeded(fmt::format(
      "the kernel would be at least {:.0f} pixels across, but the limit is {}. Try a smaller value.", side,
      limits::kKernelSide));
}

template <class Weight>
Kernel centred_kernel(double reach_x, double reach_y, Weight weight) {
  check_side(2 * std::max(reach_x, reach_y) + 1);
  const int columns = static_cast<int>(reach_x);
  const int rows = static_cast<int>(reach_y);
  std::vector<double> weights;
  for (int y = -rows; y <= rows; ++y) {
    for (int x = -columns; x <= columns; ++x) weights.push_back(weight(x, y));
  }
  return {{2 * columns + 1, 2 * rows + 1}, weights};
}

/// The smallest centred kernel that holds every pixel that a shape covers.
template <class Coverage>
Kernel covered_kernel(double radius, Coverage coverage) {
  // A shape on a pixel boundary must not gain a row through the rounding of a sine.
  const auto weight = [&](int x, int y) {
    const double covered = coverage(x, y);
    return covered > 1e-9 ? covered : 0;
  };
  const int search = static_cast<int>(std::min<double>(radius + 2, limits::kKernelSide));
  Point reach;
  for (int y = -search; y <= search; ++y) {
    for (int x = 0; x <= search; ++x) {
      if (weight(x, y) > 0) reach = {std::max(reach.x, x), std::max(reach.y, std::abs(y))};
    }
  }
  return centred_kernel(reach.x, reach.y, weight);
}

}  // namespace

Taps gaussian_taps(double sigma, int size, Type type) {
  if (size == 0) {
    const double sigmas = type == Type::u8 ? 6 : 8;
    const double wanted = std::rint(sigmas * sigma + 1);
    if (wanted > limits::kSeparableTaps) {
      throw LimitExceeded(fmt::format(
          "sigma {} needs {:.0f} taps, but the limit is {}. Try a sigma of at most {:.0f}.", sigma, wanted,
          limits::kSeparableTaps, std::floor((limits::kSeparableTaps - 1) / sigmas)));
    }
    size = static_cast<int>(wanted) | 1;
  }

  Taps taps;
  if (sigma <= 0 && size == 3) taps = {1, 2, 1};
  if (sigma <= 0 && size == 5) taps = {1, 4, 6, 4, 1};
  if (sigma <= 0 && size == 7) taps = {2, 7, 14, 18, 14, 7, 2};
  if (sigma <= 0 && size == 9) taps = {4, 13, 30, 51, 60, 51, 30, 13, 4};
  if (taps.empty()) {
    if (sigma <= 0) sigma = 0.15 * size + 0.35;
    for (int x = -size / 2; x <= size / 2; ++x) taps.push_back(std::exp(-0.5 * (x / sigma) * (x / sigma)));
  }
  const double sum = std::accumulate(taps.begin(), taps.end(), 0.0);
  for (double& tap : taps) tap /= sum;
  return taps;
}

Taps fixed_point_taps(const Taps& taps, int bits) {
  const std::size_t centre = taps.size() / 2;
  Taps fixed(taps.size());
  fixed[centre] = std::ldexp(1, bits);
  double carried = 0;
  for (std::size_t i = 0; i < centre; ++i) {
    const double wanted = std::ldexp(taps[i], bits) + carried;
    fixed[i] = fixed[taps.size() - 1 - i] = std::abs(std::rint(wanted));
    carried = wanted - fixed[i];
    fixed[centre] -= 2 * fixed[i];
  }
  return fixed;
}

Taps curvature_taps(const Taps& bell, double sigma) {
  const int size = static_cast<int>(bell.size());
  const auto squared_offset = [reach = size / 2](int i) { return std::pow(i - reach, 2); };
  double variance = 0;
  for (int i = 0; i < size; ++i) variance += bell[i] * squared_offset(i);
  Taps taps(size);
  for (int i = 0; i < size; ++i) {
    taps[i] = bell[i] * (squared_offset(i) - variance) / sigma / sigma / sigma / sigma;
  }
  return taps;
}

Taps sobel_taps(int order, int size) {
  if (size == 1 && order > 0) size = 3;
  Taps taps{1};
  for (int round = 1; round < size; ++round) {
    const double sign = round <= order ? -1 : 1;
    taps.push_back(0);
    for (int i = round; i > 0; --i) taps[i] = taps[i - 1] + sign * taps[i];
    taps[0] *= sign;
  }
  return taps;
}

Taps scharr_taps(int order) { return order == 0 ? Taps{3, 10, 3} : Taps{-1, 0, 1}; }

Kernel outer_product(const Taps& across, const Taps& down) {
  std::vector<double> weights;
  for (const double row : down) {
    for (const double column : across) weights.push_back(row * column);
  }
  return {{static_cast<int>(across.size()), static_cast<int>(down.size())}, weights};
}

Kernel laplacian_kernel(int size) {
  if (size == 1) return {{0, 1, 0}, {1, -4, 1}, {0, 1, 0}};
  const Taps smooth = sobel_taps(0, size);
  const Taps curve = sobel_taps(2, size);
  const int reach = size / 2;
  return centred_kernel(reach, reach, [&](int x, int y) {
    return curve[x + reach] * smooth[y + reach] + smooth[x + reach] * curve[y + reach];
  });
}

Kernel gabor_kernel(const Gabor& gabor) {
  const double cosine = std::cos(radians(-gabor.angle));
  const double sine = std::sin(radians(-gabor.angle));
  const double along = gabor.sigma;
  const double aside = gabor.sigma / gabor.aspect;
  const double reach_x = std::rint(std::max(std::abs(3 * along * cosine), std::abs(3 * aside * sine)));
  const double reach_y = std::rint(std::max(std::abs(3 * along * sine), std::abs(3 * aside * cosine)));
  // OpenCV stores the wave turned by 180 degrees, which matters once it has a phase.
  return centred_kernel(reach_x, reach_y, [&](int x, int y) {
    const double u = -(x * cosine + y * sine);
    const double v = x * sine - y * cosine;
    return std::exp(-0.5 * (std::pow(u / along, 2) + std::pow(v / aside, 2))) *
           std::cos(2 * std::numbers::pi * u / gabor.wavelength + radians(gabor.phase));
  });
}

Kernel motion_kernel(const Motion& motion) {
  const double cosine = std::cos(radians(motion.angle));
  const double sine = std::sin(radians(motion.angle));
  return covered_kernel(motion.length / 2, [&](int x, int y) {
    const double along = std::abs(x * cosine - y * sine);
    const double aside = std::abs(x * sine + y * cosine);
    return std::clamp((motion.length + 1) / 2 - along, 0.0, 1.0) * std::max(1 - aside, 0.0);
  });
}

Kernel disk_kernel(const Disk& disk) {
  return covered_kernel(
      disk.radius, [&](int x, int y) { return std::clamp(disk.radius + 0.5 - std::hypot(x, y), 0.0, 1.0); });
}

}  // namespace halotile
