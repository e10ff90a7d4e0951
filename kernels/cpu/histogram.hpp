#pragma once

#include <vector>

#include "kernels/plan.hpp"

namespace halotile::kernels::cpu {

/// Otsu's threshold for each channel of the job's input, whose type is an integer one.
std::vector<int> otsu_thresholds(const Job& job, Format format, int threads);

}  // namespace halotile::kernels::cpu
