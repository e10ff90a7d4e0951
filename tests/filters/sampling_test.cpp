// The steps that move pixels: known answers, OpenCV's bytes, aliasing, maps and refusals.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <hwy/targets.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <limits>
#include <numbers>
#include <opencv2/core/version.hpp>

#include "fenced_view.hpp"
#include "halotile/error.hpp"
#include "halotile/io.hpp"
#include "halotile/limits.hpp"
#include "halotile/opencv.hpp"
#include "halotile/registry.hpp"
#include "harness.hpp"
#include "reference.hpp"
#include "sampling_reference.hpp"
#include "variants.hpp"

namespace halotile::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

Frame with_alpha(Frame image) {
  image.set_alpha(Alpha::straight);
  return image;
}

class Sampling : public OnDevice {
 protected:
  static Samples result_of(std::string_view text, const ConstView& input, Light light = Light::stored) {
    return samples_of(filtered(Pipeline({step_of(text)}, light), input, device()));
  }
};

TEST_P(Sampling, KnownAnswers) {
  const Frame input = image_of({3, 2}, {10, 20, 30, 40, 50, 60});
  EXPECT_THAT(result_of("flip x", input), ElementsAre(30, 20, 10, 60, 50, 40));
  EXPECT_THAT(result_of("flip y", input), ElementsAre(40, 50, 60, 10, 20, 30));
  EXPECT_THAT(result_of("crop 2x1+1+1", input), ElementsAre(50, 60));
  EXPECT_THAT(result_of("crop 5x1-1+0,border=constant:7", input), ElementsAre(7, 10, 20, 30, 7));
  EXPECT_THAT(result_of("rotate 90,expand", input), ElementsAre(30, 60, 20, 50, 10, 40));
  EXPECT_THAT(result_of("affine 1 0 1; 0 1 0", input), ElementsAre(0, 10, 20, 0, 40, 50));
  EXPECT_THAT(result_of("remap 0.5 0 2 0.5", input), ElementsAre(15, 45));
  EXPECT_THAT(result_of("resize 1x1", input), ElementsAre(35));
  EXPECT_THAT(result_of("resize 4x1", image_of({2, 1}, {0, 100})), ElementsAre(0, 25, 75, 100));
}

TEST_P(Sampling, QuarterTurnsLoseNothing) {
  for (const Type type : kTypes) {
    const Frame input = random_image({45, 22, 3, type});
    for (const char* method : {"nearest", "linear", "cubic", "lanczos"}) {
      const Step left = step_of(fmt::format("rotate 450,expand,method={}", method));
      EXPECT_TRUE(same_bytes(filtered({left, left, Flip{Flip::x}, Flip{Flip::y}}, input, device()), input))
          << method;
    }
  }
}

TEST_P(Sampling, EightBitLinearAndAreaAndNearestAreOpenCvsAtAnyRatio) {
  const auto expect_equal = [&](Size in, Size out, int channels) {
    const Frame input = random_image({in.width, in.height, channels});
    for (const Interpolation method : {Interpolation::nearest, Interpolation::linear, Interpolation::area}) {
      const Resize step{.size = out, .method = method};
      const cv::Mat theirs = opencv::reference(step, opencv::as_mat(input));
      EXPECT_TRUE(same_bytes(filtered({step}, input, device()), opencv::as_view(theirs, ChannelOrder::rgb)))
          << to_string(input.shape()) << " --" << to_string(step);
    }
  };
  for (int in = 1; in <= 50; ++in) {
    for (int out = 1; out <= 60 && !HasFailure(); out += 1 + out / 8)
      expect_equal({in, 51 - in}, {out, (in + out) % 23 + 1}, in % 4 + 1);
  }
  for (int channels = 1; channels <= 4; ++channels) {
    for (const int ratio : {2, 3, 4, 7, 49, 255}) expect_equal({5 * ratio, 2 * ratio}, {5, 2}, channels);
    expect_equal({302, 8}, {151, 4}, channels);
    expect_equal({4000, 30}, {1333, 11}, channels);
    expect_equal({1001, 9}, {7001, 20}, channels);
  }
}

