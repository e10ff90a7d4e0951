// halotile/compare.hpp and halotile/testing.hpp.
#include <gtest/gtest-spi.h>

#include <algorithm>
#include <cstdlib>
#include <opencv2/core.hpp>

#include "halotile/opencv.hpp"
#include "halotile/pipeline.hpp"
#include "halotile/testing.hpp"
#include "pairs.hpp"
#include "tests/io/files.hpp"
#include "tests/support/devices.hpp"

namespace halotile::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const Samples kRed = {255, 0, 0};

template <class Matcher>
concept Negatable = requires(Matcher matcher) { testing::Not(matcher); };
static_assert(Negatable<ImageMatcher> && !Negatable<decltype(MatchesGolden("any.png"))>);

TEST(Compare, FindsOneLevelInAnyChannelOfAnyType) {
  for (const Type type : kTypes) {
    for (int channels = 1; channels <= 4; ++channels) {
      const Frame image = random_image({37, 23, channels, type});
      EXPECT_TRUE(compare(image, Frame::copy_of(image)).passed());
      const Comparison found = compare(image, nudged(image, {36, 22}, channels - 1));
      EXPECT_THAT(found.failures, ElementsAre("1 pixel differs")) << to_string(image.shape());
      EXPECT_NEAR(found.largest_error, 1, 1e-6);
      EXPECT_EQ(found.worst.at, (Point{36, 22}));
      EXPECT_EQ(found.worst.channel, channels - 1);
      EXPECT_EQ(found.box, (Rect{36, 22, 1, 1}));
    }
  }
}

TEST(Compare, GivesEveryFigure) {
  const Frame image = flat_image({10, 10, 3}, 100);
  const Frame changed =
      nudged(nudged(nudged(nudged(image, {2, 7}, 1, 9), {2, 7}, 0, 4), {8, 3}, 2, 5), {0, 0});
  const Comparison found = compare(image, changed, {.levels = 1});
  EXPECT_EQ(found.unequal_samples, 4);
  EXPECT_DOUBLE_EQ(found.psnr, 10 * std::log10(255.0 * 255 * 300 / (81 + 16 + 25 + 1)));
  EXPECT_EQ(
      figures_of(found),
      "differing pixels 2 of 100 (2%) in 7x5+2+3, and 1 within the tolerance; largest error 9 at (2, 7), "
      "where channel 1 is 109, not 100; PSNR 52.00 dB");
  EXPECT_EQ(compare(flat_image({1, 1, 1, Type::s16}, -32768), flat_image({1, 1, 1, Type::s16}, 32767))
                .largest_error,
            65535);
}

TEST(Compare, NamesEachDifferenceOfShapeUnderAnyTolerance) {
  const Tolerance any{.levels = 1e9, .max_differing_percent = 100};
  EXPECT_THAT(
      compare(flat_image({4, 3, 3}, 0), flat_image({3, 4, 4, Type::u16}, 0), any).failures,
      ElementsAre("the size is 3x4, not 4x3", "the depth is u16, not u8", "the channel count is 4, not 3"));
}

TEST(Compare, TakesNanAsEqualOnlyToNan) {
  const auto row = [](const Samples& samples) { return image_of({3, 1, 1, Type::f32}, samples); };
  EXPECT_TRUE(compare(row({NAN, INFINITY, 0}), row({-NAN, INFINITY, -0.0})).passed());
  for (const Tolerance& loose : {Tolerance{.levels = 1e300}, {.min_psnr = 0}, {.min_ssim = 0}}) {
    EXPECT_FALSE(compare(row({NAN, 1, 0}), row({0, 1, 0}), loose).passed());
    EXPECT_FALSE(compare(row({0, 1, 0}), row({NAN, 1, 0}), loose).passed());
    EXPECT_FALSE(compare(row({INFINITY, 1, 0}), row({-INFINITY, 1, 0}), loose).passed());
  }
}

