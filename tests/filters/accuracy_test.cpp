// The promises of docs/accuracy.md, where they are hardest to keep.
#include <cmath>

#include "halotile/error.hpp"
#include "halotile/registry.hpp"
#include "harness.hpp"
#include "reference.hpp"
#include "variants.hpp"

namespace halotile::test {
namespace {

using Accuracy = OnDevice;

double white_of(Type type) {
  return type == Type::u8 ? 255 : type == Type::u16 ? 65535 : type == Type::s16 ? -32768 : 0.7F;
}

/// Each step on noise of each type, while channels and borders take turns.
void expect_all_right(const std::vector<std::string>& steps, Size size, Device device) {
  std::uint32_t turn = 0;
  for (const std::string& step : steps) {
    for (const Type type : kTypes) {
      const Shape shape{size.width, size.height, static_cast<int>(turn % 4 + 1), type};
      expect_right(step_of(step, kBorders[turn % std::size(kBorders)]), random_image(shape, turn), device);
      ++turn;
    }
    ++turn;
  }
}

TEST_P(Accuracy, LargeSeparableKernelsAtTheLimit) {
  expect_all_right(
      {"gaussian 600,size=4095", "gaussian 300,size=4095x1", "box 4095", "box 1x4094", "unsharp 511",
       "dog 511,sigma2=2", "log 511", "separable " + irregular_kernel(4095, 2, 0.0001, 0.01),
       "separable " + irregular_kernel(4095, 2, 1, 1) + ",type=f32"},
      {23, 11}, device());
}

TEST_P(Accuracy, LargeGridsAtTheLimit) {
  expect_all_right({"correlate " + irregular_kernel(255, 255, 0.00001, 0.002) + ",delta=50",
                    "convolve " + irregular_kernel(255, 255, 1, 1) + ",type=s16,anchor=254x0", "disk 127",
                    "motion 254,angle=0.4", "motion 355,angle=45", "gabor 42,wavelength=30"},
                   {13, 7}, device());
}

TEST_P(Accuracy, WideKernelsOnSeveralTiles) {
  expect_all_right(
      {"gaussian 20", "gaussian 50", "box 127", "box 200x301", "unsharp 12", "dog 6,sigma2=15", "disk 15"},
      {290, 150}, device());
}

TEST_P(Accuracy, EverySizeOfGaussianAndBoxEqualsOpenCv) {
  for (int size = 3; size <= 65; size += 2) {
    for (const Type type : {Type::u8, Type::u16}) {
      const Border border = kBorders[size / 2 % std::size(kBorders)];
      for (int channels = 1; channels <= 4; ++channels) {
        const Frame input = random_image({133, 35, channels, type}, size);
        const Gaussian blur{.sigma = size / 6.0, .size = {size, size}, .border = border};
        ASSERT_EQ(tolerance(blur, input.shape(), 65535), 0);
        expect_right_and_like_opencv(blur, input, device());
        if (type == Type::u8)
          expect_right_and_like_opencv(Box{{2 * size - 3, size}, border}, input, device());
      }
    }
  }
}

TEST_P(Accuracy, LargeMeansLeaveFlatImagesFlat) {
  for (const char* mean : {"gaussian 10", "gaussian 11", "gaussian 500", "box 255", "box 4095", "box 4094x2",
                           "disk 20", "disk 127", "motion 200,angle=17", "unsharp 100,amount=50"}) {
    const Pipeline pipeline{step_of(mean)};
    for (const Type type : {Type::u8, Type::u16, Type::s16}) {
      for (const double level : {1.0, 201.0, white_of(type)}) {
        const Frame flat = flat_image({7, 5, 1, type}, level);
        EXPECT_TRUE(same_bytes(filtered(pipeline, flat, device()), flat)) << mean;
      }
    }
  }
}

// On a flat image, every rounding of a long sum errs the same way.
TEST_P(Accuracy, LargeSumsOfEqualSamplesKeepTheirBound) {
  for (const char* step :
       {"box 4095", "box 63", "gaussian 500", "disk 127", "disk 31", "log 300", "gabor 40,wavelength=900"}) {
    for (const Type type : kTypes)
      expect_right(step_of(step), flat_image({5, 3, 1, type}, white_of(type)), device());
  }
}

TEST_P(Accuracy, HeavyWeightsThatCancelStayWithinOneLevel) {
  for (const char* step :
       {"correlate 1000.3 -2000.1 1000.8", "correlate 70000 -69999", "correlate 3e9 1 -3e9",
        "separable 90.1 -89.3; -40.7 41.9", "correlate 0.00001 0.99999", "correlate 100.1 0.3,delta=-19900",
        "correlate 1 -0.999,normalize", "convert u8,scale=1000.1,offset=-199900.3"}) {
    for (const Type type : {Type::u8, Type::u16, Type::s16}) {
      const double base = type == Type::u8 ? 200 : 30000;
      expect_right(
          step_of(step),
          drawn_image({40, 9, 1, type}, [&](int x, int y, int) { return base + (x / 5 + y / 3) % 2; }),
          device());
    }
  }
}

TEST_P(Accuracy, FloatBoundHoldsAtAnyScale) {
  const Samples noise = samples_of(random_image({31, 17, 1, Type::f32}));
  for (const double scale : {1e-12, 1e12}) {
    Samples scaled = noise;
    for (double& sample : scaled) sample *= scale;
    const Frame input = image_of({31, 17, 1, Type::f32}, scaled);
    for (const FilterInfo& info : filters())
      expect_right(parse_step(info.name, info.examples[0]), input, device());
  }
}

TEST_P(Accuracy, WeightsMayBeOfAnySizeIfTheResultIsNot) {
  expect_all_right(
      {"correlate 1e-46 3e-46,normalize", "correlate 1e38 3e38,normalize", "separable 1e38 2e38; 1e-39 2e-39",
       "separable 1e-30 2e-30; 1e-30 3e-30,normalize", "sobel x,scale=0", "sobel x,scale=1e-30"},
      {19, 5}, device());
}

// "Within 1 level" would also admit results that are always rounded down.
TEST_P(Accuracy, RoundingIsUnbiased) {
  for (const Type type : {Type::u8, Type::u16, Type::s16}) {
    const Frame input = random_image({200, 200, 1, type});
    const Frame floats = Pipeline{Convert{Type::f32}}(input);
    for (const char* step : {"box 2", "box 5", "disk 2.2", "motion 5,angle=20", "gaussian 2,size=67",
                             "separable 0.3 0.7; 0.37 0.63"}) {
      const Samples rounded = samples_of(filtered({step_of(step)}, input, device()));
      const Expected real = reference(step_of(step), floats);
      double bias = 0;
      for (std::size_t i = 0; i < rounded.size(); ++i)
        bias += rounded[i] - (real.lowest[i] + real.highest[i]) / 2;
      EXPECT_NEAR(bias / static_cast<double>(rounded.size()), 0, 0.02) << step << " on " << to_string(type);
    }
  }
}

TEST_P(Accuracy, EightBitGaussianIsNearAnIdealOneOnStripes) {
  for (int tenths = 3; tenths <= 120; ++tenths) {
    const double sigma = tenths / 10.0;
    const int taps = static_cast<int>(std::lrint(6 * sigma + 1)) | 1;
    for (int width = 1; width <= 8; ++width) {
      const Frame stripes = drawn_image({200, 1}, [&](int x, int, int) { return x / width % 2 * 255; });
      EXPECT_TRUE(within(filtered({Gaussian{sigma}}, stripes, device()), ideal_gaussian(stripes, sigma, taps),
                         taps <= 65 ? 7.5 : 0.51))
          << "sigma " << sigma << ", stripes of " << width;
    }
  }
}

HALOTILE_ON_BOTH_DEVICES(Accuracy);

TEST(Limits, KernelsThatFollowFromASettingAreRefusedPastThem) {
  for (const char* step : {"gaussian 683", "unsharp 683", "dog 1,sigma2=512", "log 512", "disk 128",
                           "motion 256", "gabor 43,wavelength=9", "gabor 2,wavelength=9,aspect=0.01"}) {
    EXPECT_THROW(Pipeline{step_of(step)}.output_of({1, 1}), LimitExceeded) << step;
  }
}

}  // namespace
}  // namespace halotile::test
