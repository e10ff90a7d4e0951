#include "lib/filters/lower.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "lib/filters/coefficients.hpp"
#include "lib/filters/precision.hpp"

namespace halotile {
namespace {

using kernels::Combine;
using kernels::Linear;
using kernels::Pass;
using kernels::Term;

/// Beyond this, OpenCV's fixed-point weights are too coarse to be worth matching.
constexpr std::size_t kLongestFixedGaussian = 65;

double sum_of(Term term) {
  double product = 1;
  for (const auto weights : factors_of(term)) product *= std::accumulate(weights.begin(), weights.end(), 0.0);
  return product;
}

Linear mean_of(const Term& term, const Border& border) {
  return {.terms = {term}, .border = border, .finish = {.divisor = sum_of(term)}};
}

Linear sum_of(const Term& first, const Term& second, const Border& border) {
  return {.terms = {first, second}, .border = border, .combine = Combine::sum};
}

/// As fine as signed 16-bit weights, and sums that f64 holds exactly, allow.
int finest_bits(const Taps& taps) { return std::min(21, std::ilogb(32000 / std::ranges::max(taps))); }

Linear fixed_point_blur(const Taps& across, const Taps& down, Size bits, const Border& border) {
  return {
      .terms = {separable_term(fixed_point_taps(across, bits.width), fixed_point_taps(down, bits.height))},
      .border = border,
      .finish = {.scale = std::ldexp(1, -bits.width - bits.height)}};
}

Linear blur(const Gaussian& step, Type type) {
  const Taps across = gaussian_taps(step.sigma, step.size.width, type);
  const Taps down = gaussian_taps(step.sigma_y > 0 ? step.sigma_y : step.sigma, step.size.height, type);
  const bool as_opencv = std::max(across.size(), down.size()) <= kLongestFixedGaussian;
  if (as_opencv && (type == Type::u8 || type == Type::u16)) {
    const int bits = 8 * size_of(type);
    Linear filter = fixed_point_blur(across, down, {bits, bits}, step.border);
    filter.finish.half_up = true;
    return filter;
  }
  if (type != Type::u8) return {.terms = {separable_term(across, down)}, .border = step.border};

  // The sums across keep 8 bits of fraction, which makes them 16-bit samples for the pass down.
  const Size bits{finest_bits(across), finest_bits(down)};
  Linear filter = fixed_point_blur(across, down, bits, step.border);
  filter.dropped_bits = bits.width - 8;
  return filter;
}

/// How often x and y are differentiated.
Point orders_of(Derivative derivative) {
  switch (derivative) {
    case Derivative::x:
      return {1, 0};
    case Derivative::y:
      return {0, 1};
    case Derivative::xx:
      return {2, 0};
    case Derivative::yy:
      return {0, 2};
    case Derivative::xy:
      break;
  }
  return {1, 1};
}

struct Lowering {
  kernels::Format in;
  ChannelOrder order;

  Pass linear(Linear filter, Type out) const {
    return {in, {out, in.channels}, with_precision(std::move(filter), in.type, out)};
  }

  Pass plain(const Term& term, const Border& border, Type out) const {
    return linear({.terms = {term}, .border = border}, out);
  }

  /// A derivative's weights sum to zero, so it reaches half its gain either way.
  Pass derivative(const Term& term, double scale, const Border& border) const {
    const bool fits = in.type == Type::u8 && 255 * gain_of(term) / 2 * std::abs(scale) <= 32767;
    return linear({.terms = {term}, .border = border, .finish = {.scale = scale}},
                  fits ? Type::s16 : Type::f32);
  }

  template <class Custom>
  Pass custom(Term term, const Custom& step, bool turned) const {
    term.anchor = step.anchor.value_or(term.anchor);
    if (turned) {
      std::ranges::reverse(term.weights);
      term.anchor = {term.size.width - 1 - term.anchor.x, term.size.height - 1 - term.anchor.y};
    }
    const kernels::Finish finish{.divisor = step.normalize ? sum_of(term) : 1, .offset = step.delta};
    return linear({.terms = {term}, .border = step.border, .finish = finish}, step.type.value_or(in.type));
  }

  Pass operator()(const Gaussian& step) const { return linear(blur(step, in.type), in.type); }