TEST(Compare, HoldsEveryRuleThatIsGiven) {
  const Frame image = random_image({20, 20});
  const Frame changed = nudged(nudged(image, {9, 9}, 0, 10), {3, 3}, 0, 2);  // PSNR 53.98 dB.
  const auto passes = [&](const Tolerance& tolerance) { return compare(image, changed, tolerance).passed(); };
  EXPECT_TRUE(passes({.levels = 10}));
  EXPECT_FALSE(passes({.levels = 9.9}));
  EXPECT_TRUE(passes({.max_differing = 2}));
  EXPECT_FALSE(passes({.max_differing = 1}));
  EXPECT_TRUE(passes({.levels = 2, .max_differing = 1}));
  EXPECT_TRUE(passes({.max_differing_percent = 0.5}));
  EXPECT_FALSE(passes({.max_differing_percent = 0.49}));
  EXPECT_TRUE(passes({.min_psnr = 53.9}));
  EXPECT_FALSE(passes({.min_psnr = 54}));
  EXPECT_FALSE(passes({.levels = 0, .min_psnr = 40}));
  EXPECT_FALSE(passes({.levels = 10, .min_psnr = 54}));
  EXPECT_TRUE(passes({.min_ssim = 0.99}));
  EXPECT_FALSE(passes({.min_ssim = 1}));
  for (const Tolerance& bad : {Tolerance{.levels = NAN},
                               {.levels = -1},
                               {.levels = INFINITY},
                               {.max_differing = -1},
                               {.max_differing_percent = 101},
                               {.min_ssim = 95},
                               {.data_range = 0},
                               {.ignore = {{}}}}) {
    EXPECT_THROW(passes(bad), InvalidArgument);
  }
}

TEST(Compare, ScalesScoresToAFloatImagesOwnRange) {
  const Frame faint = image_of({2, 1, 1, Type::f32}, {1e-6, -1e-6});
  const Frame blank = flat_image(faint.shape(), 0);
  EXPECT_NEAR(compare(faint, blank).psnr, 6.02, 0.01);
  EXPECT_NEAR(compare(faint, blank, {.data_range = 1}).psnr, 120, 0.01);
}

TEST(Compare, IgnoresRectanglesAndMasksButNotEverything) {
  const Frame image = random_image({30, 20, 3});
  const Frame changed = nudged(nudged(image, {29, 0}, 0, 100), {12, 10}, 0, 100);
  const Frame mask = with_sample(flat_image({30, 20, 1, Type::u16}, 0), {12, 10}, 0, 1);
  EXPECT_EQ(compare(image, changed, {.ignore = {{28, -5, 2147483647, 6}}}).box, (Rect{12, 10, 1, 1}));
  EXPECT_EQ(compare(image, changed, {.masks = {mask}}).box, (Rect{29, 0, 1, 1}));
  const Comparison both =
      compare(image, changed, {.ignore = {{28, 0, 2, 1}}, .masks = {mask}}, {.ssim = true});
  EXPECT_EQ(figures_of(both), "all 597 pixels are equal; SSIM 1.000000; 3 ignored");

  const Frame clear_white =
      drawn_image({30, 20, 2}, [](int, int, int channel) { return channel == 0 ? 255 : 0; });
  const Frame opaque_black =
      drawn_image({30, 20, 4}, [](int, int, int channel) { return channel == 3 ? 255 : 0; });
  EXPECT_EQ(compare(image, changed, {.masks = {clear_white, opaque_black}}).compared, 600);
  EXPECT_THAT(compare(image, image, {.ignore = {{0, 0, 30, 20}}}).failures,
              ElementsAre(HasSubstr("nothing was compared")));
  EXPECT_THROW(compare(image, image, {.masks = {flat_image({30, 21}, 0)}}), InvalidArgument);
}

TEST(Compare, TakesAnyLayoutAndMatchesRedWithRed) {
  const Frame image = random_image({13, 9, 4, Type::u16});
  const GuardedImage odd(image, {.offset = 1, .padding = 3, .bottom_up = true});
  EXPECT_TRUE(compare(odd.view(), image).passed());
  const Frame rgb = image_of({1, 1, 3}, {1, 2, 3});
  const Frame reversed = image_of({1, 1, 3}, {3, 2, 1});
  ConstView bgr = reversed;
  EXPECT_FALSE(compare(rgb, bgr).passed());
  bgr.order = ChannelOrder::bgr;
  EXPECT_TRUE(compare(rgb, bgr).passed());
}

TEST(Compare, GivesTheSameDigitsOnAnyThreads) {
  const Frame first = random_image({700, 500, 3, Type::f32}, 1);
  const Frame second = random_image(first.shape(), 2);
  const Comparison one = compare(first, second, {}, {.ssim = true, .threads = 1});
  const Comparison many = compare(first, second, {}, {.ssim = true, .threads = 7});
  EXPECT_EQ(one.psnr, many.psnr);
  EXPECT_EQ(one.ssim, many.ssim);
  EXPECT_EQ(one.worst.at, many.worst.at);
  EXPECT_TRUE(same_bytes(difference_picture(first, second, {}, 1), difference_picture(first, second, {}, 7)));
}

