// Alpha and linear light in float64, from docs/accuracy.md and the reference of the plain filters.
#include <algorithm>
#include <cmath>

#include "edge_reference.hpp"
#include "reference.hpp"
#include "sampling_reference.hpp"

namespace halotile::test {
namespace {

bool holds_srgb(Type type) { return type == Type::u8 || type == Type::u16; }
double top_of(Type type) {
  return type == Type::u8 ? 255 : type == Type::u16 ? 65535 : type == Type::s16 ? 32767 : 1;
}

double held(double value, Type type) {
  return type == Type::f32 ? value : std::clamp(value, type == Type::s16 ? -32768.0 : 0.0, top_of(type));
}

double decoded(double value, double white) {
  const double x = value / white;
  return white * (x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4));
}

double encoded(double value, double white) {
  const double x = value / white;
  return white * (x <= 0.0031308 ? x * 12.92 : 1.055 * std::pow(x, 1 / 2.4) - 0.055);
}

/// Before encoding and rounding. Alpha is from 0 to 1, and is repeated for each colour.
struct Exact {
  Samples colours;
  Samples alphas;
  double scale = 0;
  bool smoothed = false;  ///< Alpha too.
};

class Weighted {
 public:
  Weighted(const ConstView& input, Light light)
      : type_(input.shape.type),
        has_alpha_(input.alpha == Alpha::straight),
        in_light_(light == Light::linear),
        colours_{input.shape.width, input.shape.height, input.shape.channels - (has_alpha_ ? 1 : 0),
                 in_light_ ? Type::f32 : type_} {
    const Samples samples = samples_of(input);
    for (std::size_t pixel = 0; pixel < samples.size(); pixel += input.shape.channels) {
      for (int c = 0; c < colours_.channels; ++c) {
        in_.colours.push_back(as_seen(samples[pixel + c]));
        in_.alphas.push_back(has_alpha_ ? samples[pixel + colours_.channels] / top_of(type_) : 1);
        in_.scale = std::max(in_.scale, std::abs(in_.colours.back()));
      }
    }
  }

  template <class Filter>
  Expected operator()(const Filter& step) const {
    const Exact exact = filtered(step);
    return between(exact, exact, type_after(step));
  }

  Expected operator()(const Gradient& step) const {
    const auto slope = [&](Derivative which) {
      return step.method == Gradient::sobel ? filtered(Sobel{.derivative = which, .border = step.border})
                                            : filtered(Scharr{which, step.border});
    };
    Exact length = slope(Derivative::x);
    std::ranges::transform(length.colours, slope(Derivative::y).colours, length.colours.begin(),
                           [](double x, double y) { return std::hypot(x, y); });
    return between(length, length, Type::f32);
  }

  /// The blur is an image of the type that is filtered, and the result falls as it rises.
  Expected operator()(const Unsharp& step) const {
    const Exact blurred = filtered(Gaussian{.sigma = step.sigma, .border = step.border});
    const auto mixed = [&](double sign) {
      Exact result{in_.colours, in_.alphas, (1 + step.amount) * blurred.scale};
      for (std::size_t i = 0; i < in_.colours.size(); ++i) {
        const double blur =
            blurred.colours[i] + sign * (colours_.type == Type::f32 ? 1e-6 * blurred.scale : 1);
        const double detail = in_.colours[i] - blur;
        if (std::abs(detail) >= step.threshold) result.colours[i] += step.amount * detail;
      }
      return result;
    };
    return between(mixed(1), mixed(-1), type_);
  }

  Expected operator()(const Median& step) const { return (*this)(Percentile{50, step.size, step.border}); }

  /// Hidden colour counts as 0, and alpha is ranked too.
  Expected operator()(Percentile step) const {
    Shape floats = colours_;
    floats.type = Type::f32;
    Samples seen = in_.colours;
    std::ranges::transform(seen, in_.alphas, seen.begin(),
                           [](double colour, double alpha) { return alpha == 0 ? 0 : colour; });
    step.border.value = as_seen(stored(step.border.value, type_));
    const Exact exact{ranked(step, floats, seen),
                      ranked({step.percent, step.size, {step.border.mode, 1}}, floats, in_.alphas),
                      in_.scale};
    return between(exact, exact, type_);
  }

