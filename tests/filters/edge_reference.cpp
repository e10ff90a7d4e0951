#include "edge_reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

namespace halotile::test {
namespace {

Type mask_type(Type in) { return in == Type::u16 ? Type::u16 : Type::u8; }
double white_of(Type type) {
  return type == Type::u8 ? 255 : type == Type::u16 ? 65535 : type == Type::s16 ? 32767 : 1;
}

double magnitude_of(const Colours& in, const Border& border) {
  double largest = border.mode == Border::constant ? std::abs(in.outside) : 0;
  for (const double sample : in.samples) largest = std::max(largest, std::abs(sample));
  return largest;
}

/// The index of a pixel's first sample, or -1 for the constant.
int place_of(const Shape& shape, int x, int y, const Border& border) {
  x = folded(x, shape.width, border.mode);
  y = folded(y, shape.height, border.mode);
  return x < 0 || y < 0 ? -1 : (y * shape.width + x) * shape.channels;
}

Samples product(Samples a, const Samples& b) {
  std::ranges::transform(a, b, a.begin(), std::multiplies());
  return a;
}

struct Mean {
  Samples values;
  Samples alphas;
};

/// Under a Box or a Gaussian, weighted by alpha.
template <class Filter>
Mean mean_of(Filter filter, Shape shape, const Samples& samples, const Samples& alphas, double outside) {
  shape.type = Type::f32;
  filter.border.value = outside;
  Mean mean{reference(filter, shape, product(samples, alphas)).unrounded, {}};
  filter.border.value = 1;
  mean.alphas = reference(filter, shape, alphas).unrounded;
  std::ranges::transform(mean.values, mean.alphas, mean.values.begin(),
                         [](double sum, double alpha) { return alpha > 0 ? sum / alpha : 0; });
  return mean;
}

/// White where `excess(i, sign)` is positive; the sign asks for the least or the most that it may be.
template <class Excess>
Bounds mask_of(const Colours& in, bool invert, Excess excess) {
  Bounds mask{{}, {}, mask_type(in.type)};
  for (std::size_t i = 0; i < in.samples.size(); ++i) {
    const auto level = [&](double sign) { return (excess(i, sign) > 0) != invert ? white_of(mask.type) : 0; };
    mask.low.push_back(std::min(level(-1), level(1)));
    mask.high.push_back(std::max(level(-1), level(1)));
  }
  return mask;
}

std::pair<double, double> visible_range(const Colours& in) {
  std::pair range(HUGE_VAL, -HUGE_VAL);
  for (std::size_t i = 0; i < in.samples.size(); ++i) {
    if (in.alphas[i] != 0)
      range = {std::min(range.first, in.samples[i]), std::max(range.second, in.samples[i])};
  }
  return range;
}

/// The lowest and the highest of the splits that part a channel's classes within `slack` of the best.
std::pair<double, double> best_splits(const Colours& in, int channel, double slack) {
  std::map<double, double> counts;
  double count = 0;
  double sum = 0;
  for (std::size_t i = channel; i < in.samples.size(); i += in.shape.channels) {
    if (in.alphas[i] == 0) continue;
    ++counts[in.samples[i]];
    ++count;
    sum += in.samples[i];
  }
  std::map<double, double> scores;
  double best = 0;
  double lower = 0;
  double lower_sum = 0;
  for (const auto& [level, here] : counts) {
    lower += here;
    lower_sum += here * level;
    if (lower == count) break;
    scores[level] =
        lower * (count - lower) * std::pow(lower_sum / lower - (sum - lower_sum) / (count - lower), 2);
    best = std::max(best, scores[level]);
  }
  std::erase_if(scores, [&](const auto& entry) { return entry.second < best * (1 - slack); });
  if (!scores.empty()) return {scores.begin()->first, scores.rbegin()->first};
  const double lowest =
      in.shape.type == Type::f32 ? visible_range(in).first : stored(-HUGE_VAL, in.shape.type);
  return {lowest, lowest};
}

struct Slope {
  double x = 0;
  double y = 0;
  double strength = 0;
};

class Peaks {
 public:
  Peaks(const Canny& step, const Colours& in)
      : shape_(in.shape),
        // f32 holds the sums of integers, but not their squares or the sectors' products beyond 8 bits.
        doubt_(16 * in.doubt + (in.shape.type == Type::u8 ? 0 : 4e-6 * magnitude_of(in, step.border))) {
    for (int pixel = 0; pixel < shape_.width * shape_.height; ++pixel) {
      std::vector<Slope>& slopes = slopes_.emplace_back(shape_.channels);
      for (int c = 0; c < shape_.channels; ++c) {
        Slope& slope = slopes[c];
        for (int j = -1; j <= 1; ++j) {
          for (int i = -1; i <= 1; ++i) {
            const int at = place_of(shape_, pixel % shape_.width + i, pixel / shape_.width + j, step.border);
            const double sample = at < 0 ? in.outside : in.samples[at + c] * in.alphas[at];
            slope.x += i * (2 - std::abs(j)) * sample;
            slope.y += j * (2 - std::abs(i)) * sample;
          }
        }
        slope.strength = step.l2 ? std::sqrt(slope.x * slope.x + slope.y * slope.y)
                                 : std::abs(slope.x) + std::abs(slope.y);
      }
      std::ranges::stable_sort(slopes, std::greater(), &Slope::strength);
    }
  }

