#include "lib/filters/precision.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "lib/filters/term.hpp"

namespace halotile {
namespace {

using kernels::Accumulator;
using kernels::Finish;
using kernels::Linear;
using kernels::Term;

constexpr int kMostFractionBits = 16;
constexpr double kFloatTolerance = 1e-5;

bool is_integer(double value) { return value == std::rint(value); }
bool is_power_of_two(double value) { return value > 0 && value == std::ldexp(1, std::ilogb(value)); }

double gain_of(const Linear& filter) {
  double gain = 0;
  for (const Term& term : filter.terms) gain += halotile::gain_of(term);
  return gain;
}

/// Two passes cost less than a grid from a dozen weights on.
void factor_if_cheaper(Linear& filter) {
  Term& term = filter.terms.front();
  if (filter.terms.size() > 1 || term.separable || term.weights.size() <= 12) return;
  if (auto product = factored(term)) term = *product;
}

/// Turns weights such as 0.25 into integers, and returns whether all could be.
bool make_integers(Linear& filter) {
  for (Term& term : filter.terms) {
    for (const std::span<double> weights : factors_of(term)) {
      for (int bits = 0; !all_integers(weights); ++bits) {
        if (bits == kMostFractionBits || filter.terms.size() > 1) return false;
        for (double& weight : weights) weight *= 2;
        if (filter.finish.divisor == 1) {
          filter.finish.scale /= 2;
        } else {
          filter.finish.divisor *= 2;
        }
      }
    }
  }
  return true;
}

void divide_by_multiplying(Finish& finish) {
  finish.scale /= finish.divisor;
  finish.divisor = 1;
}

/// The largest sum, with the offset counted in the sum's own units.
double largest_sum(const Linear& filter, Type in) {
  const Finish& finish = filter.finish;
  const double offset = finish.offset == 0 ? 0 : finish.offset * finish.divisor / finish.scale;
  return peak_of(in) * gain_of(filter) + std::abs(offset);
}

bool fits_i32(const Linear& filter, Type in) {
  const Finish& finish = filter.finish;
  return finish.divisor == 1 && is_power_of_two(finish.scale) && finish.scale <= 1 && !finish.half_up &&
         is_integer(finish.offset / finish.scale) && largest_sum(filter, in) + 1 / finish.scale < 0x1p31;
}

std::optional<Linear> as_exact(Linear filter, Type in, Type out) {
  if (!make_integers(filter) || largest_sum(filter, in) >= 0x1p50) return std::nullopt;
  filter.exact = true;
  factor_if_cheaper(filter);

  Finish& finish = filter.finish;
  if (is_power_of_two(std::abs(finish.divisor))) divide_by_multiplying(finish);
  const double largest = largest_sum(filter, in);
  // A quotient needs a spare bit to be told from a tie, and a product with a reciprocal needs two.
  if (largest < (finish.divisor == 1 ? 0x1p24 : 0x1p23)) {
    filter.accumulator = Accumulator::f32;
  } else {
    filter.accumulator = out != Type::f32 && fits_i32(filter, in) ? Accumulator::i32 : Accumulator::f64;
  }
  const bool has_no_ties = std::abs(std::fmod(finish.divisor, 2)) == 1 && is_integer(finish.offset);
  if (has_no_ties && out != Type::f32 && (filter.accumulator == Accumulator::f64 || largest < 0x1p22)) {
    divide_by_multiplying(finish);
  }
  return filter;
}

/// For a grid on 8-bit samples: 16-bit weights at the finest scale whose sums fit, if that is fine enough.
std::optional<Linear> as_quantised(const Linear& real) {
  const std::vector<double>& weights = real.terms.front().weights;
  const double scale = real.finish.scale / real.finish.divisor;
  for (int bits = 23; bits >= 0; --bits) {
    Linear fixed = real;
    fixed.finish = {.scale = std::ldexp(1, -bits)};
    const auto nearest = [bits](double value) { return std::rint(std::ldexp(value, bits)); };
    fixed.finish.offset = nearest(real.finish.offset) * fixed.finish.scale;
    double error = std::abs(fixed.finish.offset - real.finish.offset);
    double largest = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const double weight = fixed.terms.front().weights[i] = nearest(weights[i] * scale);
      error += 255 * std::abs(weight * fixed.finish.scale - weights[i] * scale);
      largest = std::max(largest, std::abs(weight));
    }
    if (largest > kernels::kLargestFixedWeight || !fits_i32(fixed, Type::u8)) continue;
    if (error >= 0.5) break;
    fixed.accumulator = Accumulator::i32;
    fixed.exact = true;
    return fixed;
  }
  return std::nullopt;
}

/// Follows a sum in the order that plan.hpp fixes. Each operation errs by at most one rounding of its
/// result, so `roundings` times the unit roundoff times max|input| bounds the error.
struct ErrorBound {
  double total = 0;
  double roundings = 0;