TEST_P(Sampling, WideImagesKeepThePromises) {
  for (const Type type : kTypes) {
    const Frame input = random_image({5003, 12, 3, type});
    for (const char* text : {"resize 3001x7", "resize 77x2", "resize 9x30", "resize 9000x13,method=lanczos",
                             "resize 41x5,method=linear", "resize 97x40,method=lanczos,border=constant:9",
                             "resize 420x5,method=cubic,border=wrap", "pyr-down", "pyr-up border=wrap",
                             "rotate 0.1,method=cubic", "flip x"})
      expect_right_and_like_opencv(step_of(text), input, device());
  }
}

TEST_P(Sampling, AFlatImageStaysFlatAtAnyRatio) {
  for (const Size size : {Size{1, 1}, {3, 7}, {1009, 29}, {17, 400}}) {
    const Frame white = flat_image({1010, 300, 1, Type::u16}, 65535);
    EXPECT_THAT(samples_of(filtered({Resize{.size = size}}, white, device())), Each(65535));
  }
  expect_right(step_of("resize 1x1"), flat_image({limits::kSide, 2, 1, Type::f32}, 0.1F), device());
}

TEST_P(Sampling, WarpsAreWithinALevelOfOpenCv5) {
  if (CV_VERSION_MAJOR < 5) GTEST_SKIP() << "OpenCV 4 snaps positions to 1/32 pixel";
  for (const int channels : {1, 3, 4}) {
    const Frame input = random_image({640, 480, channels});
    for (const char* text :
         {"rotate 30", "affine 1.1 0.3 -12; 0 0.9 4", "perspective 1.3 0.1 2; 0.15 1.1 1; 3e-4 1e-4 1",
          "remap 0 0 600 40; 30 470 660 400,size=500x300"}) {
      const cv::Mat theirs = opencv::reference(step_of(text), opencv::as_mat(input));
      EXPECT_TRUE(
          within(filtered({step_of(text)}, input, device()), opencv::as_view(theirs, ChannelOrder::rgb), 1))
          << text;
    }
  }
}

// The rings reach the input's limit at its edge. Beyond twice the output's limit, all should be grey.
TEST_P(Sampling, ShrinkingAZonePlateDoesNotAlias) {
  constexpr int kSide = 1024;
  const auto radius = [](double x, double y) { return std::hypot(x - 0.5, y - 0.5); };
  const Frame plate = drawn_image({kSide, kSide}, [&](int x, int y, int) {
    return std::round(127.5 + 127.5 * std::cos(std::numbers::pi * kSide *
                                               std::pow(radius(1.0 * x / kSide, 1.0 * y / kSide), 2)));
  });
  const auto false_rings = [&](std::string_view text) {
    const Frame small = filtered({step_of(text)}, plate, device());
    const Shape shape = small.shape();
    double squares = 0;
    int count = 0;
    for (int y = 0; y < shape.height; ++y) {
      for (int x = 0; x < shape.width; ++x) {
        const double across = std::abs((x + 0.5) / shape.width - 0.5);
        if (across * kSide < shape.width || radius((x + 0.5) / shape.width, (y + 0.5) / shape.height) > 0.5)
          continue;
        squares += std::pow(small.view().row<std::uint8_t>(y)[x] - 127.5, 2);
        ++count;
      }
    }
    return std::sqrt(squares / count) / (127.5 / std::numbers::sqrt2);
  };
  EXPECT_GT(false_rings("resize 150x150,method=linear"), 0.4);
  EXPECT_LT(false_rings("resize 150x150"), 0.08);
  EXPECT_LT(false_rings("resize 150x1100"), 0.15);  // OpenCV's area would alias here, since a side grows.
  EXPECT_GT(false_rings("resize 150x1100,method=area"), 0.4);
}

TEST_P(Sampling, NanAndHugePositionsLieOutside) {
  const Frame input = random_image({20, 10, 3, Type::f32});
  Samples positions;
  for (const double far : {kNan, kInfinity, -kInfinity, 0x1p100, -0x1p100, 0x1p31, -0x1p31, 0x1p32, 65536.0})
    positions.insert(positions.end(), {far, 5, 5, far, far, far});
  const PixelMap map(image_of({static_cast<int>(positions.size() / 2), 1, 2, Type::f32}, positions));
  for (const auto method :
       {Interpolation::nearest, Interpolation::linear, Interpolation::cubic, Interpolation::lanczos}) {
    EXPECT_THAT(samples_of(filtered({Remap{.map = map, .method = method, .border = {Border::constant, 0.75}}},
                                    input, device())),
                Each(0.75));
    for (const Border& border : kBorders)
      expect_right(Remap{.map = map, .method = method, .border = border}, input, device());
  }
}

