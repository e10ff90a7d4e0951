// What each step must give, slowly and in float64, from its documentation alone.
#pragma once

#include <gtest/gtest.h>

#include "halotile/filters.hpp"
#include "tests/support/images.hpp"

namespace halotile::test {

/// The range that the promises about numbers allow for each sample; one value where they fix it.
struct Expected {
  Shape shape;
  Samples lowest;
  Samples highest;
};

/// For finite samples. A step without a reference does not compile.
Expected reference(const Step& step, const ConstView& input);

testing::AssertionResult meets(const ConstView& actual, const Expected& expected);

/// A square Gaussian of `taps` without any rounding, of weights or of results.
Samples ideal_gaussian(const ConstView& input, double sigma, int taps);

}  // namespace halotile::test