  template <Morph kKind>
  Expected operator()(const Morphology<kKind>& step) const {
    const Dilate how{step.size,
                     step.shape,
                     step.iterations,
                     {step.border.mode, as_seen(stored(step.border.value, type_))}};
    const Exact exact{morphed(kKind, how, colours_, in_.colours, in_.alphas), in_.alphas, in_.scale};
    return between(exact, exact, type_);
  }

  template <EdgeStep Filter>
  Expected operator()(const Filter& step) const {
    const Bounds bounds = bounds_of(step, {colours_, type_, in_.colours, in_.alphas,
                                           as_seen(stored(border_value(step), type_)), 1e-6 * top_of(type_)});
    Samples alphas;
    for (std::size_t i = 0; i < in_.alphas.size(); i += in_.alphas.size() / bounds.low.size())
      alphas.push_back(in_.alphas[i]);
    return between({bounds.low, alphas, bounds.scale}, {bounds.high, alphas, bounds.scale}, bounds.type);
  }

  /// A constant border is transparent if it is 0, and otherwise opaque.
  template <MovingStep Filter>
  Expected operator()(const Filter& step) const {
    const double outside = as_seen(stored(border_value_of(step), type_));
    Samples weighed = in_.colours;
    std::ranges::transform(weighed, in_.alphas, weighed.begin(), std::multiplies());
    const Moved sums = moved_by(step, colours_, weighed, outside);
    const Moved shares = moved_by(step, colours_, in_.alphas, has_alpha_ && outside == 0 ? 0 : 1);
    const double scale = std::max(in_.scale, std::abs(outside));
    const auto colours = [&](double sign) {
      Exact exact{{}, {}, scale, true};
      for (std::size_t i = 0; i < sums.values.size(); ++i) {
        // Where weights of both signs cancel, what is left of alpha divides the sums' rounding.
        const double share = shares.values[i];
        const double colour = sums.values[i] / share;
        const double rounding =
            1e-6 * (scale + std::abs(colour)) * (shares.magnitudes[i] - share) / std::abs(share);
        exact.colours.push_back(share != 0 ? colour + sign * rounding : 0);
        exact.alphas.push_back(type_ == Type::f32 ? std::max(share, 0.0) : std::clamp(share, 0.0, 1.0));
      }
      return exact;
    };
    return between(colours(-1), colours(1), type_, {sums.shape.width, sums.shape.height});
  }

  Expected operator()(const Gray& step) const {
    Exact gray{in_light_ ? Samples() : reference(step, colours_, in_.colours).lowest, {}, in_.scale};
    if (!in_light_) {
      // The middle of what the plain step may give.
      std::ranges::transform(gray.colours, reference(step, colours_, in_.colours).highest,
                             gray.colours.begin(), [](double low, double high) { return (low + high) / 2; });
    }
    for (std::size_t i = 0; i < in_.colours.size(); i += colours_.channels) {
      const double* const rgb = &in_.colours[i];
      if (in_light_)
        gray.colours.push_back(colours_.channels < 3 ? rgb[0]
                                                     : 0.2126 * rgb[0] + 0.7152 * rgb[1] + 0.0722 * rgb[2]);
      gray.alphas.push_back(in_.alphas[i]);
    }
    return between(gray, gray, type_);
  }

  Expected operator()(const Convert& step) const {
    const Expected plain = reference(step, colours_, in_.colours);
    const Exact exact{plain.unrounded, in_.alphas, plain.scale};
    return between(exact, exact, step.type);
  }

 private:
  double as_seen(double value) const {
    return in_light_ && holds_srgb(type_) ? decoded(value, top_of(type_)) : value;
  }
  Type type_after(const Step& step) const { return reference(step, {1, 1, 1, type_}, {0}).shape.type; }

