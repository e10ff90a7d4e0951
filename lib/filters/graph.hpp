#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "kernels/plan.hpp"

namespace halotile {

/// Each reads earlier images, and the last gives the result.
using Passes = std::vector<kernels::Pass>;

constexpr kernels::Format retyped(kernels::Format format, Type type) {
  format.type = type;
  return format;
}

/// The passes of a pipeline, while its steps are being lowered.
struct Graph {
  Passes passes = {};
  int step = 0;  ///< That new passes belong to.
  /// The graph is only for inputs whose alpha is opaque everywhere, and so needs no weighting.
  bool for_opaque = false;
  /// Whether it then gives the very bytes of the graph that weighs.
  bool equals_weighted = true;

  kernels::Image add(kernels::Operation operation, kernels::Format out, const kernels::Image& first,
                     const std::optional<kernels::Image>& second = {}) {
    passes.push_back({first.format, out, std::move(operation), first.index, second, step});
    return {static_cast<int>(passes.size()), out};
  }
};

}  // namespace halotile
