// What the sweeps leave out of medians and percentiles: known answers, every size, odd samples, and refusals.
#include <gmock/gmock.h>
#include <hwy/highway.h>

#include <cmath>
#include <limits>
#include <random>

#include "halotile/error.hpp"
#include "halotile/opencv.hpp"
#include "halotile/registry.hpp"
#include "harness.hpp"
#include "reference.hpp"

namespace halotile::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

class Ranking : public OnDevice {
 protected:
  static Frame result(std::string_view step, const ConstView& input) {
    return filtered({step_of(step)}, input, device());
  }

  static Frame sorted(const Percentile& step, const ConstView& input) {
    return image_of(input.shape, ranked(step, input.shape, samples_of(input)));
  }

  static void expect_as_sorted(const Percentile& step, const ConstView& input) {
    EXPECT_TRUE(same_bytes(filtered({step}, input, device()), sorted(step, input)))
        << to_string(step) << " on " << to_string(input.shape);
  }

  /// Unlike that of noise, its median moves far, and its flat parts are full of ties.
  static Frame patchwork(const Shape& shape) {
    std::minstd_rand random(shape.width);
    const double scale = shape.type == Type::u8 ? 1 : shape.type == Type::f32 ? -0.37 : 120;
    return drawn_image(shape, [&](int x, int y, int channel) {
      const int patch = (x / 23 + y / 17 * 3 + channel) % 5;
      return scale * (patch < 2 ? 255 * patch : (x + 2 * y) % 200 + static_cast<int>(random() % 50));
    });
  }
};

TEST_P(Ranking, InPlaceReadsNoResult) {
  const Frame stripes = drawn_image({64, 9}, [](int x, int, int) { return x % 2 * 255; });
  for (const Memory memory : memories_of(device())) {
    Frame frame = Frame::copy_of(stripes, memory);
    Pipeline{Median{3}}.run(frame, frame, {.device = device()});
    wait();
    for (int y = 0; y < 9; ++y)
      EXPECT_THAT(samples_of(frame.view().crop({0, y, 6, 1})), ElementsAre(0, 0, 255, 0, 255, 0));
  }
}

TEST_P(Ranking, FlatImagesStayFlat) {
  const Frame grey = flat_image({11, 11}, 204);
  EXPECT_TRUE(same_bytes(result("median 5", grey), grey));
  const Frame zeros = flat_image({1000, 1000}, 0);
  EXPECT_TRUE(same_bytes(result("median 257", zeros), zeros));
}

TEST_P(Ranking, TheDefaultBorderReplicates) {
  const Frame row = image_of({4, 1}, {9, 1, 2, 7});
  EXPECT_THAT(samples_of(result("median 3", row)), ElementsAre(9, 2, 2, 7));
  EXPECT_THAT(samples_of(result("percentile 50,size=3", row)), ElementsAre(9, 2, 2, 7));
  EXPECT_THAT(samples_of(result("median 3,border=reflect101", row)), ElementsAre(1, 2, 2, 2));
}

TEST_P(Ranking, PercentagesRoundDownToARank) {
  const Frame square = image_of({3, 3}, {5, 3, 8, 0, 7, 1, 6, 2, 4});
  for (const auto& [percent, rank] :
       {std::pair{0.0, 0}, {11.1, 0}, {11.2, 1}, {50, 4}, {88.8, 7}, {89, 8}, {100, 8}}) {
    EXPECT_EQ(samples_of(filtered({Percentile{percent, 3}}, square, device()))[4], rank) << percent;
  }
}

TEST_P(Ranking, EverySmallSizeOnEveryType) {
  int turn = 0;
  for (int size = 1; size <= 29 && !HasFailure(); size += 2) {
    for (const Type type : kTypes) {
      const Frame image = patchwork({size < 17 ? 141 : 67, 35, 1 + ++turn % 3, type});
      expect_as_sorted({50, size, kBorders[turn % std::size(kBorders)]}, image);
      expect_as_sorted({turn * 25 % 101 * 1.0, size}, image.view().crop({0, 0, 30, 18}));
    }
  }
}

TEST_P(Ranking, WindowsFarLargerThanTheImage) {
  std::size_t turn = 0;
  for (const int size : {101, 255, 257, 511}) {
    for (const Type type : kTypes) {
      const Border border = kBorders[++turn % std::size(kBorders)];
      expect_as_sorted({turn % 3 == 0 ? 100.0 : 47.0, size, border}, random_image({5, 3, 1, type}));
    }
  }
}