  template <class Filter>
  Exact filtered(Filter step) const {
    const double outside =
        as_seen(type_ == Type::f32 ? step.border.value : held(std::rint(step.border.value), type_));
    const auto plainly = [&](const Shape& shape, const Samples& samples, double border) {
      step.border.value = border;
      return reference(step, shape, samples);
    };
    const Shape one{1, 1, 1, colours_.type};
    const double delta = plainly(one, {0}, 0).unrounded[0];
    const Expected of_ones = plainly(one, {1}, 1);
    const double total = of_ones.unrounded[0] - delta;

    Samples weighed = in_.colours;
    std::ranges::transform(weighed, in_.alphas, weighed.begin(), std::multiplies());
    const Samples sums = plainly(colours_, weighed, outside).unrounded;
    const Samples visible = plainly(colours_, in_.alphas, 1).unrounded;
    Exact result{
        sums, in_.alphas,
        of_ones.scale * std::max(in_.scale, step.border.mode == Border::constant ? std::abs(outside) : 0) +
            std::abs(delta),
        total > 0 && total > of_ones.scale * (1 - 1e-12)};
    for (std::size_t i = 0; i < sums.size(); ++i) {
      if (result.smoothed) {
        const double share = result.alphas[i] = (visible[i] - delta) / total;
        result.colours[i] = share > 0 ? (sums[i] - delta) / share + delta : 0;
      } else {
        result.colours[i] += in_.colours[i] * (total - (visible[i] - delta));
      }
    }
    return result;
  }

  /// One level for integers, and another for each million that the sums reach.
  Expected between(const Exact& low, const Exact& high, Type type, Size size = {}) const {
    if (size == Size{}) size = {colours_.width, colours_.height};
    const bool encodes = in_light_ && holds_srgb(type);
    const auto bound = [&](const Exact& exact, std::size_t i, double sign) {
      const double value = exact.colours[i];
      if (type == Type::f32) return value + sign * 1e-5 * exact.scale;
      if (!encodes) return held(value + sign * (1 + std::floor(exact.scale * 0x1p-20)), type);
      const double cancelled = exact.smoothed ? 0 : 1e-6 * exact.scale;  // The curve is steep near black.
      return held(encoded(value + sign * cancelled, top_of(type)) + sign, type);
    };
    const int colours = static_cast<int>(low.colours.size()) / (size.width * size.height);
    Expected expected{{size.width, size.height, colours + (has_alpha_ ? 1 : 0), type}, {}, {}};
    for (std::size_t i = 0; i < low.colours.size(); ++i) {
      expected.lowest.push_back(bound(low, i, -1));
      expected.highest.push_back(bound(high, i, 1));
      if (!has_alpha_ || (i + 1) % colours != 0) continue;
      const double slack = type == Type::f32 ? 1e-5 : low.smoothed ? 1 : 0.51;
      expected.lowest.push_back(low.alphas[i] * top_of(type) - slack);
      expected.highest.push_back(low.alphas[i] * top_of(type) + slack);
    }
    return expected;
  }

  Type type_;
  bool has_alpha_;
  bool in_light_;
  Shape colours_;  ///< Its type chooses the weights.
  Exact in_;
};

}  // namespace

Expected reference(const Step& step, const ConstView& input, Light light) {
  return std::visit(Weighted(input, light), step);
}

testing::AssertionResult meets_where_visible(const ConstView& actual, Expected expected) {
  if (actual.alpha == Alpha::straight && actual.shape == expected.shape) {
    const Samples samples = samples_of(actual);
    const std::size_t colours = actual.shape.channels - 1;
    for (std::size_t i = 0; i < samples.size(); i += colours + 1) {
      if (samples[i + colours] != 0) continue;
      std::fill_n(&expected.lowest[i], colours, 0);
      std::fill_n(&expected.highest[i], colours, 0);
    }
  }
  return meets(actual, expected);
}

}  // namespace halotile::test
