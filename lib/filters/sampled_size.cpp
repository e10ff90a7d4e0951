#include "lib/filters/sampled_size.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "halotile/error.hpp"
#include "halotile/limits.hpp"

namespace halotile {
namespace {

using kernels::Interpolant;

Size rounded_size(double width, double height) {
  width = std::max(std::nearbyint(width), 1.0);
  height = std::max(std::nearbyint(height), 1.0);
  if (std::max(width, height) <= limits::kSide) return {static_cast<int>(width), static_cast<int>(height)};
  throw LimitExceeded(fmt::format("the result would be {:.0f}x{:.0f}, but the limit is {} pixels each way",
                                  width, height, limits::kSide));
}

struct SizeAfter {
  const kernels::Sampling& how;
  Size in;

  Size or_input(Size size) const { return size == Size{} ? in : size; }

  Size operator()(const kernels::Scaled& map) const {
    const double width = in.width;
    const double height = in.height;
    if (how.kernel == Interpolant::pyramid_down) return {(in.width + 1) / 2, (in.height + 1) / 2};
    if (how.kernel == Interpolant::pyramid_up) return rounded_size(2 * width, 2 * height);
    if (map.size == Size{}) return rounded_size(width * map.factor, height * map.factor);
    if (map.size.height == 0) return rounded_size(map.size.width, height * map.size.width / width);
    if (map.size.width == 0) return rounded_size(width * map.size.height / height, map.size.height);
    return map.size;
  }

  Size operator()(const kernels::Cropped& map) const {
    const auto [x, y, width, height] = map.area;
    const bool inside = x >= 0 && y >= 0 && x + width <= in.width && y + height <= in.height;
    if (inside || how.border.mode != Border::ignore) return {width, height};
    throw InvalidArgument(fmt::format(
        "the crop {}x{}{:+}{:+} leaves the {}x{} image. Keep it inside, or pad with border=constant", width,
        height, x, y, in.width, in.height));
  }

  Size operator()(const kernels::Mirrored& /*map*/) const { return in; }

  Size operator()(const kernels::Turned& map) const {
    if (!map.expands) return or_input(map.size);
    const auto span = [&](int along, int across) {
      constexpr double kRoundingNoise = 1e-6;
      return std::ceil(along * std::abs(map.cosine) + across * std::abs(map.sine) - kRoundingNoise);
    };
    return rounded_size(span(in.width, in.height), span(in.height, in.width));
  }

  Size operator()(const kernels::Projected& map) const { return or_input(map.size); }
  Size operator()(const kernels::Mapped& map) const { return map.size; }
};

}  // namespace

Size sampled_size(const kernels::Sampling& how, Size in) { return std::visit(SizeAfter{how, in}, how.map); }

}  // namespace halotile
