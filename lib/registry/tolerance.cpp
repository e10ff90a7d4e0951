// The numbers behind the words in FilterInfo::tolerance.
#include <algorithm>
#include <cmath>

#include "halotile/registry.hpp"
#include "lib/filters/lower.hpp"
#include "lib/filters/term.hpp"
#include "sampling_tolerance.hpp"
#include "table.hpp"

namespace halotile {
namespace {

using kernels::is_unsigned;
using kernels::Linear;
using kernels::Pass;
using registry::Match;

constexpr int kLargestExactBox = 127;
constexpr int kSmallestDft = 50;             // From this many weights on, filter2D may multiply spectra.
constexpr double kCoarseGaussianError = 16;  // OpenCV's fixed-point weights beyond 65 taps, on stripes.
constexpr double kFloatError = 1e-5;
constexpr double kWholeFloats = 0x1p24;  // OpenCV sums in f32, which holds every integer below this.

double with_border(double magnitude, const Border& border) {
  return border.mode == Border::constant ? std::max(magnitude, std::abs(border.value)) : magnitude;
}

/// The most that any sum on the way to a result can be: sum|weights| x max|input|, and the offset.
double largest_sum(const Pass& pass, double magnitude) {
  if (const auto* rescale = std::get_if<kernels::Rescale>(&pass.operation)) {
    return std::abs(rescale->scale) * magnitude + std::abs(rescale->offset);
  }
  const auto* linear = std::get_if<Linear>(&pass.operation);
  if (linear == nullptr) return magnitude;
  magnitude = with_border(magnitude, linear->border);
  double gain = 0;
  for (const kernels::Term& term : linear->terms) gain += gain_of(term);
  const kernels::Finish& finish = linear->finish;
  return gain * magnitude * std::abs(finish.scale / finish.divisor) + std::abs(finish.offset);
}

/// What rounding alone explains. Once sums run to millions, OpenCV's f32 costs whole levels.
double rounding_error(Type out, double largest) {
  return out == Type::f32 ? kFloatError * largest : 1 + std::floor(largest * 0x1p-20);
}

bool is_exact(Match match, const Pass& pass, double largest) {
  const auto& linear = std::get<Linear>(pass.operation);
  const auto [width, height] = linear.terms.front().size;
  if (match == Match::box) {
    return pass.in.type == Type::u8 && width * height % 2 == 1 && std::max(width, height) <= kLargestExactBox;
  }
  const bool may_take_dft = match == Match::integer_grid && width * height >= kSmallestDft;
  if (may_take_dft && (pass.out.type == Type::f32 || rounding_error(pass.out.type, largest) > 1))
    return false;
  const double finishing[] = {linear.finish.scale, linear.finish.offset};
  return linear.exact && linear.finish.divisor == 1 && all_integers(finishing) && largest < kWholeFloats;
}

/// Beyond u8, OpenCV interpolates its weights in a table of 4096 bins over the image's range.
double table_error(const Bilateral& step, const Shape& input, double magnitude) {
  if (input.type == Type::u8) return 0;
  const double bin = 2 * magnitude / 4096;
  return bin * std::min(bin / step.range, 1.0);
}

}  // namespace

double tolerance(const Step& step, const Shape& input, double magnitude) {
  const Pass pass = plain_pass(step, {input.type, input.channels});
  const double largest = largest_sum(pass, magnitude);
  const double rounding = rounding_error(pass.out.type, largest);
  const double white = kernels::opaque_of(pass.out.type);
  const auto of_gaussian = [&] {
    if (!is_unsigned(input.type)) return rounding;
    return std::get<Linear>(pass.operation).finish.half_up ? 0 : kCoarseGaussianError;
  };

  switch (const Match match = registry::table()[step.index()].match) {
    case Match::gaussian:
      return of_gaussian();
    case Match::unsharp: {
      // A blur that is off may also carry a sample across the threshold.
      const auto& unsharp = std::get<Unsharp>(step);
      const double blur = of_gaussian();
      return rounding + (blur > 0 ? unsharp.amount * (blur + unsharp.threshold) : 0);
    }
    case Match::box:
    case Match::integer_kernel:
    case Match::integer_grid:
      return is_exact(match, pass, largest) ? 0 : rounding;
    case Match::luma:
      return is_unsigned(input.type) ? 0 : rounding;
    case Match::exact:
      return 0;
    case Match::bilateral: {
      const auto& bilateral = std::get<Bilateral>(step);
      const double peak = with_border(magnitude, bilateral.border);
      return rounding_error(input.type, peak) + table_error(bilateral, input, peak);
    }
    case Match::guided: {
      const auto& guided = std::get<Guided>(step);
      const double peak = with_border(magnitude, guided.border);
      return rounding_error(input.type, peak) + 2e-6 * peak * peak / std::sqrt(guided.eps);
    }
    // Where a mask is not exact, a sample that is near its threshold may turn from black to white.
    case Match::canny:
      return input.type == Type::u8 ? 0 : white;
    case Match::threshold:
      return input.type != Type::f32 || std::get<Threshold>(step).value ? 0 : white;
    case Match::adaptive: {
      const auto& adaptive = std::get<Adaptive>(step);
      const int largest_exact = adaptive.method == Adaptive::mean          ? kLargestExactBox
                                : adaptive.border.mode == Border::constant ? 9
                                                                           : kernels::kRun - 1;
      return input.type == Type::u8 && adaptive.size <= largest_exact ? 0 : white;
    }
    case Match::normalize:
      return rounding_error(pass.out.type, white);
    case Match::resize:
    case Match::pyramid:
    case Match::warp: {
      const kernels::Sampling& how = *kernels::sampling_of(pass);
      const double peak = with_border(magnitude, how.border);
      const SamplingError error = sampling_error(how, input, peak);
      return error.exact ? 0 : rounding_error(input.type, error.gain * peak) + error.beyond_rounding;
    }
    case Match::rounded:
      break;
  }
  return rounding;
}

}  // namespace halotile
