#pragma once

#include <cmath>
#include <vector>

#include "halotile/filters.hpp"

namespace halotile::test {

/// Not separable, not integer, a little negative in places, and with a sum near 1.
inline Kernel dense_kernel(Size size, int seed = 0) {
  std::vector<double> weights(static_cast<std::size_t>(size.width) * size.height);
  double phase = seed;
  for (double& weight : weights) {
    phase += 1;
    weight = (1 + 1.2 * std::sin(phase * phase)) / static_cast<double>(weights.size());
  }
  return {size, weights};
}

}  // namespace halotile::test
