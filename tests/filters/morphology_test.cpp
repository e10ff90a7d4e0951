// What the sweeps leave out of morphology: known answers, large and odd shapes, and refusals.
#include <gmock/gmock.h>

#include <algorithm>
#include <limits>
#include <random>

#include "halotile/error.hpp"
#include "halotile/opencv.hpp"
#include "halotile/registry.hpp"
#include "harness.hpp"

namespace halotile::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Morphing : public OnDevice {
 protected:
  static Frame result(std::string_view step, const ConstView& input) {
    return filtered({step_of(step)}, input, device());
  }

  static Frame dot(int side, double background, double centre) {
    return drawn_image({side, side}, [&](int x, int y, int) {
      return x == side / 2 && y == side / 2 ? centre : background;
    });
  }

  /// The extremes of noise are all alike under a large window, so a few samples stand out from the rest.
  static Frame sparse_image(const Shape& shape, unsigned one_in) {
    std::minstd_rand random(one_in);
    return drawn_image(shape, [&](int, int, int) {
      return random() % one_in == 0 ? static_cast<double>(random() % 256) : 128;
    });
  }

  static void expect_like_opencv(const Step& step, const ConstView& input) {
    const cv::Mat theirs = opencv::reference(step, opencv::as_mat(input));
    EXPECT_TRUE(same_bytes(filtered({step}, input, device()), opencv::as_view(theirs, input.order)))
        << to_string(step).substr(0, 100) << " on " << to_string(input.shape);
  }
};

TEST_P(Morphing, OnePixelGrowsToTheWholeWindow) {
  EXPECT_EQ(std::ranges::count(samples_of(result("dilate 21", dot(64, 0, 255))), 255), 441);
}

TEST_P(Morphing, IteratedEllipsesMakeADiamond) {
  EXPECT_EQ(std::ranges::count(samples_of(result("erode 3,shape=ellipse,iterations=5", dot(11, 255, 0))), 0),
            61);
}

TEST_P(Morphing, WhatLiesOutsideNeverWinsByDefault) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  for (const double value : {-5.0, 5.0, -kInfinity, kInfinity}) {
    const Frame flat = flat_image({7, 5, 1, Type::f32}, value);
    for (const char* step : {"dilate 3", "erode 3", "open 9,shape=cross"})
      EXPECT_TRUE(same_bytes(result(step, flat), flat)) << step;
  }
  // A mirror would bring the 9 into the first window.
  EXPECT_THAT(samples_of(result("dilate 2x1", image_of({3, 1}, {1, 9, 2}))), ElementsAre(1, 9, 9));
}

TEST_P(Morphing, NegativeZeroIsBelowZero) {
  const Frame zeros = image_of({4, 1, 1, Type::f32}, {-0.0, 0.0, 0.0, -0.0});
  EXPECT_TRUE(same_bytes(result("dilate 2x1", zeros), image_of(zeros.shape(), {-0.0, 0.0, 0.0, 0.0})));
  EXPECT_TRUE(same_bytes(result("erode 2x1", zeros), image_of(zeros.shape(), {-0.0, -0.0, 0.0, -0.0})));
}

TEST_P(Morphing, NanReachesOnlyWhatTheShapeCovers) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const Frame input = image_of({3, 3, 1, Type::f32}, {1, 1, 1, 1, -nan, 1, 1, 1, 1});
  const Frame expected = image_of(input.shape(), {1, nan, 1, nan, nan, nan, 1, nan, 1});
  EXPECT_TRUE(same_bytes(result("erode 3,shape=cross", input), expected));
  EXPECT_TRUE(same_bytes(result("dilate 3,shape=cross", input), expected));
}