TEST_P(Sampling, TheHorizonMayCrossThePicture) {
  for (const Border& border : kBorders)
    expect_right(step_of("perspective 1 0 0; 0 1 0; 0 0.125 1", border), random_image({40, 30, 3}), device());
}

TEST_P(Sampling, NanStaysInThePixelsThatCoverIt) {
  const Frame input = drawn_image({50, 1, 1, Type::f32}, [](int x, int, int) { return x == 3 ? kNan : 1; });
  const Samples result = result_of("resize 22x1", input);
  for (std::size_t x = 0; x < result.size(); ++x) EXPECT_EQ(std::isnan(result[x]), x == 1) << x;
}

TEST_P(Sampling, HiddenGreenDoesNotBleedAndCornersAreTransparent) {
  const Frame pair = with_alpha(image_of({2, 1, 4}, {0, 255, 0, 0, 255, 0, 0, 255}));
  EXPECT_THAT(result_of("resize 1x1", pair), ElementsAre(255, 0, 0, 128));
  const Frame grey = with_alpha(image_of({1, 1, 2}, {200, 255}));
  EXPECT_THAT(result_of("affine 1 0 0.75; 0 1 0,size=3x1", grey), ElementsAre(200, 64, 200, 191, 0, 0));
  EXPECT_THAT(result_of("crop 2x1+0+0,border=constant:9", grey), ElementsAre(200, 255, 9, 255));
}

TEST_P(Sampling, OpaqueWindowsOfAPictureWithAHoleGiveOpenCvsColours) {
  const Frame input = with_alpha(drawn_image({120, 40, 4}, [](int x, int y, int c) {
    return c < 3 ? (x * x * 7 + y * 31 * (c + x)) % 256 : x == 119 ? 0 : 255;
  }));
  ConstView plain = input;
  plain.alpha = Alpha::independent;
  for (const char* text :
       {"resize 50%", "resize 71%", "resize 130%", "resize 80%,method=cubic", "pyr-down", "pyr-up"}) {
    const Rect far{0, 0, 50, 20};
    EXPECT_TRUE(same_bytes(filtered({step_of(text)}, input, device()).view().crop(far),
                           filtered({step_of(text)}, plain, device()).view().crop(far)))
        << text;
  }
}

TEST_P(Sampling, BlackAndWhiteShrinkToTheirMeanLight) {
  EXPECT_THAT(result_of("resize 1x1", image_of({2, 1}, {0, 255}), Light::linear), ElementsAre(188));
}

TEST_P(Sampling, ResizeAndConvertAreOnePassWithTheBytesOfTwo) {
  const Convert to_network{Type::f32, 2.0 / 255, -1};
  const Frame input = random_image({900, 400, 3});
  for (const char* text : {"resize 224x224,method=linear", "resize 224x224", "resize 3000x90,method=cubic",
                           "crop 224x224+5+9"}) {
    const Pipeline both{step_of(text), to_network};
    EXPECT_TRUE(same_bytes(filtered(both, input, device()),
                           Pipeline{to_network}(filtered({step_of(text)}, input, device()))));
    EXPECT_THAT(both.explain(input, {.device = device()}),
                AllOf(HasSubstr("part of this pass"), Not(HasSubstr("step 2"))));
  }
}

TEST_P(Sampling, StepsOfManySizesChainAndOnePipelineTakesManyInputs) {
  const std::vector<Step> steps{Gaussian{1}, PyrUp{},
                                Median{3},   Rotate{.degrees = 20, .expand = true},
                                Sharpen{},   Resize{.percent = 30},
                                Canny{},     Flip{},
                                Box{}};
  const Pipeline pipeline(steps);
  for (const int width : {90, 31, 90, 200, 64, 17, 150, 90}) {
    for (const Alpha alpha : {Alpha::independent, Alpha::straight}) {
      Frame input = random_image({width, 70, 4});
      input.set_alpha(alpha);
      Frame expected = Frame::copy_of(input);
      for (const Step& step : steps) expected = Pipeline{step}(expected, {.device = Device::cpu()});
      EXPECT_TRUE(same_bytes(filtered(pipeline, input, device()), expected)) << width;
    }
  }
}

