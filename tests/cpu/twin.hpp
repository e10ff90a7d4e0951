// A slow scalar reading of plan.hpp, which shares no code with the schedules.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/plan.hpp"

namespace halotile::kernels::test {

/// An image whose samples are held as doubles, whatever its type.
struct Samples {
  Size size;
  int channels = 1;
  std::vector<double> values;

  double at(int x, int y, int channel) const {
    return values[(static_cast<std::size_t>(y) * size.width + x) * channels + channel];
  }
};

/// Where position `at` of a line is read from, or -1 for the constant.
int folded(int at, int length, Border::Mode mode);

/// The pixels of `area` after `pass`.
Samples twin(const Pass& pass, const Samples& in, Rect area);

}  // namespace halotile::kernels::test
