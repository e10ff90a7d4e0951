// The steps that move pixels, for planes whose samples each cover several pixels.
#pragma once

#include <vector>

#include "halotile/filters.hpp"
#include "kernels/sampling.hpp"

namespace halotile {

struct Subsampling {
  Size in;  ///< Of the luma, before the step and after it.
  Size out;
  Size step;   ///< The luma samples that a chroma sample covers; it lies at their centre.
  int number;  ///< The step's, from 0.
};

/// What moves chroma as `step`, which lowers to `how`, moves luma. Throws InvalidArgument for a crop that
/// begins within a chroma sample.
std::vector<Step> moved_chroma(const Step& step, const kernels::Sampling& how, const Subsampling& planes);

}  // namespace halotile
