// The GPU's ways to run a Rank pass.
#pragma once

#include "kernels/cuda/schedule.hpp"

namespace halotile::kernels::cuda {

/// The integers 1 and -1, from where the compiler cannot see them.
struct Units {
  unsigned plus = 1;
  unsigned minus = ~0U;
};

/// For medians from 3x3 to 7x7; nullptr otherwise.
std::unique_ptr<const Schedule> rank_columns(const Pass& pass, const Gpu& gpu);

/// For medians from 9x9 to 15x15; nullptr otherwise.
std::unique_ptr<const Schedule> rank_patches(const Pass& pass, const Gpu& gpu);

/// For any Rank.
std::unique_ptr<const Schedule> rank_counts(const Pass& pass, const Gpu& gpu);

}  // namespace halotile::kernels::cuda
