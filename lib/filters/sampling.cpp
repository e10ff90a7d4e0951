#include "lib/filters/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "lib/filters/precision.hpp"

namespace halotile {
namespace {

using kernels::Image;
using kernels::Interpolant;
using kernels::Sampling;

Interpolant kernel_of(Interpolation method) {
  constexpr std::array kKernels{Interpolant::nearest, Interpolant::linear, Interpolant::cubic,
                                Interpolant::lanczos, Interpolant::area};
  return kKernels.at(static_cast<std::size_t>(method));
}

template <class Warp, class Map>
Sampling warp_by(const Map& map, const Warp& step) {
  return {map, kernel_of(step.method), step.border, step.hardware};
}

template <class Warp>
Sampling projecting(const Warp& step) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a valid step has one.
  Matrix inverse = *inverted(matrix_of(step));
  const bool divides = std::is_same_v<Warp, Perspective>;
  return warp_by(kernels::Projected{inverse, divides, step.size.value_or(Size{})}, step);
}

/// A mesh's node before output pixel `at`, and the share of the one after it.
struct Between {
  Between(int at, int pixels, int nodes) {
    const double place = pixels > 1 ? static_cast<double>(at) * (nodes - 1) / (pixels - 1) : 0;
    node = static_cast<std::size_t>(place);
    share = place - std::floor(place);
  }

  /// Does not read a node that has no share: it may not be there, or be NaN.
  double of(auto value) const {
    return share == 0 ? value(node) : (1 - share) * value(node) + share * value(node + 1);
  }

  std::size_t node;
  double share;
};

std::shared_ptr<const std::vector<float>> stretched(const PixelMap& mesh, Size size) {
  if (size == mesh.size()) return mesh.positions();
  const std::vector<float>& nodes = *mesh.positions();
  auto positions = std::make_shared<std::vector<float>>();
  positions->reserve(std::size_t{2} * size.width * size.height);
  for (int y = 0; y < size.height; ++y) {
    const Between rows(y, size.height, mesh.size().height);
    for (int x = 0; x < size.width; ++x) {
      const Between columns(x, size.width, mesh.size().width);
      for (const int axis : {0, 1}) {
        positions->push_back(static_cast<float>(rows.of([&](std::size_t row) {
          return columns.of(
              [&](std::size_t column) { return nodes[2 * (row * mesh.size().width + column) + axis]; });
        })));
      }
    }
  }
  return positions;
}

Image add_pass(Graph& graph, const Sampling& how, const Image& in) {
  return graph.add(kernels::Resample{std::make_shared<const Sampling>(how)}, in.format, in);
}

/// Whether samples of `type` take the very sums that they would take as f32, and round to even.
bool sums_as_floats(const Sampling& how, Type type) {
  return type == Type::f32 || how.is_warp() || how.kernel == Interpolant::nearest ||
         how.kernel == Interpolant::cubic || how.kernel == Interpolant::lanczos;
}

/// As alpha.cpp does for a linear filter. A border has one value for all channels, so for an opaque one,
/// alpha is scaled to that value.
Image weighted(Graph& graph, const Sampling& how, const Image& in, bool opaque_border) {
  constexpr float kRoundingOfWeights = 6e-6F;
  const Type type = in.format.type;
  const kernels::Format floats = retyped(in.format, Type::f32);
  const float unit = opaque_border ? static_cast<float>(how.border.value) : kernels::opaque_of(type);
  const kernels::Unweigh unweigh{.per_unit = 1 / unit, .slack = kRoundingOfWeights};
  const Image weighed = graph.add(kernels::Weigh{unit, type != Type::f32 && !opaque_border}, floats, in);
  const Image sums = add_pass(graph, how, weighed);
  if (sums_as_floats(how, type)) return graph.add(unweigh, in.format, sums);

  // OpenCV's 8-bit arithmetic strays by up to a level, and an opaque window must stray with it.
  const Image unrounded = graph.add(unweigh, floats, sums);
  const Image plain = add_pass(graph, how, graph.add(kernels::Rescale{}, in.format, in));
  return graph.add(kernels::Settle{type, type == Type::u8 ? 0.999F : 0.501F}, in.format, unrounded, plain);
}

}  // namespace

Matrix matrix_of(const Affine& step) {
  Matrix matrix{0, 0, 0, 0, 0, 0, 0, 0, 1};
  std::ranges::copy(step.matrix, matrix.begin());
  return matrix;
}

