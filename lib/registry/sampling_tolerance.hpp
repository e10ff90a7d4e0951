// How far OpenCV's result may lie from ours where pixels move.
#pragma once

#include "halotile/view.hpp"
#include "kernels/sampling.hpp"

namespace halotile {

struct SamplingError {
  bool exact = false;
  double gain = 1;             ///< sum|weights|, at its largest.
  double beyond_rounding = 0;  ///< In levels.
};

/// `peak` is the largest size of a sample.
SamplingError sampling_error(const kernels::Sampling& how, const Shape& input, double peak);

}  // namespace halotile
