// Random passes and images, in families that between them reach every loop of the schedules.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "tests/cpu/twin.hpp"

namespace halotile::kernels::test {

class Dice {
 public:
  int between(int lowest, int highest) { return std::uniform_int_distribution(lowest, highest)(engine_); }
  bool one_in(int ways) { return between(1, ways) == 1; }
  float fraction() { return std::uniform_real_distribution(-1.0F, 1.0F)(engine_); }

 private:
  std::mt19937 engine_;
};

struct Family {
  std::string name;
  /// A one-channel pass whose kernel, if it has one, is of about that size.
  Pass (*draw)(Dice& dice, Size kernel);
  Size largest;  ///< Of a kernel.
};

std::vector<Family> families();

/// A pass of the family with any number of channels and any border.
Pass draw_pass(const Family& family, Size kernel, Dice& dice);

/// Noise, or only the type's extremes, which drive sums to their limits.
Samples draw_image(Format format, Size size, Dice& dice);

}  // namespace halotile::kernels::test