HALOTILE_ON_BOTH_DEVICES(Sampling);

using GpuSampling = OnGpu;

// An H100 errs by up to 1.7 256ths, where fractions of 8 bits would explain one.
TEST_F(GpuSampling, TheTextureUnitErrsByA128thOfTheRange) {
  for (const auto& [type, allowed] : {std::pair{Type::u8, 2.0}, {Type::u16, 512.0}, {Type::f32, 2.0 / 128}}) {
    for (const int channels : {1, 2, 4}) {
      const Frame input = random_image({700, 500, channels, type});
      const Pipeline pipeline{Rotate{.degrees = 30, .hardware = true}};
      EXPECT_THAT(pipeline.explain(input, {.device = Device::cuda()}), HasSubstr("texture unit"));
      EXPECT_TRUE(within(pipeline(input, {.device = Device::cuda()}),
                         pipeline(input, {.device = Device::cpu()}), allowed));
    }
  }
}

// The rows are so far apart that 32 bits reach only a few of them.
TEST(SamplingOnTheCpu, RowsMayLieFarApart) {
  constexpr std::ptrdiff_t kPitch = 1 << 27;
  const Frame input = random_image({70, 24, 3});
  const auto memory = std::make_unique_for_overwrite<std::byte[]>(kPitch * input.shape().height);
  const View spread(memory.get(), input.shape(), kPitch);
  copy(input, spread);
  for (const char* text : {"rotate 70", "rotate 10,method=cubic", "resize 70%"}) {
    const Pipeline pipeline{step_of(text)};
    EXPECT_TRUE(
        same_bytes(pipeline(spread, {.device = Device::cpu()}), pipeline(input, {.device = Device::cpu()})));
  }
}

TEST(SamplingOnTheCpu, NoInstructionSetStraysOutsideTheImages) {
  const std::int64_t supported = hwy::SupportedTargets();
  std::uint32_t turn = 0;
  for (const char* name : kMovingSteps) {
    for (const std::string& variant : variants_of(name)) {
      for (const Size size : {Size{1, 2}, {7, 5}, {33, 9}, {140, 12}}) {
        for (const Type type : kTypes) {
          ++turn;
          const Step step = step_of(variant, kBorders[turn % 7 % std::size(kBorders)]);
          const Frame input =
              random_image({size.width, size.height, static_cast<int>(turn % 5 % 4 + 1), type});
          const Expected expected = reference(step, input);
          for (const std::int64_t target : {HWY_AVX3, HWY_AVX2, HWY_SSE4, HWY_NEON, HWY_EMU128, HWY_SCALAR}) {
            if ((supported & target) == 0) continue;
            hwy::SetSupportedTargetsForTest(target);
            const FencedView out(Frame(expected.shape), turn % 3 == 0);
            Pipeline{step}.run(FencedView(input, turn % 3 == 0).view(), out.view(),
                               {.device = Device::cpu()});
            hwy::SetSupportedTargetsForTest(0);
            ASSERT_TRUE(meets(out.view(), expected))
                << to_string(input.shape()) << " --" << to_string(step) << " on " << hwy::TargetName(target);
          }
        }
      }
    }
  }
}

TEST(SamplingSizes, FollowFromTheInput) {
  const auto size_of = [](std::string_view text) {
    return to_string(Pipeline{step_of(text)}.output_of({641, 480, 3}));
  };
  EXPECT_EQ(size_of("resize 100x"), "100x75 u8c3");
  EXPECT_EQ(size_of("resize x100"), "134x100 u8c3");
  EXPECT_EQ(size_of("resize 0.01%"), "1x1 u8c3");
  EXPECT_EQ(size_of("pyr-down"), "321x240 u8c3");
  EXPECT_EQ(size_of("rotate 90"), "641x480 u8c3");
  EXPECT_EQ(size_of("rotate -90,expand"), "480x641 u8c3");
  EXPECT_EQ(Pipeline{Flip{}}.halo({9, 7}), (Halo{8, 6, 8, 6}));
}