TEST_P(Morphing, HiddenPixelsAreLeftOutAndAlphaIsKept) {
  Frame input = image_of({4, 1, 2}, {255, 0, 50, 1, 70, 255, 0, 0});
  input.set_alpha(Alpha::straight);
  EXPECT_THAT(samples_of(result("dilate 3", input)), ElementsAre(0, 0, 70, 1, 70, 255, 0, 0));
  EXPECT_THAT(samples_of(result("erode 3", input)), ElementsAre(0, 0, 50, 1, 50, 255, 0, 0));
  EXPECT_THAT(samples_of(result("outline 3", input)), ElementsAre(0, 0, 20, 1, 20, 255, 0, 0));
}

TEST_P(Morphing, EveryShapeAndSizeIsOpenCvs) {
  int turn = 0;
  for (int side = 1; side <= 255 && !HasFailure(); side += side < 35 ? 1 : 44) {
    for (const Element element : {Element::rect, Element::ellipse, Element::cross}) {
      const Border border{static_cast<Border::Mode>(++turn / 3 % 6), 130};
      const int channels = 1 + turn % 4;
      const bool slow = element == Element::ellipse && side > 35;
      const Frame input = sparse_image({slow ? 40 : 333, slow ? 30 : 150, channels, kTypes[turn / 4 % 4]},
                                       1 + side * side / 2);
      expect_like_opencv(Dilate{{side, side}, element, 1, border}, input);
      expect_like_opencv(Erode{{side, 1 + turn % 19}, element, 1 + turn % 2, border}, input);
      expect_like_opencv(TopHat{{1 + turn % 7, side}, element, 1, border}, input);
    }
  }
}

TEST_P(Morphing, TheLongestIterationsAreOpenCvs) {
  const Frame input = sparse_image({1100, 1040}, 200'000);
  expect_like_opencv(Dilate{.size = {147, 147}, .iterations = 7}, input);
  expect_like_opencv(Erode{.size = {2, 4}, .iterations = 255, .border = {Border::reflect101}}, input);
  expect_like_opencv(Close{.shape = Element::cross, .iterations = 40}, sparse_image({200, 170}, 3000));
}

TEST_P(Morphing, AnyMaskIsOpenCvs) {
  std::minstd_rand random;
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  for (int turn = 0; turn < 48 && !HasFailure(); ++turn) {
    const int most = turn % 5 == 0 ? 150 : 12;
    const Size size{1 + below(most), 1 + below(most)};
    Kernel mask{size, Samples(static_cast<std::size_t>(size.width) * size.height)};
    for (double& cell : mask.weights) cell = below(most > 12 ? 400 : 3) == 0 ? 1 : 0;
    mask.weights[below(size.width * size.height)] = 1;
    // In the smaller image, some windows hold no pixel at all.
    const Frame input =
        random_image({turn % 3 == 0 ? 3 : 290, turn % 3 == 0 ? 2 : 70, 1 + turn / 4 % 4, kTypes[turn % 4]});
    expect_like_opencv(Erode{size, mask}, input);
    expect_like_opencv(Dilate{size, mask, 2, {static_cast<Border::Mode>(below(6))}}, input);
  }
}

HALOTILE_ON_BOTH_DEVICES(Morphing);

TEST(MorphingSyntax, RefusesWithAWayForward) {
  for (const auto& [step, message] : {
           std::pair{"erode 256", "the limit is 255"},
           {"erode 3,iterations=0", "did you mean iterations=1?"},
           {"open 101,iterations=11", "span 1101 pixels, and the limit is 1023; did you mean iterations=10?"},
           {"erode 3,shape=disk", "Try shape=rect, shape=ellipse or shape=cross."},
           {"erode 3,shape=1 1", "the mask is 2x1; did you mean --erode 2x1?"},
           {"erode 2,shape=0 0; 0 0", "must cover a pixel"},
           {"box 3,border=ignore", "only morphology can ignore"},
       }) {
    EXPECT_THAT([text = step] { step_of(text); }, ThrowsMessage<InvalidArgument>(HasSubstr(message)));
  }
}

}  // namespace
}  // namespace halotile::test