std::optional<Matrix> inverted(const Matrix& matrix) {
  const auto at = [&](std::size_t row, std::size_t column) { return matrix[row % 3 * 3 + column % 3]; };
  Matrix inverse{};
  for (std::size_t i = 0; i < inverse.size(); ++i) {
    const std::size_t row = i % 3;
    const std::size_t column = i / 3;
    inverse[i] =
        at(row + 1, column + 1) * at(row + 2, column + 2) - at(row + 1, column + 2) * at(row + 2, column + 1);
  }
  double determinant = 0;
  double terms = 0;
  for (std::size_t i = 0; i < 3; ++i) {
    determinant += at(0, i) * inverse[3 * i];
    terms +=
        std::abs(at(0, i)) * (std::abs(at(1, i + 1) * at(2, i + 2)) + std::abs(at(1, i + 2) * at(2, i + 1)));
  }
  constexpr double kRoundingNoise = 1e-12;
  if (!(std::abs(determinant) > kRoundingNoise * terms)) return std::nullopt;
  for (double& entry : inverse) entry /= determinant;
  const auto is_held = [](double entry) { return std::abs(entry) <= std::numeric_limits<float>::max(); };
  return std::ranges::all_of(inverse, is_held) ? std::optional(inverse) : std::nullopt;
}

Sampling sampling_for(const Resize& step) {
  return {kernels::Scaled{step.size, step.percent / 100},
          step.method ? kernel_of(*step.method) : Interpolant::area_or_linear, step.border};
}

Sampling sampling_for(const PyrDown& step) {
  return {kernels::Scaled{}, Interpolant::pyramid_down, step.border};
}
Sampling sampling_for(const PyrUp& step) { return {kernels::Scaled{}, Interpolant::pyramid_up, step.border}; }

Sampling sampling_for(const Rotate& step) {
  const double degrees = std::fmod(step.degrees, 360);
  const double radians = degrees * std::numbers::pi / 180;
  // Quarter turns are exact, so that they lose nothing.
  const auto settled = [&](double value) { return std::fmod(degrees, 90) == 0 ? std::round(value) : value; };
  return warp_by(kernels::Turned{settled(std::cos(radians)), settled(std::sin(radians)),
                                 step.size.value_or(Size{}), step.expand},
                 step);
}

Sampling sampling_for(const Affine& step) { return projecting(step); }
Sampling sampling_for(const Perspective& step) { return projecting(step); }

Sampling sampling_for(const Remap& step) {
  const Size size = step.size.value_or(step.map.size());
  return warp_by(kernels::Mapped{size, stretched(step.map, size)}, step);
}

Sampling sampling_for(const Crop& step) {
  return {kernels::Cropped{step.area}, Interpolant::nearest, step.border};
}
Sampling sampling_for(const Flip& step) { return {kernels::Mirrored{step.axis == Flip::x}}; }

Image resampled(Graph& graph, Sampling how, const Image& in) {
  how.border.value = held_in(in.format.type, how.border.value);
  if (!in.format.alpha) return add_pass(graph, how, in);

  constexpr double kNearlyBlack = 0x1p-64;  // Alpha could not be scaled to less.
  const bool is_constant = how.border.mode == Border::constant;
  const bool opaque_border = is_constant && std::abs(how.border.value) >= kNearlyBlack;
  const bool copies = how.kernel == Interpolant::nearest;
  if (is_constant && (copies || !opaque_border)) graph.equals_weighted = false;
  if (copies && !opaque_border) {
    // Rescale clears hidden colour. It also turns -0 into +0, which an opaque f32 image must not escape.
    const Image result = add_pass(graph, how, in);
    return graph.for_opaque && in.format.type != Type::f32 ? result
                                                           : graph.add(kernels::Rescale{}, in.format, result);
  }
  if (graph.for_opaque) return graph.add(kernels::MakeOpaque{}, in.format, add_pass(graph, how, in));
  return weighted(graph, how, in, opaque_border);
}

Image converted(Graph& graph, const kernels::Rescale& how, Type out, const Image& in) {
  const kernels::Format format = retyped(in.format, out);
  const Sampling* last = in.index > 0 ? kernels::sampling_of(graph.passes[in.index - 1]) : nullptr;
  if (last == nullptr || last->is_warp() || last->then || format.alpha) return graph.add(how, format, in);
  Sampling both = *last;
  both.then = how;
  kernels::Pass& pass = graph.passes[in.index - 1];
  pass.operation = kernels::Resample{std::make_shared<const Sampling>(both)};
  pass.out = format;
  return {in.index, format};
}

}  // namespace halotile
