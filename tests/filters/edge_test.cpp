// The steps that keep edges, find them, or part light from dark: what the sweeps over noise do not reach.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "halotile/bands.hpp"
#include "halotile/error.hpp"
#include "halotile/opencv.hpp"
#include "halotile/registry.hpp"
#include "harness.hpp"
#include "reference.hpp"

namespace halotile::test {
namespace {

using testing::Each;
using testing::ElementsAre;

/// Soft blobs, whose edges wander and fade.
Frame clouds(const Shape& shape) {
  return Pipeline{Convert{}, Gaussian{2.5}, Normalize{shape.type}}(random_image(shape),
                                                                   {.device = Device::cpu()});
}

/// One faint corridor that winds to the middle, and is bright only at `bright`.
Frame spiral(int side, Point bright) {
  constexpr int kWidth = 4;
  const int cells = side / kWidth;
  return drawn_image({side, side}, [&](int x, int y, int) {
    const int i = x / kWidth;
    const int j = y / kWidth;
    const int ring = std::min({i, j, cells - 1 - i, cells - 1 - j});
    const bool is_gate = i == ring && j == ring + 1;
    if ((ring % 2 == 1) == is_gate) return 0;
    return 20 + std::max(0, 24 - std::abs(x - bright.x) - std::abs(y - bright.y));
  });
}

class Edges : public OnDevice {
 protected:
  static Samples result_of(std::string_view step, const ConstView& input) {
    return samples_of(filtered({step_of(step)}, input, device()));
  }
};

TEST_P(Edges, SmoothersKeepAStepAndFlatAreas) {
  for (const Type type : kTypes) {
    const Frame input =
        drawn_image({20, 9, 3, type}, [](int x, int, int c) { return x < 10 ? 20 + c : 230; });
    EXPECT_EQ(result_of("bilateral 3,range=20", input), samples_of(input));
    EXPECT_TRUE(within(filtered({Guided{3, 1}}, input, device()), input, 0.1));
  }
}

TEST_P(Edges, BilateralOnBytesSeldomDiffersFromOpenCv) {
  for (const int channels : {1, 3}) {
    const Frame input = clouds({200, 150, channels});
    for (const int size : {5, 9, 15}) {
      const Bilateral step{3, 30, size};
      const opencv::Difference found = opencv::check(step, input, filtered({step}, input, device()));
      EXPECT_LE(found.largest, 1);
      EXPECT_LE(found.samples, input.shape().samples() / 2000);
    }
  }
}

TEST_P(Edges, BilateralTakesDisksThatNoTileHolds) {
  for (const Shape& shape : {Shape{70, 3, 1}, {9, 5, 3}, {6, 35, 1, Type::f32}, {5, 4, 4, Type::u16}}) {
    const double range = shape.type == Type::f32 ? 0.5 : shape.type == Type::u8 ? 90 : 30000;
    expect_right(Bilateral{50, range, 255, {Border::wrap}}, random_image(shape), device());
    expect_right(Bilateral{20, range, 61, {Border::constant}}, random_image(shape), device());
  }
}

TEST_P(Edges, BilateralIgnoresAnOutlierOfAnySize) {
  const Frame input = image_of({5, 1, 1, Type::f32}, {1, 1, 1e30, 1, 1});
  EXPECT_EQ(result_of("bilateral 2,range=0.1", input), samples_of(input));
}

TEST_P(Edges, CannyFollowsWanderingEdgesAsOpenCvDoes) {
  for (const Shape& shape : {Shape{701, 523, 1}, {4200, 70, 1}, {257, 129, 3}}) {
    const Frame input = clouds(shape);
    for (const char* step : {"canny 10,high=130", "canny 30,high=90,l2"}) {
      expect_right_and_like_opencv(step_of(step), input, device());
    }
  }
}

TEST_P(Edges, CannyFollowsASpiralFromEitherEnd) {
  constexpr int kSide = 600;
  const Canny step{40, 140};
  EXPECT_THAT(samples_of(filtered({step}, spiral(kSide, {-99, -99}), device())), Each(0));
  for (const Point bright : {Point{8, 5}, {kSide / 2, kSide / 2}}) {
    const Frame input = spiral(kSide, bright);
    const Frame edges = filtered({step}, input, device());
    EXPECT_EQ(opencv::check(step, input, edges).samples, 0);
    EXPECT_GT(std::ranges::count(samples_of(edges), 255), kSide * kSide / 10);
  }
}

TEST_P(Edges, CannyGivesTheSameEdgesAtEveryDepth) {
  const Frame bytes = clouds({90, 70, 3});
  const Samples expected = result_of("canny 20,high=90", bytes);
  ASSERT_GT(std::ranges::count(expected, 255), 300);
  for (const Type type : {Type::u16, Type::s16, Type::f32}) {
    EXPECT_EQ(result_of("canny 1280,high=5760", Pipeline{Convert{type, 64}}(bytes)), expected);
  }
}

TEST_P(Edges, ThresholdsAreStrictAndGiveUnsignedMasks) {
  EXPECT_THAT(result_of("threshold 127", image_of({3, 1}, {126, 127, 128})), ElementsAre(0, 0, 255));
  EXPECT_THAT(result_of("threshold 300.9,invert", image_of({2, 1, 1, Type::u16}, {300, 301})),
              ElementsAre(65535, 0));
  EXPECT_THAT(result_of("threshold -5", image_of({2, 1, 1, Type::s16}, {-5, -4})), ElementsAre(0, 255));
  const Frame odd = image_of({3, 1, 1, Type::f32}, {NAN, HUGE_VAL, -HUGE_VAL});
  EXPECT_THAT(result_of("threshold 0", odd), ElementsAre(0, 255, 0));
  EXPECT_THAT(result_of("threshold 0,invert", odd), ElementsAre(0, 0, 255));
}

// A symmetric histogram has two best splits, and only rounding tells them apart.
TEST_P(Edges, OtsuBreaksTiesAsOpenCvDoes) {
  for (int levels = 1; levels < 256; levels += 6) {
    const Frame ramp = drawn_image({levels, 3}, [&](int x, int, int) { return x * (255 / levels); });
    EXPECT_EQ(opencv::check(Threshold{}, ramp, filtered({Threshold{}}, ramp, device())).samples, 0) << levels;
  }
}

TEST_P(Edges, StatisticsCoverTheWholeImage) {
  for (const Type type : kTypes) {
    const Frame input =
        Pipeline{Convert{type, 0.6, type == Type::f32 ? 0 : 9.0}}(clouds({600, 150, 2, type}));
    expect_right_and_like_opencv(Threshold{}, input, device());
    expect_right_and_like_opencv(Normalize{}, input, device());
  }
}

TEST_P(Edges, AdaptiveGaussianRoundsAsOpenCvDoes) {
  const Frame input = clouds({1024, 700});
  for (const int size : {7, 11, 31, 63}) {
    const Adaptive step{size, 0, Adaptive::gaussian};
    EXPECT_EQ(opencv::check(step, input, filtered({step}, input, device())).samples, 0) << size;
  }
}

TEST_P(Edges, NormalizeSpansTheFiniteSamples) {
  EXPECT_THAT(result_of("normalize", image_of({2, 1, 2}, {10, 20, 30, 60})), ElementsAre(0, 51, 102, 255));
  EXPECT_THAT(result_of("normalize", flat_image({3, 2}, 77)), Each(0));
  EXPECT_THAT(result_of("normalize", image_of({3, 1, 1, Type::u16}, {60000, 60001, 60005})),
              ElementsAre(0, 13107, 65535));
  const Frame odd = image_of({6, 1, 1, Type::f32}, {NAN, HUGE_VAL, -HUGE_VAL, -3e38, 1e38, 3e38});
  EXPECT_THAT(result_of("normalize", odd), ElementsAre(0, 255, 0, 0, 170, 255));
  EXPECT_THAT(result_of("normalize type=f32", odd),
              ElementsAre(testing::IsNan(), 1, 0, 0, testing::DoubleNear(2.0 / 3, 1e-6), 1));
  EXPECT_THAT(result_of("normalize", flat_image({3, 2, 1, Type::f32}, NAN)), Each(0));
}

TEST_P(Edges, HiddenPixelsAreLeftOutOfStatistics) {
  Frame input = image_of({4, 1, 2}, {100, 255, 255, 0, 110, 9, 0, 0});
  input.set_alpha(Alpha::straight);
  for (const char* step : {"normalize", "threshold otsu"}) {
    EXPECT_THAT(result_of(step, input), ElementsAre(0, 255, 0, 0, 255, 9, 0, 0)) << step;
  }
}

// The blur has several passes here, which alone would be run tile by tile.
TEST_P(Edges, GlobalStepsSeeTheWholeImageBehindOtherSteps) {
  const Frame input = clouds({900, 300});
  const Frame smooth = filtered({Guided{}}, input, device());
  for (const Step& step : std::vector<Step>{Canny{10, 60}, Threshold{}, Normalize{}}) {
    const Pipeline pipeline{Guided{}, step};
    EXPECT_TRUE(same_bytes(filtered(pipeline, input, device()), filtered({step}, smooth, device())));
    EXPECT_EQ(pipeline.halo(input.shape()), (Halo{899, 299, 899, 299}));
    EXPECT_FALSE(runs_in_bands(pipeline, {4000, 4000}, {.device = Device::cpu(), .threads = 1}));
  }
}

HALOTILE_ON_BOTH_DEVICES(Edges);

TEST(EdgeSteps, RefuseWithAWayForward) {
  const auto refusal = [](const char* message) {
    return testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr(message));
  };
  EXPECT_THAT([] { step_of("canny 150,high=50"); }, refusal("did you mean --canny 50,high=150?"));
  EXPECT_THAT([] { step_of("threshold 50%"); }, refusal("Try --threshold 127 or --threshold otsu."));
  EXPECT_THAT([] { step_of("adaptive 1"); }, refusal("did you mean --adaptive 3?"));
  EXPECT_THAT([] { step_of("bilateral 2"); }, refusal("range is missing"));
  EXPECT_THROW(step_of("bilateral 90,range=9"), LimitExceeded);
  EXPECT_NO_THROW(step_of("bilateral 90,range=9,size=9"));
}

}  // namespace
}  // namespace halotile::test