  /// With a `sign` of -1 the pixels that are edges whatever the rounding, and with 1 those that may be.
  Samples edges(const Canny& step, double sign) const {
    Samples edges(slopes_.size());
    std::vector<Point> open;
    const auto visit = [&](int x, int y, double threshold) {
      if (!holds(x, y) || edges[y * shape_.width + x] != 0) return;
      if (strength(x, y) + sign * doubt_ <= threshold || !is_peak(x, y, sign)) return;
      edges[y * shape_.width + x] = 255;
      open.push_back({x, y});
    };
    for (int i = 0; i < std::ssize(edges); ++i) visit(i % shape_.width, i / shape_.width, step.high);
    while (!open.empty()) {
      const Point at = open.back();
      open.pop_back();
      for (int i = 0; i < 9; ++i) visit(at.x + i % 3 - 1, at.y + i / 3 - 1, step.low);
    }
    return edges;
  }

 private:
  bool holds(int x, int y) const { return x >= 0 && y >= 0 && x < shape_.width && y < shape_.height; }
  double strength(int x, int y) const { return holds(x, y) ? slopes_[y * shape_.width + x][0].strength : 0; }

  bool is_peak(int x, int y, double sign) const {
    constexpr double kFlat = 13573.0 / 32768;
    const std::vector<Slope>& slopes = slopes_[y * shape_.width + x];
    const auto [gx, gy, best] = slopes[0];
    const double above_flat = std::abs(gy) - kFlat * std::abs(gx);
    const double above_steep = above_flat - 2 * std::abs(gx);
    if (std::min(std::abs(above_flat), std::abs(above_steep)) < 4 * doubt_ ||
        (slopes.size() > 1 && best - slopes[1].strength < doubt_)) {
      return sign > 0;
    }
    const Point way = above_flat < 0    ? Point{1, 0}
                      : above_steep > 0 ? Point{0, 1}
                                        : Point{gx * gy < 0 ? -1 : 1, 1};
    const double own = best + sign * doubt_;
    const double after = strength(x + way.x, y + way.y);
    return own > strength(x - way.x, y - way.y) && (own > after || (own == after && way.x * way.y == 0));
  }

