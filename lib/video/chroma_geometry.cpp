#include "lib/video/chroma_geometry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "halotile/error.hpp"
#include "kernels/warping.hpp"
#include "lib/filters/sampling.hpp"
#include "lib/video/video_frame.hpp"

namespace halotile {
namespace {

Matrix product(const Matrix& left, const Matrix& right) {
  Matrix result{};
  for (std::size_t i = 0; i < result.size(); ++i) {
    for (std::size_t k = 0; k < 3; ++k) result[i] += left[i / 3 * 3 + k] * right[k * 3 + i % 3];
  }
  return result;
}

struct Moved {
  const kernels::Sampling& how;
  const Subsampling& planes;
  Size size = chroma_size_of(planes.out, planes.step);

  /// `inverse` takes luma's output to its input.
  template <class Warp>
  std::vector<Step> warped(const Warp& step, const Matrix& inverse) const {
    const double across = planes.step.width;
    const double down = planes.step.height;
    const Matrix to_luma{across, 0, (across - 1) / 2, 0, down, (down - 1) / 2, 0, 0, 1};
    const Matrix to_chroma{1 / across, 0, (1 / across - 1) / 2, 0, 1 / down, (1 / down - 1) / 2, 0, 0, 1};
    const std::optional<Matrix> forward = inverted(product(to_chroma, product(inverse, to_luma)));
    if (!forward)
      throw InvalidArgument(fmt::format("step {}: the matrix is too nearly singular", planes.number + 1));
    const Matrix& m = *forward;
    if constexpr (std::is_same_v<Warp, Perspective>) {
      return {Perspective{m, step.method, size, step.hardware, step.border}};
    } else {
      return {Affine{{m[0], m[1], m[2], m[3], m[4], m[5]}, step.method, size, step.hardware, step.border}};
    }
  }

  std::vector<Step> operator()(const Rotate& step) const {
    return warped(step, kernels::inverse_of(std::get<kernels::Turned>(how.map), planes.in, planes.out));
  }
  std::vector<Step> operator()(const Affine& step) const {
    return warped(step, std::get<kernels::Projected>(how.map).inverse);
  }
  std::vector<Step> operator()(const Perspective& step) const {
    return warped(step, std::get<kernels::Projected>(how.map).inverse);
  }

  /// A sample is taken from midway between the positions of its first and its last pixel.
  std::vector<Step> operator()(Remap step) const {
    const std::vector<float>& luma = *std::get<kernels::Mapped>(how.map).positions;
    const auto position = [&](int x, int y, int axis) {
      const std::size_t row = std::min(y, planes.out.height - 1);
      return luma[2 * (row * planes.out.width + std::min(x, planes.out.width - 1)) + axis];
    };
    const auto [across, down] = planes.step;
    std::vector<float> positions;
    for (int y = 0; y < planes.out.height; y += down) {
      for (int x = 0; x < planes.out.width; x += across) {
        for (const int axis : {0, 1}) {
          const float centre = (position(x, y, axis) + position(x + across - 1, y + down - 1, axis)) / 2;
          positions.push_back((centre + 0.5F) / static_cast<float>(axis == 0 ? across : down) - 0.5F);
        }
      }
    }
    step.map = PixelMap(ConstView(positions.data(), {size.width, size.height, 2, Type::f32}));
    step.size.reset();
    return {step};
  }

  std::vector<Step> operator()(const Resize& step) const {
    return {Resize{.size = size, .method = step.method, .border = step.border}};
  }

  /// A side that was rounded up is then too long.
  std::vector<Step> operator()(const PyrUp& step) const {
    return {step, Crop{{0, 0, size.width, size.height}}};
  }

  std::vector<Step> operator()(const Crop& step) const {
    const auto [across, down] = planes.step;
    const Point first{step.area.x / across, step.area.y / down};
    if (first.x * across == step.area.x && first.y * down == step.area.y)
      return {Crop{{first.x, first.y, size.width, size.height}, step.border}};
    throw InvalidArgument(fmt::format(
        "step {} (crop): it begins at {:+}{:+}, but colour has one sample for {}x{} pixels. Begin at "
        "{:+}{:+}",
        planes.number + 1, step.area.x, step.area.y, across, down, first.x * across, first.y * down));
  }

  /// PyrDown and Flip.
  std::vector<Step> operator()(const auto& step) const { return {step}; }
};

}  // namespace

std::vector<Step> moved_chroma(const Step& step, const kernels::Sampling& how, const Subsampling& planes) {
  if (planes.step == Size{1, 1}) return {step};
  return std::visit(Moved{how, planes}, step);
}

}  // namespace halotile