TEST(SamplingSizes, AreRefusedWithTheStep) {
  EXPECT_THAT([] { Pipeline({Box{}, Crop{{5, 0, 96, 10}}}).output_of({100, 50}); },
              ThrowsMessage<InvalidArgument>(
                  AllOf(HasSubstr("step 2"), HasSubstr("96x10+5+0 leaves the 100x50 image"))));
  EXPECT_THAT([] { Pipeline({Resize{.percent = 1e6}, Resize{.percent = 1}}).output_of({200, 1}); },
              ThrowsMessage<LimitExceeded>(AllOf(HasSubstr("step 1"), HasSubstr("2000000x10000"))));
}

TEST(SamplingSyntax, RefusesWithTheCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"resize 640", "Try --resize 640x or --resize 640%"},
      {"resize 0.5", "did you mean --resize 50%?"},
      {"resize 0x10", "must be at least 1"},
      {"resize x", "must be WxH, Wx or xH"},
      {"resize -5%", "above 0%"},
      {"resize 2000000x", "the limit is 1048576"},
      {"affine 1 2 0; 2 4 0", "is singular"},
      {"affine 0.1 0.3 0; 0.3 0.9 7", "is singular"},
      {"affine 1e-40 0 0; 0 1 0", "is singular"},
      {"perspective 1 2 3; 4 5 6; 7 8 9", "is singular"},
      {"affine 1 0; 0 1", "2 rows of 3 numbers"},
      {"rotate 5,method=area", "nearest, linear, cubic or lanczos"},
      {"rotate 5,method=cubic,hardware", "only method=linear"},
      {"rotate 5,expand,size=9x9", "a size is given too"},
      {"remap 1 2 3", "pairs of x and y"},
      {"remap 0 0,size=1000000x1000000", "the limit for a stretched map"},
      {"crop 10x10", "did you mean --crop 10x10+0+0?"},
      {"crop 0x10+0+0", "at least 1 pixel"},
      {"crop 1x1+2000000000+0", "the limit for X and Y"},
  };
  for (const auto& refused : cases) {
    EXPECT_THAT([&] { step_of(refused.first); }, ThrowsMessage<InvalidArgument>(HasSubstr(refused.second)))
        << refused.first;
  }
  EXPECT_THAT([] { validate(Remap{}); }, ThrowsMessage<InvalidArgument>(HasSubstr("map is empty")));
  EXPECT_THROW(validate(Affine{{1, 0, kNan, 0, 1, 0}}), InvalidArgument);
}

TEST(PixelMaps, ComeFromOneImageOrTwoAndAreSharedByCopies) {
  const PixelMap map(image_of({2, 1, 1, Type::f32}, {1, 2}), image_of({2, 1, 1, Type::f32}, {3, 4}));
  EXPECT_THAT(*map.positions(), ElementsAre(1, 3, 2, 4));
  EXPECT_EQ(std::get<Remap>(Pipeline{Remap{map}}.steps().front()).map.positions(), map.positions());
  EXPECT_THAT([] { PixelMap(random_image({2, 1, 2})); },
              ThrowsMessage<InvalidArgument>(HasSubstr("must be 2x1 f32c2")));
}

TEST(PixelMaps, AreReadFromNpyFiles) {
  const std::string path = fmt::format("{}halotile-map-{}.npy", testing::TempDir(), getpid());
  const auto refusal = [&](const char* cause) {
    return ThrowsMessage<FileError>(AllOf(HasSubstr(path), HasSubstr(cause)));
  };
  const auto parsing = [&] { return std::get<Remap>(parse_step("remap", path + ",method=cubic")); };
  EXPECT_THAT(parsing, refusal("No such file"));

  const Frame positions = random_image({7, 5, 2, Type::f32});
  write(path, positions);
  EXPECT_EQ(*parsing().map.positions(), *PixelMap(positions).positions());
  EXPECT_EQ(to_string(parsing()), "remap " + path + ",method=cubic");
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 1);
  EXPECT_THAT(parsing, refusal("truncated"));
  write(path, random_image({7, 5, 1, Type::f32}));
  EXPECT_THAT(parsing, refusal("must be HxWx2 of float32"));
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace halotile::test
