#include "lib/filters/alpha.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "lib/filters/precision.hpp"
#include "lib/filters/term.hpp"

namespace halotile {
namespace {

using kernels::Accumulator;
using kernels::Combine;
using kernels::Image;
using kernels::Linear;
using kernels::Term;
using kernels::Unweigh;

double total_of(const Linear& filter) {
  double total = 0;
  for (const Term& term : filter.terms) total += sum_of(term);
  return total;
}

/// No weight is negative, once it is scaled.
bool smooths(const Linear& filter) {
  const Term& term = filter.terms.front();
  return filter.terms.size() == 1 && sum_of(term) * scale_of(filter) > 0 &&
         std::abs(sum_of(term)) == gain_of(term);
}

/// Whether filtering alpha as one more channel leaves an opaque image opaque.
bool keeps_opaque(const Linear& filter, Type in, Type out) {
  return in == out && in != Type::f32 && filter.border.mode != Border::constant &&
         filter.finish.offset == 0 &&
         std::abs(total_of(filter) * scale_of(filter) - 1) * kernels::opaque_of(in) < 0.25;
}

/// Whether sums of weighed samples are, in an opaque window, the plain filter's to the last bit.
bool sums_alike(const Linear& plain) {
  return plain.accumulator == Accumulator::f32 && plain.border.mode != Border::constant;
}

/// What an opaque alpha is weighed to. A constant border is opaque, and has one value for all channels, so
/// that value must stand for opaque. For black it is one that is too small to tell from black.
float unit_of(const Border& border, Type in) {
  if (border.mode != Border::constant) return kernels::opaque_of(in);
  constexpr float kNearlyBlack = 0x1p-64F;
  return std::abs(border.value) < kNearlyBlack ? kNearlyBlack : static_cast<float>(border.value);
}

/// The plain filter's weights on f32 samples, with nothing finished.
Linear summing(const Linear& plain, float unit) {
  Linear sums{.terms = plain.terms,
              .border = {plain.border.mode, unit},
              .shares_sums = plain.shares_sums,
              .combine = plain.combine};
  const bool has_own_order = !plain.exact && plain.accumulator == Accumulator::f32;
  return has_own_order ? sums : with_precision(sums, Type::f32, Type::f32);
}

/// How far the plain filter's result may lie from the unrounded weighted one in an opaque window.
float reach_of(const Linear& plain, double weighted_error, Type in, Type out) {
  const double plain_error = plain.exact ? 0 : rounding_bound(plain);
  const double levels = (weighted_error + plain_error) * std::abs(scale_of(plain)) * peak_of(in) +
                        std::abs(plain.finish.offset) * 0x1p-21 + (plain.dropped_bits > 0 ? 0x1p-8 : 0);
  return std::nextafter(static_cast<float>(levels + (out == Type::f32 ? 0 : 0.5)),
                        std::numeric_limits<float>::max());
}

class Weighting {
 public:
  Weighting(Graph& graph, const Image& in, const Border& border)
      : graph_(graph),
        in_(in),
        floats_(retyped(in.format, Type::f32)),
        unit_(unit_of(border, in.format.type)),
        weighed_(
            graph.add(kernels::Weigh{unit_, in.format.type != Type::f32 && border.mode != Border::constant},
                      floats_, in)) {}

  /// For one term, or the sum of two. With `own_alpha`, a smoothing filter too leaves alpha alone.
  Image filtered(const Linear& plain, Type out, bool own_alpha) {
    const Type in = in_.format.type;
    const Linear sums = summing(plain, unit_);
    const double error = rounding_bound(sums) * sums.finish.scale;
    Unweigh unweigh{.divides = smooths(plain),
                    .per_unit = 1 / unit_,
                    .total = static_cast<float>(total_of(plain)),
                    .slack = static_cast<float>(1.5 * error),
                    .finish = kernels::Scaling<float>(plain.finish)};
    own_alpha = own_alpha || !unweigh.divides;
    const bool plain_alpha = !own_alpha && keeps_opaque(plain, in, out);
    const std::optional<Image> own = own_alpha ? std::optional(in_) : std::nullopt;
    const Image summed = graph_.add(sums, floats_, weighed_);
    const kernels::Format result = retyped(in_.format, out);

    unweigh.alpha = own_alpha ? Unweigh::own : Unweigh::mean;
    if (sums_alike(plain) || in == Type::f32) {
      if (plain_alpha) unweigh.alpha = Unweigh::plain;
      return graph_.add(unweigh, result, summed, own);
    }

    // f32 cannot tell which way the plain filter's finer sums round, so that filter runs too, and decides.
    unweigh.finish.half_up = false;
    const Image unrounded = graph_.add(unweigh, floats_, summed, own);
    const Image without_hidden = graph_.add(kernels::Rescale{}, in_.format, in_);
    return graph_.add(kernels::Settle{out, reach_of(plain, error, in, out), plain_alpha}, result, unrounded,
                      graph_.add(plain, result, without_hidden));
  }

 private:
  Graph& graph_;
  Image in_;
  kernels::Format floats_;
  float unit_;
  Image weighed_;
};

Image filtered_opaque(Graph& graph, const Linear& plain, const Image& in, Type out) {
  if (in.format.type == Type::f32 && !sums_alike(plain)) graph.equals_weighted = false;
  const Image result = graph.add(plain, retyped(in.format, out), in);
  if (plain.exact && keeps_opaque(plain, in.format.type, out)) return result;
  return graph.add(kernels::MakeOpaque{}, result.format, result);
}

}  // namespace

Image filtered_with_alpha(Graph& graph, const Linear& plain, const Image& in, Type out) {
  if (graph.for_opaque) return filtered_opaque(graph, plain, in, out);
  Weighting weighting(graph, in, plain.border);
  const auto term_alone = [&](std::size_t term) {
    Linear part = plain;
    part.terms = {plain.terms[term]};
    part.combine = Combine::none;
    return weighting.filtered(part, out, true);
  };
  if (plain.combine == Combine::unsharp) {
    return graph.add(kernels::UnsharpMix{plain.sharpening}, in.format, in, term_alone(0));
  }
  if (plain.combine == Combine::magnitude) {
    const Image across = term_alone(0);
    return graph.add(kernels::Magnitude{}, across.format, across, term_alone(1));
  }
  return weighting.filtered(plain, out, false);
}

}  // namespace halotile
