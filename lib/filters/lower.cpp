#include "lib/filters/lower.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "lib/filters/alpha.hpp"
#include "lib/filters/coefficients.hpp"
#include "lib/filters/edges.hpp"
#include "lib/filters/light.hpp"
#include "lib/filters/morphology.hpp"
#include "lib/filters/precision.hpp"
#include "lib/filters/rank.hpp"
#include "lib/filters/sampling.hpp"

namespace halotile {
namespace {

using kernels::Combine;
using kernels::Image;
using kernels::Linear;
using kernels::Term;

/// Beyond this, OpenCV's fixed-point weights are too coarse to be worth matching.
constexpr std::size_t kLongestFixedGaussian = 65;

Linear mean_of(const Term& term, const Border& border) {
  return {.terms = {term}, .border = border, .finish = {.divisor = sum_of(term)}};
}

Linear added(const Term& first, const Term& second, const Border& border) {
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

/// A step's last image, and the type that it stands for.
struct Result {
  Image image;
  Type type;
};

/// A step may add any number of passes to `graph`.
struct Lowering {
  Graph& graph;
  Image in;
  Type type;  ///< That `in` stands for.
  ChannelOrder order;
  bool in_light;

  Result linear(Linear filter, Type out) const {
    const Type held = in_light ? Type::f32 : out;
    if (in_light) filter.border = in_linear_light(filter.border, type);
    filter = with_precision(std::move(filter), in.format.type, held);
    if (in.format.alpha) return {filtered_with_alpha(graph, filter, in, held), out};
    return {graph.add(std::move(filter), retyped(in.format, held), in), out};
  }

  Result plain(const Term& term, const Border& border, Type out) const {
    return linear({.terms = {term}, .border = border}, out);
  }

  /// A derivative's weights sum to zero, so it reaches half its gain either way.
  Result derivative(const Term& term, double scale, const Border& border) const {
    const bool fits = type == Type::u8 && 255 * gain_of(term) / 2 * std::abs(scale) <= 32767;
    return linear({.terms = {term}, .border = border, .finish = {.scale = scale}},
                  fits ? Type::s16 : Type::f32);
  }

  template <class Custom>
  Result custom(Term term, const Custom& step, bool turned) const {
    term.anchor = step.anchor.value_or(term.anchor);
    if (turned) {
      std::ranges::reverse(term.weights);
      term.anchor = {term.size.width - 1 - term.anchor.x, term.size.height - 1 - term.anchor.y};
    }
    const kernels::Finish finish{.divisor = step.normalize ? sum_of(term) : 1, .offset = step.delta};
    return linear({.terms = {term}, .border = step.border, .finish = finish}, step.type.value_or(type));
  }

  Result operator()(const Gaussian& step) const { return linear(blur(step, in.format.type), type); }

  Result operator()(const Box& step) const {
    const Term ones = separable_term(Taps(step.size.width, 1), Taps(step.size.height, 1));
    return linear(mean_of(ones, step.border), type);
  }

  Result operator()(const Correlate& step) const { return custom(grid_term(step.kernel), step, false); }
  Result operator()(const Convolve& step) const { return custom(grid_term(step.kernel), step, true); }

  Result operator()(const Separable& step) const {
    return custom(separable_term(step.row, step.column), step, false);
  }

  Result operator()(const Sobel& step) const {
    const Point orders = orders_of(step.derivative);
    return derivative(separable_term(sobel_taps(orders.x, step.size), sobel_taps(orders.y, step.size)),
                      step.scale, step.border);
  }

  Result operator()(const Scharr& step) const {
    const Point orders = orders_of(step.derivative);
    return derivative(separable_term(scharr_taps(orders.x), scharr_taps(orders.y)), 1, step.border);
  }

  Result operator()(const Laplacian& step) const {
    if (step.size <= 5) return derivative(grid_term(laplacian_kernel(step.size)), 1, step.border);
    const Taps smooth = sobel_taps(0, step.size);
    const Taps curve = sobel_taps(2, step.size);
    return linear(added(separable_term(curve, smooth), separable_term(smooth, curve), step.border),
                  Type::f32);
  }

  Result operator()(const Gradient& step) const {
    const Taps smooth = step.method == Gradient::scharr ? scharr_taps(0) : sobel_taps(0, 3);
    const Taps slope = sobel_taps(1, 3);
    return linear(
        {.terms = {grid_term(outer_product(slope, smooth)), grid_term(outer_product(smooth, slope))},
         .border = step.border,
         .combine = Combine::magnitude},
        Type::f32);
  }

  Result operator()(const Unsharp& step) const {
    Linear filter = blur({.sigma = step.sigma, .border = step.border}, in.format.type);
    filter.combine = Combine::unsharp;
    filter.sharpening = {static_cast<float>(step.amount), static_cast<float>(step.threshold)};
    return linear(filter, type);
  }

  Result operator()(const Sharpen& step) const {
    return plain(grid_term({{0, -1, 0}, {-1, 5, -1}, {0, -1, 0}}), step.border, type);
  }

  Result operator()(const Emboss& step) const {
    return plain(grid_term({{-2, -1, 0}, {-1, 1, 1}, {0, 1, 2}}), step.border, type);
  }

  Result operator()(const DifferenceOfGaussians& step) const {
    const Taps first = gaussian_taps(step.sigma, 0, Type::f32);
    const Taps second = gaussian_taps(step.sigma2, 0, Type::f32);
    Taps negated = second;
    for (double& tap : negated) tap = -tap;
    return linear(added(separable_term(first, first), separable_term(second, negated), step.border),
                  Type::f32);
  }

  Result operator()(const LaplacianOfGaussian& step) const {
    const Taps bell = gaussian_taps(step.sigma, 0, Type::f32);
    const Taps curve = curvature_taps(bell, step.sigma);
    return linear(added(separable_term(curve, bell), separable_term(bell, curve), step.border), Type::f32);
  }

  Result operator()(const Gabor& step) const {
    return plain(grid_term(gabor_kernel(step)), step.border, Type::f32);
  }

  Result operator()(const Motion& step) const {
    return linear(mean_of(grid_term(motion_kernel(step)), step.border), type);
  }

  Result operator()(const Disk& step) const {
    return linear(mean_of(grid_term(disk_kernel(step)), step.border), type);
  }

  Result operator()(const Median& step) const { return (*this)(Percentile{50, step.size, step.border}); }

  Result operator()(const Percentile& step) const {
    const Border border = in_light ? in_linear_light(step.border, type) : step.border;
    return {ranked(graph, step.percent, step.size, border, in), type};
  }

  template <Morph kKind>
  Result operator()(const Morphology<kKind>& step) const {
    const Border border = in_light ? in_linear_light(step.border, type) : step.border;
    return {morphed(graph, kKind, {step.size, step.shape, step.iterations, border}, in), type};
  }

  Result edge_step(const auto& step, Type out) const {
    return {EdgeLowering{graph, in, type, in_light}(step), out};
  }

  Result operator()(const Bilateral& step) const { return edge_step(step, type); }
  Result operator()(const Guided& step) const { return edge_step(step, type); }
  Result operator()(const Canny& step) const { return edge_step(step, Type::u8); }
  Result operator()(const Threshold& step) const { return edge_step(step, unsigned_for(type)); }
  Result operator()(const Adaptive& step) const { return edge_step(step, unsigned_for(type)); }
  Result operator()(const Normalize& step) const {
    return edge_step(step, step.type.value_or(unsigned_for(type)));
  }

  Result operator()(const SamplingStep auto& step) const {
    kernels::Sampling how = sampling_for(step);
    if (in_light) how.border = in_linear_light(how.border, type);
    return {resampled(graph, std::move(how), in), type};
  }

  Result operator()(const Gray& /*step*/) const {
    const Type held = in.format.type;
    const kernels::Luma how{.blue_first = order == ChannelOrder::bgr, .luminance = in_light};
    const Image gray = graph.add(how, {held, 1}, in);
    return {in.format.alpha ? graph.add(kernels::TakeAlpha{}, {held, 2, true}, gray, in) : gray, type};
  }

  Result operator()(const Convert& step) const {
    const kernels::Rescale how{static_cast<float>(step.scale), static_cast<float>(step.offset), step.abs};
    const Type held = in_light && kernels::is_unsigned(step.type) ? Type::f32 : step.type;
    return {light_stored_as(graph, converted(graph, how, held, in), step.type), step.type};
  }
};

}  // namespace

void Lowerer::add(const Step& step) {
  graph_.step = steps_++;
  const bool in_light = light_ == Light::linear;
  if (in_light) image_ = in_linear_light(graph_, image_);
  const Result result = std::visit(Lowering{graph_, image_, type_, order_, in_light}, step);
  image_ = result.image;
  type_ = result.type;
}

Graph Lowerer::finish() && {
  light_stored_as(graph_, image_, type_);
  return std::move(graph_);
}

kernels::Pass plain_pass(const Step& step, kernels::Format in) {
  Lowerer lowerer(in, ChannelOrder::rgb, Light::stored);
  lowerer.add(step);
  return std::move(lowerer).finish().passes.back();
}

}  // namespace halotile
