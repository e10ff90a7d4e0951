#include "sampling_tolerance.hpp"

#include <cmath>
#include <numeric>

#include "kernels/resizing.hpp"
#include "lib/filters/sampled_size.hpp"

namespace halotile {
namespace {

using kernels::Interpolant;
using kernels::Resizing;

double gain_of(Interpolant kernel) {
  return kernel == Interpolant::cubic ? 1.9 : kernel == Interpolant::lanczos ? 3 : 1;
}

/// The most that a result changes when its position moves by `distance` along each axis.
double shift_error(Interpolant kernel, double range, double distance) {
  return 2 * distance * range * (kernel == Interpolant::cubic ? 2.1 : kernel == Interpolant::lanczos ? 4 : 1);
}

/// OpenCV leaves out overlaps up to 0.001 pixel wide, at either end. They are multiples of 1 / parts.
double sliver_share(int in, int out) {
  const int parts = out / std::gcd(in, out);
  return in > out && parts >= 1000 ? 0.002 : 0;
}

}  // namespace

SamplingError sampling_error(const kernels::Sampling& how, const Shape& input, double peak) {
  if (how.kernel == Interpolant::nearest) return {.exact = true};
  const double range = kernels::is_unsigned(input.type) ? peak : 2 * peak;
  const double sides = input.width + input.height;
  const double gain = gain_of(how.kernel);
  // OpenCV 4 works positions out in 1024ths, and f32 has few bits left for the fractions of large ones.
  if (how.is_warp())
    return {false, gain, shift_error(how.kernel, range, 1.0 / 64 + 1.0 / 1024 + sides * 0x1p-22)};

  const Size out = sampled_size(how, {input.width, input.height});
  const Resizing resizing =
      kernels::resizing_of(how, {input.type, input.channels}, {input.width, input.height}, out);
  if (how.kernel == Interpolant::pyramid_down || how.kernel == Interpolant::pyramid_up)
    return {.exact = resizing.exact};
  const bool is_u8 = input.type == Type::u8;
  const bool covers = resizing.across.covers() && resizing.down.covers();
  const bool own_border = covers || how.kernel == Interpolant::area || how.border.mode == Border::replicate;
  if (is_u8 && own_border &&
      (resizing.sums == Resizing::fixed || (covers && resizing.sums != Resizing::wide)))
    return {.exact = true};

  double error = is_u8 && how.kernel == Interpolant::lanczos ? 1 : 0;  // Its weights have 11 bits.
  if (resizing.across.covers() || resizing.down.covers()) {
    // It also adds up to a whole row or column in f32.
    const double taps = resizing.across.step + resizing.down.step;
    const double block =
        resizing.across.taps == kernels::Axis::blocks ? resizing.across.step * resizing.down.step : 0;
    error += peak * (sliver_share(input.width, out.width) + sliver_share(input.height, out.height) +
                     (taps + block) * 0x1p-25);
  }
  // For another border it resizes a padded image, in which positions round otherwise.
  if (!own_border) error += shift_error(how.kernel, range, (sides + 16) * 0x1p-22) + (is_u8 ? 1 : 0);
  return {false, gain, input.type == Type::f32 ? error : std::floor(error + 0.5)};
}

}  // namespace halotile