  Pass operator()(const Box& step) const {
    const Term ones = separable_term(Taps(step.size.width, 1), Taps(step.size.height, 1));
    return linear(mean_of(ones, step.border), in.type);
  }

  Pass operator()(const Correlate& step) const { return custom(grid_term(step.kernel), step, false); }
  Pass operator()(const Convolve& step) const { return custom(grid_term(step.kernel), step, true); }

  Pass operator()(const Separable& step) const {
    return custom(separable_term(step.row, step.column), step, false);
  }

  Pass operator()(const Sobel& step) const {
    const Point orders = orders_of(step.derivative);
    return derivative(separable_term(sobel_taps(orders.x, step.size), sobel_taps(orders.y, step.size)),
                      step.scale, step.border);
  }

  Pass operator()(const Scharr& step) const {
    const Point orders = orders_of(step.derivative);
    return derivative(separable_term(scharr_taps(orders.x), scharr_taps(orders.y)), 1, step.border);
  }

  Pass operator()(const Laplacian& step) const {
    if (step.size <= 5) return derivative(grid_term(laplacian_kernel(step.size)), 1, step.border);
    const Taps smooth = sobel_taps(0, step.size);
    const Taps curve = sobel_taps(2, step.size);
    return linear(sum_of(separable_term(curve, smooth), separable_term(smooth, curve), step.border),
                  Type::f32);
  }

  Pass operator()(const Gradient& step) const {
    const Taps smooth = step.method == Gradient::scharr ? scharr_taps(0) : sobel_taps(0, 3);
    const Taps slope = sobel_taps(1, 3);
    return linear(
        {.terms = {grid_term(outer_product(slope, smooth)), grid_term(outer_product(smooth, slope))},
         .border = step.border,
         .combine = Combine::magnitude},
        Type::f32);
  }

  Pass operator()(const Unsharp& step) const {
    Linear filter = blur({.sigma = step.sigma, .border = step.border}, in.type);
    filter.combine = Combine::unsharp;
    filter.sharpening = {static_cast<float>(step.amount), static_cast<float>(step.threshold)};
    return linear(filter, in.type);
  }

  Pass operator()(const Sharpen& step) const {
    return plain(grid_term({{0, -1, 0}, {-1, 5, -1}, {0, -1, 0}}), step.border, in.type);
  }

  Pass operator()(const Emboss& step) const {
    return plain(grid_term({{-2, -1, 0}, {-1, 1, 1}, {0, 1, 2}}), step.border, in.type);
  }

  Pass operator()(const DifferenceOfGaussians& step) const {
    const Taps first = gaussian_taps(step.sigma, 0, Type::f32);
    const Taps second = gaussian_taps(step.sigma2, 0, Type::f32);
    Taps negated = second;
    for (double& tap : negated) tap = -tap;
    return linear(sum_of(separable_term(first, first), separable_term(second, negated), step.border),
                  Type::f32);
  }

  Pass operator()(const LaplacianOfGaussian& step) const {
    const Taps bell = gaussian_taps(step.sigma, 0, Type::f32);
    const Taps curve = curvature_taps(bell, step.sigma);
    return linear(sum_of(separable_term(curve, bell), separable_term(bell, curve), step.border), Type::f32);
  }

  Pass operator()(const Gabor& step) const {
    return plain(grid_term(gabor_kernel(step)), step.border, Type::f32);
  }

  Pass operator()(const Motion& step) const {
    return linear(mean_of(grid_term(motion_kernel(step)), step.border), in.type);
  }

  Pass operator()(const Disk& step) const {
    return linear(mean_of(grid_term(disk_kernel(step)), step.border), in.type);
  }

  Pass operator()(const Gray& /*step*/) const {
    return {in, {in.type, 1}, kernels::Luma{order == ChannelOrder::bgr}};
  }

  Pass operator()(const Convert& step) const {
    const kernels::Rescale how{static_cast<float>(step.scale), static_cast<float>(step.offset), step.abs};
    return {in, {step.type, in.channels}, how};
  }
};

}  // namespace

Pass lower(const Step& step, kernels::Format in, ChannelOrder order) {
  return std::visit(Lowering{in, order}, step);
}

}  // namespace halotile