double ssim_of(const ConstView& expected, const ConstView& actual) {
  return compare(expected, actual, {}, {.ssim = true}).ssim.value_or(NAN);
}

// Recorded from scikit-image 0.26.0: structural_similarity(a, b, gaussian_weights=True, sigma=1.5,
// use_sample_covariance=False, data_range=white) and peak_signal_noise_ratio.
TEST(Ssim, AgreesWithScikitImage) {
  struct Recorded {
    const char* name;
    double white;
    double scores[3][2];  // Shifted, brighter and inverted.
  };
  for (const Recorded& recorded : std::initializer_list<Recorded>{
           {"card", 255, {{0.9127809, 20.15862}, {0.9437284, 22.48066}, {-0.0909625, 4.30505}}},
           {"rings16", 65535, {{0.3525039, 19.13473}, {0.9878961, 22.12593}, {-0.7418490, 10.81119}}},
           {"badge", 255, {{0.7772389, 17.52182}, {0.8637931, 23.14891}, {-0.2214855, 1.78961}}}}) {
    const Frame image = read(std::string("images/samples/") + recorded.name + ".png");
    const Shape& shape = image.shape();
    const Samples samples = samples_of(image);
    for (int change = 0; change < 3; ++change) {
      const Frame changed = drawn_image(shape, [&](int x, int y, int channel) {
        const double value =
            samples[(y * shape.width + (change == 0 ? x + 1 : x) % shape.width) * shape.channels + channel];
        return change == 0   ? value
               : change == 1 ? std::min(value + 20 * recorded.white / 255, recorded.white)
                             : recorded.white - value;
      });
      EXPECT_NEAR(ssim_of(image, changed), recorded.scores[change][0], 1e-5) << recorded.name << change;
      EXPECT_NEAR(compare(image, changed).psnr, recorded.scores[change][1], 1e-5) << recorded.name << change;
    }
  }
}

/// The textbook's formula in float64, for one channel.
double plain_ssim(const ConstView& first, const ConstView& second, double range) {
  const Samples a = samples_of(first);
  const Samples b = samples_of(second);
  const int width = first.shape.width;
  const int height = first.shape.height;
  double total = 0;
  for (int top = 0; top + 11 <= height; ++top) {
    for (int left = 0; left + 11 <= width; ++left) {
      const auto mean = [&](const auto& value) {
        double sum = 0;
        double weights = 0;
        for (int y = 0; y < 11; ++y) {
          for (int x = 0; x < 11; ++x) {
            const double weight = std::exp(-((x - 5) * (x - 5) + (y - 5) * (y - 5)) / 4.5);
            sum += weight * value((top + y) * width + left + x);
            weights += weight;
          }
        }
        return sum / weights;
      };
      const double mean_a = mean([&](int i) { return a[i]; });
      const double mean_b = mean([&](int i) { return b[i]; });
      const double variances =
          mean([&](int i) { return std::pow(a[i] - mean_a, 2) + std::pow(b[i] - mean_b, 2); });
      const double covariance = mean([&](int i) { return (a[i] - mean_a) * (b[i] - mean_b); });
      const double c1 = 1e-4 * range * range;
      const double c2 = 9e-4 * range * range;
      total += (2 * mean_a * mean_b + c1) * (2 * covariance + c2) /
               ((mean_a * mean_a + mean_b * mean_b + c1) * (variances + c2));
    }
  }
  return total / ((width - 10) * (height - 10));
}

TEST(Ssim, AgreesWithFloat64AcrossTilesAndWhereSquaresCancel) {
  for (const Type type : kTypes) {
    for (const Size size : {Size{11, 11}, {257, 12}, {12, 97}, {503, 13}}) {
      const Shape shape{size.width, size.height, 1, type};
      const double white = type == Type::u8 ? 255 : type == Type::f32 ? 1e20 : 32767;
      const Frame step = drawn_image(shape, [&](int x, int, int) { return x % 100 < 50 ? white : 0; });
      const Frame speckled = drawn_image(
          shape, [&](int x, int y, int) { return white - (x * y % 3) * std::round(white / 100); });
      for (const Frame& other : {random_image(shape), flat_image(shape, white), Frame::copy_of(speckled)}) {
        const Comparison found = compare(step, other, {}, {.ssim = true});
        EXPECT_NEAR(found.ssim.value_or(NAN), plain_ssim(step, other, found.data_range), 1e-4)
            << to_string(shape);
      }
    }
  }
}

