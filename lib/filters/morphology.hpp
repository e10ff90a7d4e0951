// Erosion, dilation and what is made of them.
#pragma once

#include "halotile/filters.hpp"
#include "lib/filters/graph.hpp"

namespace halotile {

/// Adds the passes of a valid step. `how` has its parameters, and a border for the samples that `in` holds.
kernels::Image morphed(Graph& graph, Morph kind, const Dilate& how, const kernels::Image& in);

}  // namespace halotile
