// The search for cliffs: cases away from the tuned rows, each judged by the nearest of those, and
// growing windows, judged by the smallest.
#pragma once

#include <vector>

#include "cases.hpp"
#include "measure.hpp"

namespace halotile::bench {

/// The cases that the selection's names and types match. Each comes after its neighbour, which is added if
/// need be. Throws InvalidArgument if there are none.
std::vector<Case> sweep_cases(const Selection& selection);

/// Measures the cases of sweep_cases, in their order.
class Sweep {
 public:
  Sweep(Bench& bench, Size tuned_frame) : bench_(bench), tuned_frame_(tuned_frame) {}

  Row measure(const Case& run);

 private:
  struct Measured {
    Case run;
    double us = 0;
  };

  Bench& bench_;
  Size tuned_frame_;
  std::vector<Measured> measured_;
};

}  // namespace halotile::bench