TEST(Ssim, IsUndefinedBelowOneWindowAndSurvivesSharedNan) {
  const Frame small = random_image({10, 40});
  EXPECT_THAT(compare(small, small, {.min_ssim = 0.5}).failures, ElementsAre(HasSubstr("11x11")));
  const Frame holed = with_sample(random_image({20, 20, 1, Type::f32}), {10, 10}, 0, NAN);
  EXPECT_EQ(ssim_of(holed, holed), 1);
}

TEST(DifferencePicture, ShowsOnePixelOfA4kImageEvenAsAThumbnail) {
  const Frame image = flat_image({3840, 2160}, 128);
  for (const Point at : {Point{1900, 1000}, {0, 0}, {3839, 2159}}) {
    const Frame picture = difference_picture(image, nudged(image, at));
    EXPECT_EQ(pixel_of(picture, at), kRed);
    const Frame shrunk = Pipeline{Box{{10, 10}}}(
        picture.view().crop({std::clamp(at.x - 60, 0, 3720), std::clamp(at.y - 60, 0, 2040), 120, 120}));
    EXPECT_EQ(std::ranges::min(samples_of(shrunk)), 0) << "some 10x10 pixels are all frame";
  }
}

TEST(DifferencePicture, TellsDifferingFromToleratedAndIgnored) {
  const Frame image = flat_image({60, 20, 4}, 0);
  const Frame changed = nudged(nudged(nudged(image, {5, 5}, 3, 2), {30, 5}), {50, 5}, 0, 9);
  const Frame picture = difference_picture(image, changed, {.levels = 1, .ignore = {{50, 5, 1, 1}}});
  EXPECT_EQ(pixel_of(picture, {5, 5}), kRed);
  EXPECT_THAT(pixel_of(picture, {30, 5}), ElementsAre(255, 190, 0));
  EXPECT_THAT(pixel_of(picture, {50, 5}), ElementsAre(120, 150, 255));
  EXPECT_THAT(pixel_of(picture, {40, 15}), ElementsAre(180, 180, 180));

  const Frame narrower = difference_picture(image, image.view().crop({0, 0, 59, 20}));
  EXPECT_EQ(pixel_of(narrower, {59, 0}), kRed);
  EXPECT_NE(pixel_of(narrower, {58, 0}), kRed);
}

class Matchers : public WithFolder {
 protected:
  Matchers() {
    ::setenv("HALOTILE_GOLDEN_DIR", path("golden").c_str(), 1);
    ::setenv("HALOTILE_FAILURE_DIR", path("failures").c_str(), 1);
    allow_updates("0");
  }
  ~Matchers() override {
    for (const char* name : {"HALOTILE_GOLDEN_DIR", "HALOTILE_FAILURE_DIR", "HALOTILE_UPDATE_GOLDEN"})
      ::unsetenv(name);
  }

  static void allow_updates(const char* value = "1") { ::setenv("HALOTILE_UPDATE_GOLDEN", value, 1); }

  /// What EXPECT_THAT prints; empty if it passes.
  template <class Image>
  static std::string complaint(const Image& image, const ImageMatcher& matcher) {
    testing::TestPartResultArray failures;
    {
      const testing::ScopedFakeTestPartResultReporter reporter(&failures);
      EXPECT_THAT(image, matcher);
    }
    return failures.size() == 0 ? "" : failures.GetTestPartResult(0).message();
  }

  const Frame image_ = random_image({40, 30, 3});
  const Frame changed_ = nudged(image_, {7, 8}, 0, 2);
};

TEST_F(Matchers, TakeFramesViewsAndTolerances) {
  put(path("golden/a.png"), image_);
  EXPECT_THAT(image_, MatchesGolden("a.png"));
  EXPECT_THAT(changed_.view(), MatchesGolden("a.png", 2));
  EXPECT_THAT(changed_, MatchesGolden("a.png", {.ignore = {{7, 8, 1, 1}}}));
  EXPECT_THAT(changed_, ImageNear(image_, 2));
  EXPECT_THAT(changed_, Not(ImageNear(image_, 1)));
  const ImageMatcher outlives =
      ImageNear(Frame::copy_of(image_), {.masks = {nudged(flat_image({40, 30}, 0), {7, 8})}});
  EXPECT_THAT(changed_, outlives);
  EXPECT_THAT(listing(), ElementsAre("golden"));
}

