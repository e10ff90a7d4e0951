// Linear filters on images with alpha. docs/accuracy.md gives the formulas.
#pragma once

#include "lib/filters/graph.hpp"

namespace halotile {

/// Adds the passes that run `plain`, whose precision is settled, on an image with alpha. No hidden colour
/// reaches the result, and an opaque window gives the colours that `plain` gives.
kernels::Image filtered_with_alpha(Graph& graph, const kernels::Linear& plain, const kernels::Image& in,
                                   Type out);

}  // namespace halotile
