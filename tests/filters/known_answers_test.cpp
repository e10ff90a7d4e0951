// Small inputs whose results are known without a reference. Other libraries have got most of them wrong.
#include <sys/mman.h>

#include <cstring>
#include <limits>
#include <memory>

#include "halotile/registry.hpp"
#include "harness.hpp"

namespace halotile::test {
namespace {

class KnownAnswer : public OnDevice {
 protected:
  static Samples result(const Step& step, const ConstView& input) {
    return samples_of(filtered({step}, input, device()));
  }
  static Samples result(std::string_view step, const ConstView& input) {
    return result(step_of(step), input);
  }

  static Frame row(const Samples& samples, Type type = Type::u8) {
    return image_of({static_cast<int>(samples.size()), 1, 1, type}, samples);
  }

  static Frame impulse(int side, double height) {
    return drawn_image({side, side},
                       [&](int x, int y, int) { return x == side / 2 && y == side / 2 ? height : 0; });
  }

  static testing::AssertionResult stays_flat(std::string_view step, const Shape& shape, double value) {
    const Frame flat = flat_image(shape, value);
    return same_bytes(filtered({step_of(step)}, flat, device()), flat);
  }
};

TEST_P(KnownAnswer, GaussianOfMoreThan32TapsOnAStep) {
  const Samples blurred =
      result("gaussian 5,size=33x1", drawn_image({64, 1}, [](int x, int, int) { return x < 32 ? 0 : 255; }));
  EXPECT_EQ(Samples(blurred.begin() + 30, blurred.begin() + 34), (Samples{98, 118, 137, 157}));
}

TEST_P(KnownAnswer, WideGaussianKeepsItsBrightness) {
  EXPECT_TRUE(stays_flat("gaussian 250", {40, 30}, 200));
}

TEST_P(KnownAnswer, GaussianOfAnImpulse) {
  EXPECT_EQ(result("gaussian 1,size=5,border=constant", impulse(5, 255))[12], 42);
}

TEST_P(KnownAnswer, GaussianWhoseCentreHoldsAllTheWeight) {
  EXPECT_TRUE(stays_flat("gaussian 0.2,size=9", {20, 20, 1, Type::u16}, 1000));
  EXPECT_TRUE(stays_flat("gaussian 0.2,size=9", {20, 20}, 255));
}

TEST_P(KnownAnswer, BordersRepeatUnderAKernelWiderThanTheImage) {
  const Frame input = row({10, 20, 30});
  EXPECT_EQ(result("box 9x1,border=reflect101", input), (Samples{19, 20, 21}));
  EXPECT_EQ(result("box 9x1,border=reflect", input), (Samples{22, 20, 18}));
  EXPECT_EQ(result("box 9x1,border=replicate", input), (Samples{18, 20, 22}));
  EXPECT_EQ(result("box 9x1,border=wrap", input), (Samples{20, 20, 20}));
  EXPECT_EQ(result("box 9x1,border=constant", input), (Samples{7, 7, 7}));
}

TEST_P(KnownAnswer, ConstantBorderIsRoundedAndSaturatedToTheInput) {
  EXPECT_EQ(result("correlate 1 0 0,type=f32,border=constant:300", row({1, 2})), (Samples{255, 1}));
  EXPECT_EQ(result("correlate 1 0 0,type=f32,border=constant:-4", row({1, 2})), (Samples{0, 1}));
  EXPECT_EQ(result("correlate 1 0 0,border=constant:-2.5", row({1, 2}, Type::s16)), (Samples{-2, 1}));
  EXPECT_EQ(result("correlate 1 0 0,border=constant:-2.5", row({1, 2}, Type::f32)), (Samples{-2.5, 1}));
}

TEST_P(KnownAnswer, OnePixel) { EXPECT_TRUE(stays_flat("gaussian 0,size=9", {1, 1}, 77)); }

TEST_P(KnownAnswer, EvenBoxesNeitherOverflowNorDarken) {
  EXPECT_TRUE(stays_flat("box 2x1", {37, 5}, 255));
  EXPECT_TRUE(stays_flat("box 6x1", {37, 5}, 1));
}

TEST_P(KnownAnswer, RowsAndColumnsOfOnesCountTheirTaps) {
  const Frame ones = flat_image({9, 7, 1, Type::f32}, 1);
  for (int taps = 1; taps <= 100; ++taps) {
    for (const Size size : {Size{1, taps}, Size{taps, 1}}) {
      EXPECT_EQ(result(Correlate{{size, Samples(taps, 1)}}, ones), Samples(63, taps))
          << size.width << "x" << size.height;
    }
  }
}

TEST_P(KnownAnswer, ConvolveShowsItsKernelAndCorrelateTurnsIt) {
  const Frame input = impulse(3, 1);
  EXPECT_EQ(result("convolve 1 2 3; 4 5 6; 7 8 9,border=constant", input),
            (Samples{1, 2, 3, 4, 5, 6, 7, 8, 9}));
  EXPECT_EQ(result("correlate 1 2 3; 4 5 6; 7 8 9,border=constant", input),
            (Samples{9, 8, 7, 6, 5, 4, 3, 2, 1}));
}

TEST_P(KnownAnswer, TheAnchorsWeightLandsOnTheImpulse) {
  const Frame input = row({0, 0, 1, 0, 0});
  EXPECT_EQ(result("convolve 1 2 3,anchor=0x0,border=constant", input), (Samples{0, 0, 1, 2, 3}));
  EXPECT_EQ(result("correlate 1 2 3,anchor=0x0,border=constant", input), (Samples{3, 2, 1, 0, 0}));
  EXPECT_EQ(result("convolve 1 2,border=constant", input), (Samples{0, 1, 2, 0, 0}));
}

TEST_P(KnownAnswer, FallingEdgeIsNotClipped) {
  EXPECT_EQ(result("sobel x", row({255, 255, 0, 0})), (Samples{0, -1020, -1020, 0}));
}

TEST_P(KnownAnswer, MotionTurnsAnticlockwise) {
  const Samples trail = result("motion 3,angle=45,border=constant", impulse(3, 255));
  EXPECT_GT(trail[2], 0);  // Top right.
  EXPECT_EQ(trail[0], 0);
}

TEST_P(KnownAnswer, GrayFollowsTheChannelOrder) {
  Frame colours = image_of({3, 1, 3}, {255, 0, 0, 0, 255, 0, 0, 0, 255});
  EXPECT_EQ(result(Gray{}, colours), (Samples{76, 150, 29}));
  View blue_first = colours.view();
  blue_first.order = ChannelOrder::bgr;
  EXPECT_EQ(result(Gray{}, blue_first), (Samples{29, 150, 76}));
}

TEST_P(KnownAnswer, TiesRoundToEven) {
  for (const Type type : {Type::u8, Type::u16, Type::s16}) {
    const Frame ramp = row({0, 1, 2, 3, 4}, type);
    for (const char* step :
         {"box 2x1", "correlate 0.5 0.5", "correlate 3 3,normalize", "separable 1 1; 1,normalize"}) {
      EXPECT_EQ(result(step, ramp), (Samples{0, 0, 2, 2, 4})) << step;
    }
    EXPECT_EQ(result("box 6x1,border=wrap", row({3, 0, 0, 0, 0, 0}, type)), Samples(6, 0));
    EXPECT_EQ(result("box 6x1,border=wrap", row({9, 0, 0, 0, 0, 0}, type)), Samples(6, 2));
  }
  EXPECT_EQ(result("box 2x1", row({0, -1, -2, -3, -4}, Type::s16)), (Samples{0, 0, -2, -2, -4}));
  EXPECT_EQ(result("convert s16", row({-1.5, -0.5, 0.5, 1.5, 2.5}, Type::f32)), (Samples{-2, 0, 0, 2, 2}));
}

TEST_P(KnownAnswer, FixedPointGaussianRoundsTiesUpAsOpenCvDoes) {
  for (const Type type : {Type::u8, Type::u16}) {
    EXPECT_EQ(result("gaussian 0,size=3x1,border=constant", row({0, 2, 0}, type)), (Samples{1, 1, 1}));
  }
}

TEST_P(KnownAnswer, IntegersSaturateAndNanBecomesZero) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Frame extremes =
      row({std::numeric_limits<double>::quiet_NaN(), kInfinity, -kInfinity, 3e38, -3e9}, Type::f32);
  for (const std::string step : {"convert ", "correlate 1,type="}) {
    EXPECT_EQ(result(step + "u8", extremes), (Samples{0, 255, 0, 255, 0}));
    EXPECT_EQ(result(step + "u16", extremes), (Samples{0, 65535, 0, 65535, 0}));
    EXPECT_EQ(result(step + "s16", extremes), (Samples{0, 32767, -32768, 32767, -32768}));
  }
}

TEST_P(KnownAnswer, PaddingIsNeitherReadNorWritten) {
  const Frame rows = image_of({3, 2}, {10, 20, 30, 10, 20, 30});
  for (const Memory memory : memories_of(device())) {
    const GuardedImage in(rows, {.padding = 4}, memory);
    const GuardedImage out(rows.shape(), {.padding = 4}, memory);
    Pipeline{step_of("box 3x1,border=replicate")}.run(in.view(), out.view(), {.device = device()});
    wait();
    EXPECT_EQ(samples_of(out.view()), (Samples{13, 20, 27, 13, 20, 27}));
    EXPECT_TRUE(out.guards_intact());
  }
}

TEST_P(KnownAnswer, PackedRgbSurvivesTheIdentityAtAnyWidthAndAddress) {
  const Pipeline identity{step_of("correlate 0 0 0; 0 1 0; 0 0 0")};
  for (int width = 1; width <= 33; ++width) {
    const Frame input = random_image({width, 3, 3}, width);
    for (int offset = 0; offset <= 3; ++offset) {
      for (const Memory memory : memories_of(device())) {
        const GuardedImage in(input, {.offset = offset}, memory);
        const GuardedImage out(input.shape(), {.offset = offset}, memory);
        identity.run(in.view(), out.view(), {.device = device()});
        wait();
        ASSERT_TRUE(same_bytes(out.view(), input)) << "offset " << offset << " in " << to_string(memory);
        ASSERT_TRUE(out.guards_intact());
      }
    }
  }
}

TEST_P(KnownAnswer, LargeImageOfMoreThanTwoGigabytes) {
  constexpr Shape kShape{46400, 46400};
  const auto bytes = static_cast<std::size_t>(kShape.samples());
  // Pages that are only read all share one page of zeros.
  const auto unmap = [&](void* pages) { munmap(pages, bytes); };
  void* zeros =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(zeros, MAP_FAILED);
  const std::unique_ptr<void, decltype(unmap)> owner(zeros, unmap);
  const View input(zeros, kShape);
  *input.address(46390, 46390) = std::byte{255};

  const Pipeline blur{Gaussian{.sigma = 0, .size = {3, 3}}};
  for (const Memory memory : memories_of(device())) {
    Frame blurred = memory == Memory::host
                        ? blur(input, {.device = device()})
                        : Frame::copy_of(blur(Frame::copy_of(input, memory), {.device = device()}));
    const View spot = blurred.view().crop({46389, 46389, 3, 3});
    EXPECT_EQ(samples_of(spot), (Samples{16, 32, 16, 32, 64, 32, 16, 32, 16}));
    copy(flat_image(spot.shape, 0), spot);
    for (int y = 0; y < kShape.height; ++y) {
      ASSERT_EQ(std::memcmp(blurred.view().address(0, y), zeros, kShape.width), 0) << "row " << y;
    }
  }
}

HALOTILE_ON_BOTH_DEVICES(KnownAnswer);

}  // namespace
}  // namespace halotile::test