TEST_F(Matchers, PrintTheFiguresAndSaveThePictures) {
  put(path("golden/a.png"), image_);
  const std::string stem = path("failures/Matchers.PrintTheFiguresAndSaveThePictures");
  EXPECT_THAT(
      complaint(changed_, MatchesGolden("a.png")),
      AllOf(HasSubstr("golden/a.png"), HasSubstr("40x30 u8c3 in host memory"), HasSubstr("1 pixel differs"),
            HasSubstr("largest error 2 at (7, 8)"), HasSubstr(stem + ".diff.png")));
  EXPECT_TRUE(same_bytes(read(stem + ".actual.png"), changed_));
  EXPECT_EQ(pixel_of(read(stem + ".diff.png"), {7, 8}), kRed);
  EXPECT_TRUE(same_bytes(read(path("golden/a.png")), image_));

  const Frame floats = random_image({40, 30, 3, Type::f32});
  EXPECT_THAT(complaint(floats, ImageNear(image_)), HasSubstr("the depth is f32, not u8"));
  EXPECT_TRUE(same_bytes(read(stem + ".2.actual.tif"), floats));
}

TEST_F(Matchers, UpdateOnlyWhatFailsAndOnlyOnce) {
  EXPECT_THAT(complaint(image_, MatchesGolden("new/a.png")), HasSubstr("missing"));
  put(path("golden/near.png"), image_);
  put(path("golden/stale.png"), image_);
  allow_updates();
  EXPECT_THAT(image_, MatchesGolden("new/a.png"));
  EXPECT_THAT(changed_, MatchesGolden("near.png", 2));
  EXPECT_THAT(changed_, MatchesGolden("stale.png"));
  EXPECT_THAT(complaint(changed_, MatchesGolden("new/a.png")), HasSubstr("not updated"));
  EXPECT_TRUE(same_bytes(read(path("golden/new/a.png")), image_));
  EXPECT_TRUE(same_bytes(read(path("golden/near.png")), image_));
  EXPECT_TRUE(same_bytes(read(path("golden/stale.png")), changed_));
}

TEST_F(Matchers, RefuseFilesThatCannotBeGolden) {
  EXPECT_THROW(MatchesGolden("a.jpg"), InvalidArgument);
  put(path("golden/a.jpg"), image_);
  std::filesystem::rename(path("golden/a.jpg"), path("golden/disguised.png"));
  EXPECT_THROW(complaint(image_, MatchesGolden("disguised.png", 255)), InvalidArgument);
  EXPECT_THROW(complaint(random_image({4, 4, 1, Type::s16}), MatchesGolden("a.png")), InvalidArgument);
  save("golden/corrupt.png", "\x89PNG");
  EXPECT_THROW(complaint(image_, MatchesGolden("corrupt.png")), FileError);
  allow_updates("no");
  EXPECT_THROW(complaint(image_, MatchesGolden("a.png")), InvalidArgument);
}

TEST_F(Matchers, TakeACvMatAsBgr) {
  const cv::Mat3b blue(200, 300, cv::Vec3b(255, 0, 0));
  put(path("golden/blue.png"),
      drawn_image({300, 200, 3}, [](int, int, int channel) { return channel == 2 ? 255 : 0; }));
  EXPECT_THAT(blue, MatchesGolden("blue.png"));
  EXPECT_THAT(read(path("golden/blue.png")), ImageNear(blue));
  const cv::Mat part = blue(cv::Rect(1, 1, 100, 100));
  EXPECT_THAT(part, ImageNear(part.clone()));
  EXPECT_THAT(complaint(part, ImageNear(blue)), AllOf(HasSubstr("100x100 cv::Mat"), Not(HasSubstr("255,"))));
  EXPECT_THROW(complaint(cv::Mat(), ImageNear(blue)), InvalidArgument);
}

class GpuMatchers : public Matchers {
 protected:
  void SetUp() override { skip_unless_present(Device::cuda()); }
};

TEST_F(GpuMatchers, TakeFramesInAnyMemoryAndWaitForTheDefaultStream) {
  const Pipeline blur{Gaussian{.sigma = 3}};
  const Frame expected = blur(image_, {.device = Device::cpu()});
  put(path("golden/a.png"), expected);
  for (const Memory memory : {Memory::device, Memory::pinned, Memory::unified}) {
    const Frame in = Frame::copy_of(image_, memory);
    Frame out(in.shape(), memory);
    blur.run(in, out, RunOptions{.device = Device::cuda()});
    EXPECT_THAT(out, MatchesGolden("a.png"));
    EXPECT_THAT(expected, ImageNear(out));
    EXPECT_THAT(complaint(Frame::copy_of(changed_, memory), ImageNear(in)),
                AllOf(HasSubstr("1 pixel differs"), HasSubstr(".diff.png")));
  }
}

}  // namespace
}  // namespace halotile::test
