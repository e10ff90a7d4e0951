#pragma once

#include "lib/filters/graph.hpp"

namespace halotile {

/// Adds the passes that pick the sample at `percent` of each window of `side`.
kernels::Image ranked(Graph& graph, double percent, int side, const Border& border, kernels::Image in);

}  // namespace halotile
