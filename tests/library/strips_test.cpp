#include <gmock/gmock.h>

#include "halotile/halotile.hpp"
#include "tests/support/compare.hpp"
#include "tests/support/devices.hpp"

namespace halotile::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Strips : public OnDevice {
 protected:
  /// In place, since then even one step on the CPU needs room for the whole image.
  static void expect_whole_result(const Pipeline& pipeline, const ConstView& image, std::size_t budget) {
    ASSERT_LT(budget, image.shape.row_bytes() * image.shape.height);
    Frame frame = Frame::copy_of(image);
    pipeline.run(frame, frame, {.device = device(), .memory_budget = budget});
    EXPECT_TRUE(same_bytes(frame, pipeline(image, {.device = Device::cpu()})));
  }
};

TEST_P(Strips, LopsidedKernelsMeetEveryPairOfBorders) {
  constexpr std::array kModes{Border::reflect101, Border::reflect, Border::replicate, Border::wrap,
                              Border::constant};
  const Kernel column({1, 4}, {1, 2, 4, 8});
  int height = 600;
  for (const Border::Mode first : kModes) {
    for (const Border::Mode second : kModes) {
      SCOPED_TRACE(testing::Message() << to_string(Border{first}) << ", " << to_string(Border{second}));
      expect_whole_result({Correlate{.kernel = column, .anchor = Point{0, 3}, .border = {first, 3}},
                           Correlate{.kernel = column, .anchor = Point{0, 1}, .border = {second, 5}}},
                          random_image({64, height++, 1, Type::f32}), 64 << 10);
    }
  }
}

TEST_P(Strips, FloatBoxesAreSummedAsInTheWholeImage) {
  for (const Border::Mode mode : {Border::reflect101, Border::wrap}) {
    expect_whole_result({Box{{3, 19}, {mode}}, Box{{3, 18}}}, random_image({64, 2001, 1, Type::f32}),
                        256 << 10);
  }
}

TEST_P(Strips, AlphaAndLightTakePart) {
  Frame image = random_image({100, 3000, 4});
  image.set_alpha(Alpha::straight);
  expect_whole_result(Pipeline({Gaussian{1}, Median{3}}, Light::linear), image, 1 << 20);
}

TEST_P(Strips, TheOutputMayOverlapTheInputAnyhow) {
  const Pipeline blur{Gaussian{2}};
  for (const int shift : {0, 50}) {
    Frame frame = random_image({200, 1050});
    const View in = frame.view().crop({0, shift, 200, 1000});
    const View out = frame.view().crop({0, 50 - shift, 200, 1000});
    const Frame expected = blur(in, {.device = Device::cpu()});
    blur.run(in, out, {.device = device(), .memory_budget = 64 << 10});
    EXPECT_TRUE(same_bytes(out, expected));
  }
}

TEST_P(Strips, WhatCannotFitIsRefusedByNameAndTouchesNothing) {
  const Frame image = random_image({200, 1000});
  Frame frame = Frame::copy_of(image);
  const auto run = [&](const Pipeline& pipeline) {
    pipeline.run(frame, frame, {.device = device(), .memory_budget = 50'000});
  };
  EXPECT_THAT([&] { run({Gaussian{1}, Canny{50, 100}}); },
              ThrowsMessage<OutOfMemory>(HasSubstr("step 2 (canny) needs the whole image")));
  EXPECT_THAT([&] { run({Gaussian{20}}); }, ThrowsMessage<OutOfMemory>(HasSubstr("the lowest strip needs")));
  EXPECT_TRUE(same_bytes(frame, image));
}

HALOTILE_ON_BOTH_DEVICES(Strips);

}  // namespace
}  // namespace halotile::test
