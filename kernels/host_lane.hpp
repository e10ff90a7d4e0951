// The sampling arithmetic on single numbers of the host, as the GPU has it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/border.hpp"
#include "kernels/resizing.hpp"
#include "kernels/warping.hpp"

namespace halotile::kernels::host {

using std::fabs, std::floor, std::fma, std::isnan, std::max, std::min, std::rint, std::sqrt;

#define HALOTILE_MATH inline
#define HALOTILE_UNROLL(times)
#define HALOTILE_LAMBDA
#include "kernels/one_lane-inl.hpp"
// These two build on it, in this order.
#include "kernels/interpolation-inl.hpp"
#include "kernels/resize_taps-inl.hpp"
#undef HALOTILE_LAMBDA
#undef HALOTILE_UNROLL
#undef HALOTILE_MATH

}  // namespace halotile::kernels::host
