// The numbers behind the words in FilterInfo::tolerance.
#include <algorithm>
#include <cmath>

#include "halotile/registry.hpp"
#include "lib/filters/lower.hpp"
#include "lib/filters/term.hpp"
#include "table.hpp"

namespace halotile {
namespace {

using kernels::Linear;
using kernels::Pass;
using registry::Match;

constexpr int kLargestExactBox = 127;
constexpr double kFloatError = 1e-5;
constexpr double kWholeFloats = 0x1p24;  // OpenCV sums in f32, which holds every integer below this.

/// The most that any sum on the way to a result can be: sum|weights| x max|input|, and the offset.
double largest_sum(const Pass& pass, double magnitude) {
  if (const auto* rescale = std::get_if<kernels::Rescale>(&pass.operation)) {
    return std::abs(rescale->scale) * magnitude + std::abs(rescale->offset);
  }
  const auto* linear = std::get_if<Linear>(&pass.operation);
  if (linear == nullptr) return magnitude;
  if (linear->border.mode == Border::constant) magnitude = std::max(magnitude, std::abs(linear->border.value));
  double gain = 0;
  for (const kernels::Term& term : linear->terms) gain += gain_of(term);
  const kernels::Finish& finish = linear->finish;
  return gain * magnitude * std::abs(finish.scale / finish.divisor) + std::abs(finish.offset);
}

bool is_exact(Match match, const Pass& pass, double largest) {
  if (match == Match::luma) return pass.in.type == Type::u8 || pass.in.type == Type::u16;
  if (match == Match::rounded) return false;
  const auto& linear = std::get<Linear>(pass.operation);
  const kernels::Finish& finish = linear.finish;
  if (match == Match::box) {
    const auto [width, height] = linear.terms.front().size;
    return pass.in.type == Type::u8 && width * height % 2 == 1 && std::max(width, height) <= kLargestExactBox;
  }
  if (match == Match::integer_kernel) {
    const double finishing[] = {finish.scale, finish.offset};
    return linear.exact && finish.divisor == 1 && all_integers(finishing) && largest < kWholeFloats;
  }
  return finish.half_up;  // Only OpenCV's fixed-point Gaussian rounds so.
}

}  // namespace

double tolerance(const Step& step, const Shape& input, double magnitude) {
  const Pass pass = lower(step, {input.type, input.channels}, ChannelOrder::rgb);
  const Match match = registry::table()[step.index()].match;
  const double largest = largest_sum(pass, magnitude);
  const double rounding = pass.out.type == Type::f32 ? kFloatError * largest : 1;
  const double own = is_exact(match, pass, largest) ? 0 : rounding;
  if (match != Match::unsharp) return own;

  // A blur that is off may also carry a sample across the threshold.
  const Unsharp& unsharp = std::get<Unsharp>(step);
  return rounding + (own > 0 ? unsharp.amount * (own + unsharp.threshold) : 0);
}

}  // namespace halotile
