// What each step must give, slowly and in float64, from its documentation alone.
#pragma once

#include <gtest/gtest.h>

#include "halotile/pipeline.hpp"
#include "tests/support/images.hpp"

namespace halotile::test {

/// The range that the promises about numbers allow for each sample; one value where they fix it.
struct Expected {
  Shape shape;
  Samples lowest;
  Samples highest;
  Samples unrounded = {};  ///< Of a linear filter, or Convert.
  double scale = 0;        ///< sum|weights| x max|input|
};

/// For finite samples. A step without a reference does not compile.
Expected reference(const Step& step, const ConstView& input);
/// With the weights for `shape`'s type, on samples that it need not hold.
Expected reference(const Step& step, const Shape& shape, Samples samples);

/// The same for an input with alpha, or in linear light, or both.
Expected reference(const Step& step, const ConstView& input, Light light);

/// For any samples, NaN included.
Samples ranked(const Percentile& step, const Shape& shape, const Samples& samples);

/// A morphological step with `how`'s parameters. Samples whose entry in `alphas` is 0 are left out.
Samples morphed(Morph kind, const Dilate& how, const Shape& shape, const Samples& samples,
                const Samples& alphas = {});

/// Folds a position into a line, one edge at a time; -1 stands for the constant.
int folded(int at, int length, Border::Mode mode);
/// What `type` makes of a value.
double stored(double value, Type type);

/// As `meets`, but where alpha is 0 the colours must be.
testing::AssertionResult meets_where_visible(const ConstView& actual, Expected expected);

testing::AssertionResult meets(const ConstView& actual, const Expected& expected);

/// A square Gaussian of `taps` without any rounding, of weights or of results.
Samples ideal_gaussian(const ConstView& input, double sigma, int taps);

}  // namespace halotile::test