// Scaling keeps the order, so OpenCV's 8-bit median vouches for every type.
TEST_P(Ranking, LargeWindowsOverSeveralTiles) {
  const Frame bytes = patchwork({610, 530});
  for (const int size : {31, 43, 101, 255}) {
    const cv::Mat theirs = opencv::reference(Median{size}, opencv::as_mat(bytes));
    for (const Convert& wider :
         {Convert{Type::u8}, {Type::u16, 257}, {Type::s16, 200, -30000}, {Type::f32, 0.37, -40}}) {
      const RunOptions on_cpu{.device = Device::cpu()};
      EXPECT_TRUE(same_bytes(filtered({Median{size}}, Pipeline{wider}(bytes, on_cpu), device()),
                             Pipeline{wider}(opencv::as_view(theirs, ChannelOrder::rgb), on_cpu)))
          << size << " on " << to_string(wider.type);
    }
  }
}

TEST_P(Ranking, NanIsGreatestAndNegativeZeroIsBelowZero) {
  const Frame row = image_of({7, 1, 1, Type::f32}, {1, kNan, 2, -kNan, kInfinity, -0.0, 0.0});
  EXPECT_TRUE(same_bytes(result("median 3", row),
                         image_of(row.shape(), {1, 2, kNan, kInfinity, kInfinity, 0.0, 0.0})));

  std::minstd_rand random(1);
  const Samples odd{-kInfinity, -0x1p-149, -0.0, 0.0, 0x1p-149, kInfinity, kNan, -kNan};
  const Frame image =
      drawn_image({40, 20, 2, Type::f32}, [&](int x, int, int) { return odd[(x / 5 + random() % 3) % 8]; });
  for (const int size : {1, 3, 5, 7, 9, 15, 27}) {
    for (const double percent : {0, 50, 100}) expect_as_sorted({percent, size}, image);
  }
}

TEST_P(Ranking, AVisibleResultIsAVisibleColour) {
  Frame edge = image_of({5, 1, 2}, {255, 0, 255, 0, 40, 255, 90, 255, 60, 255});
  edge.set_alpha(Alpha::straight);
  EXPECT_THAT(samples_of(result("median 3", edge)), ElementsAre(0, 0, 0, 0, 40, 255, 60, 255, 60, 255));
  EXPECT_THAT(samples_of(result("percentile 100,size=3", edge)),
              ElementsAre(0, 0, 40, 255, 90, 255, 90, 255, 90, 255));
}

HALOTILE_ON_BOTH_DEVICES(Ranking);

// The frame is higher than one program of merges. Narrower vectors change over to histograms sooner.
TEST(RankSteps, EveryInstructionSetAgreesOverSeveralBands) {
  int turn = 0;
  for (int size = 3; size <= 33; size += 2) {
    for (const Type type : kTypes) {
      const Frame image = random_image({size < 17 ? 70 : 9, 131 + size, 1 + ++turn % 2, type});
      const Percentile step{turn % 3 == 0 ? turn * 37 % 101 * 1.0 : 50, size};
      const Frame expected = image_of(image.shape(), ranked(step, image.shape(), samples_of(image)));
      for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        EXPECT_TRUE(same_bytes(Pipeline{step}(image, {.device = Device::cpu()}), expected))
            << to_string(step) << " on " << to_string(image.shape()) << " with " << hwy::TargetName(target);
      }
      hwy::SetSupportedTargetsForTest(0);
    }
  }
}

TEST(RankSteps, BadParametersAreRefused) {
  EXPECT_THAT([] { step_of("median 4"); },
              ThrowsMessage<InvalidArgument>(HasSubstr("Try --median 3 or --median 5")));
  EXPECT_THAT([] { step_of("median 513"); }, ThrowsMessage<LimitExceeded>(HasSubstr("511")));
  EXPECT_THAT([] { step_of("percentile 101,size=3"); }, ThrowsMessage<InvalidArgument>(HasSubstr("100")));
  EXPECT_THAT([] { step_of("percentile 25"); }, ThrowsMessage<InvalidArgument>(HasSubstr("size")));
  EXPECT_THROW(step_of("median 3,border=ignore"), InvalidArgument);
  EXPECT_THROW(validate(Percentile{kNan}), InvalidArgument);
}

}  // namespace
}  // namespace halotile::test
