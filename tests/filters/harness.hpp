// What the filter suites share.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string_view>

#include "halotile/pipeline.hpp"
#include "tests/support/compare.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"

namespace halotile::test {

inline constexpr Border kBorders[] = {{Border::reflect101}, {Border::reflect},  {Border::replicate},
                                      {Border::wrap},       {Border::constant}, {Border::constant, 200.6}};

/// From the command line's words: "gaussian 2,size=5".
Step step_of(std::string_view text, const std::optional<Border>& border = {});

/// The result, in host memory. A GPU filters a host frame and a device frame, which take different
/// kernels, and the test fails unless both give the CPU's bytes.
Frame filtered(const Pipeline& pipeline, const ConstView& input, Device device);

/// The kinds of memory that `device` has a way of its own for.
std::vector<Memory> memories_of(Device device);

/// Whether the instruction set in use fuses a multiply and an add, as float steps need for equal bytes.
bool cpu_has_fma();

/// Fails the test unless the step's result on `device` is one that the float64 reference allows.
Frame expect_right(const Step& step, const ConstView& input, Device device);

/// The same, and it must be within the registry's tolerance of OpenCV's result.
void expect_right_and_like_opencv(const Step& step, const ConstView& input, Device device);

}  // namespace halotile::test
