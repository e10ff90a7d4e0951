#include "lib/filters/edges.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "lib/filters/alpha.hpp"
#include "lib/filters/coefficients.hpp"
#include "lib/filters/light.hpp"
#include "lib/filters/precision.hpp"

namespace halotile {
namespace {

using kernels::Blend;
using kernels::Image;
using kernels::Linear;
using kernels::opaque_of;

/// Shorter Gaussians have weights that f32 sums exactly, and longer ones are summed across in several runs.
constexpr int kShortestPairedColumn = 11;
constexpr int kLongestPairedColumn = kernels::kRun - 1;

Border held_border(const EdgeLowering& at, const Border& border) {
  if (at.in_light) return in_linear_light(border, at.type);
  return {border.mode, held_in(at.type, border.value)};
}

Image filtered(Graph& graph, Linear filter, const Image& in, Type out) {
  filter = with_precision(std::move(filter), in.format.type, out);
  if (in.format.alpha) return filtered_with_alpha(graph, filter, in, out);
  return graph.add(std::move(filter), retyped(in.format, out), in);
}

Image box_mean(Graph& graph, const Image& in, int side, const Border& border, Type out) {
  const Taps ones(side, 1);
  return filtered(
      graph,
      {.terms = {separable_term(ones, ones)}, .border = border, .finish = {.divisor = 1.0 * side * side}}, in,
      out);
}

/// In f32, then rounded. On bytes it adds in OpenCV's order, since a threshold shows the last bit.
Image gaussian_mean(Graph& graph, const Image& in, int side, const Border& border) {
  const Taps taps = gaussian_taps(0, side, Type::f32);
  const Type type = in.format.type;
  if (type != Type::u8 || side < kShortestPairedColumn || side > kLongestPairedColumn ||
      border.mode == Border::constant) {
    return filtered(graph, {.terms = {separable_term(taps, taps)}, .border = border}, in, type);
  }
  const kernels::Format floats = retyped(in.format, Type::f32);
  const bool weighs = in.format.alpha && !graph.for_opaque;
  const Image source = weighs ? graph.add(kernels::Weigh{}, floats, in) : in;
  const Image across =
      graph.add(with_precision({.terms = {separable_term(taps, {1})}, .border = border}, type, Type::f32),
                floats, source);
  const kernels::PairedColumn down{{taps.begin() + side / 2, taps.end()}, border};
  if (!weighs) return graph.add(down, in.format, across);
  return graph.add(kernels::Unweigh{.alpha = kernels::Unweigh::own, .slack = 1e-5F}, in.format,
                   graph.add(down, floats, across), in);
}

Image with_alpha_of(Graph& graph, const Image& colours, const Image& source) {
  if (!source.format.alpha) return colours;
  return graph.add(kernels::TakeAlpha{}, {colours.format.type, std::max(colours.format.channels, 2), true},
                   colours, source);
}

/// Black and white of another type, whatever the alpha channel holds.
Image mask_as(Graph& graph, Image mask, Type type) {
  if (mask.format.type == type) return mask;
  const kernels::Format out = retyped(mask.format, type);
  mask.format.alpha = false;
  const kernels::Rescale to_white{opaque_of(type) / opaque_of(mask.format.type)};
  return {graph.add(to_white, retyped(mask.format, type), mask).index, out};
}

Image cut(const EdgeLowering& at, const kernels::Cut& how, const Image& in,
          const std::optional<Image>& base = {}) {
  const Image mask = at.graph.add(how, retyped(in.format, unsigned_for(in.format.type)), in, base);
  return with_alpha_of(at.graph, mask_as(at.graph, mask, unsigned_for(at.type)), at.in);
}

/// An integer exceeds a number just when it exceeds its floor.
float level_for(Type type, double level) {
  return static_cast<float>(type == Type::f32 ? level : std::floor(level));
}

}  // namespace

int radius_of(const Bilateral& step) {
  return std::max(1, step.size ? *step.size / 2 : static_cast<int>(std::lrint(1.5 * step.sigma)));
}

Image EdgeLowering::operator()(const Bilateral& step) const {
  // exp(-x^2 / 2 sigma^2) lies (x / sigma)^2 times this below the highest level.
  constexpr double kFall = std::numbers::log2e / 2 / kernels::kOctaves;
  kernels::RangeMean filter{.radius = radius_of(step),
                            .per_unit = static_cast<float>(std::sqrt(kFall) / step.range),
                            .border = held_border(*this, step.border)};
  for (int x = -filter.radius; x <= filter.radius; ++x) {
    const int reach = kernels::disk_reach(filter.radius, x);
    for (int y = -reach; y <= reach; ++y) {
      const double level = 1 - kFall * (x * x + y * y) / (step.sigma * step.sigma);
      const double spatial = in.format.type == Type::u8 ? std::exp2(kernels::kOctaves * (level - 1)) : level;
      filter.spatial.push_back(level <= 0 || (x == 0 && y == 0) ? 0 : static_cast<float>(spatial));
    }
  }
  return graph.add(std::move(filter), in.format, in);
}

// Each window offers in + flatness * (mean - in), and a pixel takes the mean of the offers around it.
// Beyond a constant border all is flat.
Image EdgeLowering::operator()(const Guided& step) const {
  const Border border = held_border(*this, step.border);
  const kernels::Format floats = retyped(in.format, Type::f32);
  const auto mean_of = [&](const Image& image, double outside) {
    return box_mean(graph, image, 2 * step.radius + 1, {border.mode, outside}, Type::f32);
  };
  const Blend product{.product = 1};
  const Image mean = mean_of(in, border.value);
  const Image squares = mean_of(graph.add(product, floats, in, in), border.value * border.value);
  const Image flatness = graph.add(kernels::Flatness{static_cast<float>(step.eps)}, floats, mean, squares);
  const Image offered = mean_of(graph.add(product, floats, flatness, mean), border.value);
  const Image kept = graph.add(Blend{.product = -1, .first = 1}, floats, in, mean_of(flatness, 1));
  return graph.add(Blend{.first = 1, .second = 1}, in.format, kept, offered);
}

Image EdgeLowering::operator()(const Canny& step) const {
  const auto level = [&](double threshold) {
    return level_for(step.l2 && in.format.type != Type::u8 ? Type::f32 : in.format.type,
                     step.l2 ? threshold * threshold : threshold);
  };
  const bool weighs = in.format.alpha && !graph.for_opaque;
  const Image over_black = weighs ? graph.add(kernels::Weigh{}, retyped(in.format, Type::f32), in) : in;
  const kernels::EdgeTrace trace{level(step.low), level(step.high), step.l2, held_border(*this, step.border)};
  return with_alpha_of(graph, graph.add(trace, {Type::u8, 1}, over_black), in);
}

Image EdgeLowering::operator()(const Threshold& step) const {
  if (step.value)
    return cut(*this, {.level = level_for(in.format.type, *step.value), .invert = step.invert}, in);
  Image binned = in;
  if (in.format.type == Type::f32) {
    const kernels::Format bins = retyped(in.format, Type::u16);
    binned = with_alpha_of(graph, graph.add(kernels::Stretch{opaque_of(bins.type)}, bins, in), in);
  }
  return cut(*this, {.invert = step.invert, .otsu = true}, binned);
}

Image EdgeLowering::operator()(const Adaptive& step) const {
  const Border border = held_border(*this, step.border);
  const Image mean = step.method == Adaptive::mean ? box_mean(graph, in, step.size, border, in.format.type)
                                                   : gaussian_mean(graph, in, step.size, border);
  return cut(*this, {.level = level_for(in.format.type, -step.c)}, in, mean);
}

Image EdgeLowering::operator()(const Normalize& step) const {
  const Type out = step.type.value_or(unsigned_for(type));
  const kernels::Stretch stretch{opaque_of(out)};
  return with_alpha_of(graph, graph.add(stretch, retyped(in.format, in_light ? Type::f32 : out), in), in);
}

}  // namespace halotile
