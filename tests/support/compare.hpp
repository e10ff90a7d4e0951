// Comparisons for EXPECT_TRUE. A failure says how many samples differ, and lists the first and the worst.
#pragma once

#include <gtest/gtest.h>

#include "tests/support/images.hpp"

namespace halotile::test {

/// The same shape and bits: zeros of different sign differ, and so do different NaNs.
testing::AssertionResult same_bytes(const ConstView& actual, const ConstView& expected);

/// No sample is further than `tolerance` from its expected value. NaN matches only NaN.
testing::AssertionResult within(const ConstView& actual, const Samples& expected, double tolerance);
testing::AssertionResult within(const ConstView& actual, const ConstView& expected, double tolerance);

}  // namespace halotile::test