  Shape shape_;
  double doubt_;
  std::vector<std::vector<Slope>> slopes_;  ///< Of each pixel's channels, the strongest first.
};

}  // namespace

Bounds bounds_of(const Bilateral& step, const Colours& in) {
  const int radius = step.size ? *step.size / 2 : std::max(1, static_cast<int>(std::lrint(1.5 * step.sigma)));
  const int channels = in.shape.channels;
  Bounds mean{{}, {}, in.type, magnitude_of(in, step.border)};
  for (int pixel = 0; pixel < in.shape.width * in.shape.height; ++pixel) {
    const double* const own = &in.samples[static_cast<std::size_t>(pixel) * channels];
    double sums[4] = {};
    double total = 0;
    for (int j = -radius; j <= radius; ++j) {
      for (int i = -radius; i <= radius; ++i) {
        if (i * i + j * j > radius * radius) continue;
        const int at =
            place_of(in.shape, pixel % in.shape.width + i, pixel / in.shape.width + j, step.border);
        const auto colour = [&](int c) { return at < 0 ? in.outside : in.samples[at + c]; };
        double distance = 0;
        for (int c = 0; c < channels; ++c) distance += std::abs(colour(c) - own[c]) / step.range;
        const double weight =
            (at < 0 ? 1 : in.alphas[at]) *
            std::exp(-((i * i + j * j) / (step.sigma * step.sigma) + distance * distance) / 2);
        for (int c = 0; c < channels; ++c) sums[c] += weight * colour(c);
        total += weight;
      }
    }
    for (int c = 0; c < channels; ++c) {
      const double value = total > 0 ? sums[c] / total : 0;
      mean.low.push_back(value - 4 * in.doubt);
      mean.high.push_back(value + 4 * in.doubt);
    }
  }
  return mean;
}

Bounds bounds_of(const Guided& step, const Colours& in) {
  const Box box{{2 * step.radius + 1, 2 * step.radius + 1}, step.border};
  const Mean mean = mean_of(box, in.shape, in.samples, in.alphas, in.outside);
  Samples gains =
      mean_of(box, in.shape, product(in.samples, in.samples), in.alphas, in.outside * in.outside).values;
  Samples offsets = mean.values;
  for (std::size_t i = 0; i < gains.size(); ++i) {
    const double variance = std::max(gains[i] - mean.values[i] * mean.values[i], 0.0);
    gains[i] = variance / (variance + step.eps);
    offsets[i] *= 1 - gains[i];
  }
  gains = mean_of(box, in.shape, gains, mean.alphas, 0).values;
  offsets = mean_of(box, in.shape, offsets, mean.alphas, in.outside).values;

  const double largest = magnitude_of(in, step.border);
  const double slack = largest * std::min(1e-6 * largest / std::sqrt(step.eps), 1e-3);
  Bounds result{{}, {}, in.type, largest};
  for (std::size_t i = 0; i < gains.size(); ++i) {
    result.low.push_back(gains[i] * in.samples[i] + offsets[i] - slack);
    result.high.push_back(gains[i] * in.samples[i] + offsets[i] + slack);
  }
  return result;
}

Bounds bounds_of(const Canny& step, const Colours& in) {
  const Peaks peaks(step, in);
  return {peaks.edges(step, -1), peaks.edges(step, 1), Type::u8};
}

Bounds bounds_of(const Threshold& step, const Colours& in) {
  const bool is_float = in.shape.type == Type::f32;
  const auto [lowest, highest] = visible_range(in);
  // Otsu's method puts floats into 65536 bins, which moves the best split a little.
  const double doubt = is_float ? in.doubt + (step.value ? 0 : (highest - lowest) / 65535) : 0;
  std::vector<std::pair<double, double>> levels;
  for (int c = 0; c < in.shape.channels; ++c) {
    const double value = is_float ? static_cast<float>(step.value.value_or(0)) : step.value.value_or(0);
    levels.push_back(step.value ? std::pair(value, value) : best_splits(in, c, is_float ? 1e-4 : 1e-12));
  }
  return mask_of(in, step.invert, [&](std::size_t i, double sign) {
    const auto [least, most] = levels[i % levels.size()];
    return in.samples[i] + sign * doubt - (sign < 0 ? most : least);
  });
}

Bounds bounds_of(const Adaptive& step, const Colours& in) {
  const Size window{step.size, step.size};
  const bool is_mean = step.method == Adaptive::mean;
  const Mean mean =
      is_mean ? mean_of(Box{window, step.border}, in.shape, in.samples, in.alphas, in.outside)
              : mean_of(Gaussian{0, window, 0, step.border}, in.shape, in.samples, in.alphas, in.outside);
  const bool is_float = in.shape.type == Type::f32;
  const double doubt = is_mean && !is_float && in.doubt == 0 ? 0 : 1e-5 * magnitude_of(in, step.border);
  return mask_of(in, false, [&](std::size_t i, double sign) {
    const double base = mean.values[i] - sign * doubt;
    return in.samples[i] - (is_float ? base : stored(base, in.shape.type)) + step.c;
  });
}

Bounds bounds_of(const Normalize& step, const Colours& in) {
  const Type type = step.type.value_or(mask_type(in.type));
  const auto [lowest, highest] = visible_range(in);
  const double gain = lowest < highest ? white_of(type) / (highest - lowest) : 0;
  const double doubt = in.shape.type == Type::f32 ? 2 * in.doubt : 0;
  Bounds result{{}, {}, type, white_of(type)};
  for (const double sample : in.samples) {
    result.low.push_back(gain == 0 ? 0 : std::max((sample - doubt - lowest) * gain, 0.0));
    result.high.push_back(gain == 0 ? 0 : (sample + doubt - lowest) * gain);
  }
  return result;
}

}  // namespace halotile::test
