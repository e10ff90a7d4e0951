#pragma once

#include <string>
#include <vector>

namespace halotile::test {

/// The steps that the sweeps run for a filter, in the command line's words: the registry's examples, and
/// settings that take other arithmetic or other kernels.
std::vector<std::string> variants_of(const std::string& filter);

/// A kernel's text, with weights from -`largest` to `largest` in steps of `unit`, and no pattern.
std::string irregular_kernel(int width, int height, double unit, double largest);

}  // namespace halotile::test