  void add_run(std::span<const double> taps) {
    double run = 0;
    for (const double tap : taps) roundings += run += std::abs(tap);
    total += run;
    roundings += run + total;  // The weights' own rounding, and the addition to the total.
  }

  static std::span<const double> run_at(std::span<const double> line, std::size_t first) {
    return line.subspan(first, std::min<std::size_t>(kernels::kRun, line.size() - first));
  }

  static ErrorBound of_lines(std::span<const double> weights, std::size_t length) {
    ErrorBound bound;
    for (std::size_t first = 0; first < length; first += kernels::kRun) {
      for (std::size_t line = 0; line < weights.size(); line += length) {
        bound.add_run(run_at(weights.subspan(line, length), first));
      }
    }
    return bound;
  }
};

double roundings_of(const Term& term) {
  if (!term.separable) return ErrorBound::of_lines(term.weights, term.size.height).roundings;
  const ErrorBound across = ErrorBound::of_lines(term.across(), term.size.width);
  const ErrorBound down = ErrorBound::of_lines(term.down(), term.size.height);
  return across.roundings * down.total + down.roundings * across.total;
}

/// Moves an extreme power of two from the weights to the finish, so that sums stay within f32's range.
void bring_near_one(Linear& filter) {
  if (filter.terms.size() > 1) return;
  for (const std::span<double> weights : factors_of(filter.terms.front())) {
    const double largest = std::ranges::max(weights, {}, [](double w) { return std::abs(w); });
    const int exponent = largest == 0 ? 0 : std::ilogb(largest);
    if (std::abs(exponent) < 32) continue;
    for (double& weight : weights) weight = std::ldexp(weight, -exponent);
    filter.finish.scale = std::ldexp(filter.finish.scale, exponent);
  }
}

/// Up to 3x3, one pass costs less than two.
void expand_if_cheaper(Linear& filter) {
  Term& term = filter.terms.front();
  if (filter.terms.size() > 1 || !term.separable || term.size.width > 3 || term.size.height > 3) return;
  Term grid{term.size, term.anchor, false, {}};
  for (const double across : term.across()) {
    for (const double down : term.down()) grid.weights.push_back(across * down);
  }
  term = grid;
}

Linear as_floating(Linear filter, Type in, Type out) {
  factor_if_cheaper(filter);
  expand_if_cheaper(filter);
  divide_by_multiplying(filter.finish);
  bring_near_one(filter);
  const Term& first = filter.terms.front();
  filter.shares_sums = filter.terms.size() == 1 && first.separable &&
                       std::max(first.size.width, first.size.height) >= kernels::kGroup &&
                       std::ranges::all_of(first.weights, [](double weight) { return weight == 1; });
  const double gain = gain_of(filter);
  filter.accumulator = Accumulator::f32;
  const double error = rounding_bound(filter);
  const double error_in_levels =
      error * std::abs(filter.finish.scale) * peak_of(in) + std::abs(filter.finish.offset) * 0x1p-23;
  const bool f32_will_do =
      in == Type::f32 || out == Type::f32 ? error <= kFloatTolerance * gain : error_in_levels <= 0.5;
  filter.accumulator = f32_will_do ? Accumulator::f32 : Accumulator::f64;
  if (!f32_will_do) return filter;
  for (Term& term : filter.terms) {
    for (double& weight : term.weights) weight = static_cast<float>(weight);
  }
  return filter;
}

}  // namespace

double peak_of(Type type) { return std::max(-kernels::lowest_of(type), kernels::highest_of(type)); }

double held_in(Type type, double value) {
  if (type == Type::f32) return static_cast<float>(value);
  return std::clamp<double>(std::rint(value), kernels::lowest_of(type), kernels::highest_of(type));
}

double rounding_bound(const Linear& filter) {
  double roundings = 3 * gain_of(filter);  // Joining two terms, and the finish with its rounded scale.
  if (filter.accumulator == Accumulator::f32) {
    for (const Term& term : filter.terms) roundings += roundings_of(term);
  }
  return roundings * 0x1p-24;
}

Linear with_precision(Linear filter, Type in, Type out) {
  filter.border.value = held_in(in, filter.border.value);

  if (in != Type::f32) {
    if (auto exact = as_exact(filter, in, out)) return *exact;
  }
  // Two passes of 16-bit weights would need sums of 38 bits, so separable filters stay in float.
  if (in == Type::u8 && out != Type::f32 && filter.terms.size() == 1 && !filter.terms.front().separable) {
    if (auto quantised = as_quantised(filter)) return *quantised;
  }
  return as_floating(filter, in, out);
}

}  // namespace halotile
