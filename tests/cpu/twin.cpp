#include "tests/cpu/twin.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

namespace halotile::kernels::test {
namespace {

struct Place {
  const Samples& image;
  int x;
  int y;
  int channel;
};

double stored(double value, Type type) {
  if (type == Type::f32) return static_cast<float>(value);
  if (std::isnan(value)) return 0;
  return static_cast<double>(std::lrint(std::clamp<double>(value, lowest_of(type), highest_of(type))));
}

template <class Sum, class Value>
Sum run_of(std::span<const double> weights, int first, Value value_at) {
  Sum run = 0;
  for (int tap = first; tap < std::min<int>(first + kRun, static_cast<int>(weights.size())); ++tap) {
    run = std::fma(static_cast<Sum>(weights[tap]), value_at(tap), run);
  }
  return run;
}

template <class Sum, class Value>
Sum total_of(std::span<const double> weights, Value value_at) {
  Sum total = 0;
  for (int first = 0; first < std::ssize(weights); first += kRun) {
    total += run_of<Sum>(weights, first, value_at);
  }
  return total;
}

template <class Sum, class Value>
Sum tree_of(int first, int taps, Value value_at) {
  if (taps == 1) return value_at(first);
  return tree_of<Sum>(first, taps / 2, value_at) + tree_of<Sum>(first + taps / 2, taps / 2, value_at);
}

template <class Sum, class Value>
Sum total_of_trees(int taps, Value value_at) {
  Sum total = 0;
  for (int first = 0; first < taps; first += kRun) {
    Sum run = 0;
    int tap = first;
    for (const int size : {16, 4, 1}) {
      for (; tap + size <= std::min(first + kRun, taps); tap += size)
        run += tree_of<Sum>(tap, size, value_at);
    }
    total += run;
  }
  return total;
}

/// `phase` is the output's row within its group.
template <class Sum, class Value>
Sum shared_total_of(std::span<const double> ones, int phase, Value value_at) {
  Sum total = 0;
  for (int first = 0; first < std::ssize(ones); first += kRun) {
    const int end = std::min(first + kRun, static_cast<int>(ones.size()));
    if (end - first < kGroup) return total + run_of<Sum>(ones, first, value_at);
    const int shared = first + kGroup - 1 - phase;
    Sum upper = 0;
    for (int tap = shared; tap < end - phase; ++tap) upper += value_at(tap);
    for (int tap = shared - 1; tap >= first; --tap) upper += value_at(tap);
    Sum lower = 0;
    for (int tap = end - phase; tap < end; ++tap) lower += value_at(tap);
    total += upper + lower;
  }
  return total;
}

template <class Sum>
Sum sum_of(const Linear& linear, const Term& term, const Place& place) {
  const Border border = linear.border;
  const auto sample = [&](int column, int row) {
    const int x = folded(place.x + column - term.anchor.x, place.image.size.width, border.mode);
    const int y = folded(place.y + row - term.anchor.y, place.image.size.height, border.mode);
    return static_cast<Sum>(x < 0 || y < 0 ? border.value : place.image.at(x, y, place.channel));
  };
  if (term.separable) {
    const auto across = [&](int row) {
      const auto in_row = [&](int column) { return sample(column, row); };
      const Sum sum = linear.shares_sums ? total_of_trees<Sum>(term.size.width, in_row)
                                         : total_of<Sum>(term.across(), in_row);
      const Sum unit = std::ldexp(Sum{1}, linear.dropped_bits);
      return linear.dropped_bits > 0 ? std::floor(sum / unit + Sum{0.5}) * unit : sum;
    };
    return linear.shares_sums ? shared_total_of<Sum>(term.down(), place.y % kGroup, across)
                              : total_of<Sum>(term.down(), across);
  }
  Sum total = 0;
  const std::size_t height = term.size.height;
  for (int top = 0; top < term.size.height; top += kRun) {
    for (int column = 0; column < term.size.width; ++column) {
      total += run_of<Sum>(std::span(term.weights).subspan(column * height, height), top,
                           [&](int row) { return sample(column, row); });
    }
  }
  return total;
}

template <class Sum>
double linear_at(const Linear& linear, Type out, const Place& place) {
  Sum sum = sum_of<Sum>(linear, linear.terms[0], place);
  if (linear.terms.size() == 2) {
    const Sum other = sum_of<Sum>(linear, linear.terms[1], place);
    if (linear.combine == Combine::magnitude) {
      return stored(std::sqrt(std::fma(sum, sum, other * other)), out);
    }
    sum += other;
  }
  const Scaling<Sum> how(linear.finish);
  const Sum value = how.divisor == 1 ? std::fma(sum, how.scale, how.offset) : sum / how.divisor + how.offset;
  const double result = stored(how.half_up ? std::floor(value + Sum{0.5}) : value, out);
  if (linear.combine != Combine::unsharp) return result;

  const auto source = static_cast<float>(place.image.at(place.x, place.y, place.channel));
  const float detail = source - static_cast<float>(result);
  if (std::abs(detail) < linear.sharpening.threshold) return source;
  return stored(std::fma(detail, linear.sharpening.amount, source), out);
}

double luma_at(const Luma& luma, Type type, const Place& place) {
  const auto channel = [&](int index) { return static_cast<float>(place.image.at(place.x, place.y, index)); };
  if (place.image.channels < 3) return channel(0);
  const float red = channel(luma.blue_first ? 2 : 0);
  const float blue = channel(luma.blue_first ? 0 : 2);
  if (type == Type::f32) return std::fma(red, 0.299F, std::fma(channel(1), 0.587F, blue * 0.114F));
  if (type == Type::s16)
    return std::floor((19595.0 * red + 38470.0 * channel(1) + 7471.0 * blue) / 65536 + 0.5);
  return std::floor((9798.0 * red + 19235.0 * channel(1) + 3735.0 * blue) / 32768 + 0.5);
}

double output_at(const Pass& pass, const Place& place) {
  if (const auto* luma = std::get_if<Luma>(&pass.operation)) return luma_at(*luma, pass.in.type, place);
  if (const auto* rescale = std::get_if<Rescale>(&pass.operation)) {
    const auto sample = static_cast<float>(place.image.at(place.x, place.y, place.channel));
    const float value = std::fma(sample, rescale->scale, rescale->offset);
    return stored(rescale->absolute ? std::abs(value) : value, pass.out.type);
  }
  const auto& linear = std::get<Linear>(pass.operation);
  // A double holds every fixed-point sum, and its scaled value, exactly.
  return linear.accumulator == Accumulator::f32 ? linear_at<float>(linear, pass.out.type, place)
                                                : linear_at<double>(linear, pass.out.type, place);
}

}  // namespace

int folded(int at, int length, Border::Mode mode) {
  if (at >= 0 && at < length) return at;
  if (mode == Border::constant) return -1;
  if (mode == Border::replicate || length == 1) return std::clamp(at, 0, length - 1);
  if (mode == Border::wrap) return (at % length + length) % length;
  const int edge = mode == Border::reflect ? 1 : 0;
  while (at < 0 || at >= length) at = at < 0 ? -at - edge : 2 * (length - 1) + edge - at;
  return at;
}

Samples twin(const Pass& pass, const Samples& in, Rect area) {
  Samples out{{area.width, area.height}, pass.out.channels, {}};
  for (int y = area.y; y < area.y + area.height; ++y) {
    for (int x = area.x; x < area.x + area.width; ++x) {
      for (int channel = 0; channel < out.channels; ++channel) {
        out.values.push_back(output_at(pass, {in, x, y, channel}));
      }
    }
  }
  return out;
}

}  // namespace halotile::kernels::test
