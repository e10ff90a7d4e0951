// Choosing the cheapest arithmetic that keeps the promises in docs/accuracy.md.
#pragma once

#include "kernels/plan.hpp"

namespace halotile {

/// Takes a filter with real weights and settles its accumulator, its weights' precision and its finish.
kernels::Linear with_precision(kernels::Linear filter, Type in, Type out);

/// The most by which rounding moves an unfinished f32 sum of samples that are at most 1 in size.
double rounding_bound(const kernels::Linear& filter);

/// Rounded and saturated to `type`.
double held_in(Type type, double value);

/// The largest size of a sample of an integer type.
double peak_of(Type type);

}  // namespace halotile
