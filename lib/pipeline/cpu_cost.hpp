#pragma once

#include "kernels/plan.hpp"

namespace halotile {

/// Seconds of one core for each sample of the input, to within a factor of kCostError.
double core_seconds_per_sample(const kernels::Pass& pass);

inline constexpr double kCostError = 4;

}  // namespace halotile
