// Choosing the cheapest arithmetic that keeps the promises in docs/accuracy.md.
#pragma once

#include "kernels/plan.hpp"

namespace halotile {

/// Takes a filter with real weights and settles its accumulator, its weights' precision and its finish.
kernels::Linear with_precision(kernels::Linear filter, Type in, Type out);

}  // namespace halotile
