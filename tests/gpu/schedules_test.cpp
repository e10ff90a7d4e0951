// The GPU's schedules against the CPU's, below the pipeline: every kernel size, windows, and smaller GPUs.
#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "halotile/pipeline.hpp"
#include "halotile/registry.hpp"
#include "kernels/cuda/schedule.hpp"
#include "lib/filters/lower.hpp"
#include "lib/gpu/scratch.hpp"
#include "tests/support/compare.hpp"
#include "tests/support/dense_kernel.hpp"
#include "tests/support/devices.hpp"

namespace halotile::test {
namespace {

namespace cuda = kernels::cuda;

Border nth_border(int n) { return {static_cast<Border::Mode>(n % 5), 77}; }

class GpuSchedule : public OnGpu {
 protected:
  /// With one multiprocessor, even small images take the largest tiles.
  static cuda::Gpu this_gpu(int multiprocessors = 1) {
    const GpuInfo& info = devices().gpus.front();
    return {info.index, cuda::code_version(info.compute_capability), static_cast<int>(info.shared_bytes),
            multiprocessors};
  }

  /// Computes `area` of the result from the `window` of the image.
  static void check(const Step& step, const Shape& shape, const Rect& window, const Rect& area,
                    const Layout& layout, const cuda::Gpu& gpu) {
    const Frame image = random_image(shape);
    const Frame expected = Pipeline{step}(image, {.device = Device::cpu()});
    const GuardedImage in(image.view().crop(window), layout, Memory::device);
    const GuardedImage out(expected.view().crop(area).shape, layout, Memory::device);
    const auto way = schedule(plain_pass(step, {shape.type, shape.channels}), gpu, cuda::Origin::device);
    const gpu::Scratch scratch(way->scratch_bytes(area.width, window.height), nullptr);
    way->launch({{in.view().data, in.view().row_stride, window},
                 {out.view().data, out.view().row_stride, area},
                 {shape.width, shape.height}},
                {.scratch = scratch.data()});
    SCOPED_TRACE(fmt::format("{:.60} on {}: {}", to_string(step), to_string(shape), way->describe()));
    EXPECT_TRUE(same_bytes(out.view(), expected.view().crop(area)));
    EXPECT_TRUE(out.guards_intact());
  }

  static void check_whole(const Step& step, const Shape& shape, const Layout& layout = {},
                          const cuda::Gpu& gpu = this_gpu()) {
    const Rect all{0, 0, shape.width, shape.height};
    check(step, shape, all, all, layout, gpu);
  }
};

TEST_F(GpuSchedule, EveryKernelSizeOnEightBitSamples) {
  for (int taps = 1; taps <= 67; ++taps) {
    for (int channels = 1; channels <= 4; ++channels) {
      const int turn = taps + channels;
      // Rows are aligned on every third turn; all shapes span several tiles.
      const Shape shape{(turn % 3 == 0 ? 576 : 531) / channels, 150, channels};
      const Layout layout = turn % 3 == 1 ? Layout{taps % 16, channels, taps % 2 == 0} : Layout{};
      const Border border = nth_border(turn);
      if (taps % 2 == 1) check_whole(Gaussian{0, {taps, taps}, 0, border}, shape, layout);
      check_whole(Box{{taps, 68 - taps}, border}, shape, layout);
      const Point anchor{taps * channels / 5, taps / channels % taps};
      check_whole(Correlate{.kernel = dense_kernel({taps, taps}), .anchor = anchor, .border = border}, shape,
                  layout);
    }
  }
}

/// Races lie within a block, so the small images suffice for racecheck, which is too slow for the large ones.
class GpuScheduleOn : public GpuSchedule, public testing::WithParamInterface<bool> {
 protected:
  static Shape sized(const Shape& large) {
    return GetParam() ? large : Shape{large.width / 8 + 8, 18, large.channels, large.type};
  }
};

INSTANTIATE_TEST_SUITE_P(, GpuScheduleOn, testing::Bool(),
                         [](const auto& size) { return size.param ? "Large" : "Small"; });

TEST_P(GpuScheduleOn, EveryKernelSizeOnWiderSamples) {
  for (int taps = 1; taps <= 135; taps += taps < 67 ? 1 : 4) {
    const Shape shape = sized({150, 210, 1 + taps % 4, kTypes[1 + taps % 3]});
    const Border border = nth_border(taps);
    const Kernel line = dense_kernel({taps, 1});
    check_whole(Separable{.row = line.weights, .column = line.weights, .border = border}, shape);
    check_whole(Box{{136 - taps, taps}, border}, {shape.width, shape.height, shape.channels, Type::f32});
    check_whole(DifferenceOfGaussians{taps / 16.0, (136 - taps) / 16.0, border}, shape);
    check_whole(Gaussian{0, {taps | 1, 3}, 0, border}, shape, {0, 4, true});
    check_whole(Correlate{.kernel = dense_kernel({1 + taps % 7, taps}), .border = border}, shape);
    check_whole(Correlate{.kernel = dense_kernel({taps, 1 + taps % 7}), .border = border}, shape);
  }
}

std::vector<Step> every_kind_of_step(const Border& border) {
  return {Gaussian{.sigma = 2, .border = border},
          Gaussian{.sigma = 9, .border = border},
          Gaussian{.sigma = 25, .border = border},
          Box{{63, 63}, border},
          Box{{5, 150}, border},
          Correlate{.kernel = dense_kernel({7, 5}), .border = border},
          Correlate{.kernel = dense_kernel({70, 70}), .border = border},
          Unsharp{.sigma = 2, .border = border},
          Unsharp{.sigma = 25, .border = border},
          Sobel{.border = border},
          Gradient{.border = border},
          DifferenceOfGaussians{2, 3, border},
          LaplacianOfGaussian{20, border},
          Dilate{.size = {15, 6}, .border = border},
          Erode{.size = {90, 150}, .border = border},
          Dilate{.size = {33, 129}, .border = border},
          Erode{.size = {41, 70}, .shape = Element::ellipse, .border = border},
          Median{3, border},
          Median{7, border},
          Median{11, border},
          Percentile{30, 21, border},
          Bilateral{2, 9000, 9, border},
          Bilateral{9, 90, 41, border},
          Threshold{0.5},
          Gray{},
          Convert{Type::s16, 3, -9}};
}

TEST_P(GpuScheduleOn, MeansOfEveryLengthOnIntegerSamples) {
  int turn = 0;
  for (const int taps : {3, 9, 15, 17, 18, 33, 34, 47, 64, 65, 66, 67, 128, 257, 259, 301, 700, 1401, 4095}) {
    for (const Type type : {Type::u8, Type::u16, Type::s16}) {
      const Border border{static_cast<Border::Mode>(++turn % 5), type == Type::s16 ? -300.0 : 300.0};
      const Shape shape = sized({turn % 2 == 0 ? 272 : 141, 150, 1 + turn % 4, type});
      if (!GetParam() && taps > 1000) continue;
      const Layout layout = turn % 4 == 3 ? Layout{2, 6, true} : Layout{};
      check_whole(Box{{taps, taps}, border}, shape, layout);
      check_whole(Box{{2, taps}, border}, shape, layout);
      check_whole(Gaussian{0, {taps | 1, taps | 1}, 0, border}, shape, layout);
      check_whole(Gaussian{0, {taps | 1, 1}, 0, border}, shape, layout);
    }
  }
}

TEST_P(GpuScheduleOn, ExtremesOfEverySize) {
  int turn = 0;
  for (const int taps : {1, 2, 3, 4, 5, 6, 7, 8, 13, 14, 15, 16, 21, 34, 63, 66, 130, 255}) {
    for (const Type type : kTypes) {
      const Border border{static_cast<Border::Mode>(++turn % 6), 77};
      const int channels = 1 + turn / 5 % 4;
      const Shape shape =
          sized({(turn % 3 == 0 ? 1152 : 1061) / channels / size_of(type), 150, channels, type});
      const Layout layout = turn % 3 == 1 ? Layout{size_of(type), 3 * size_of(type), true} : Layout{};
      check_whole(Dilate{.size = {taps, taps}, .border = border}, shape, layout);
      check_whole(Erode{.size = {taps, 1 + turn % 9}, .iterations = 1 + turn % 4, .border = border}, shape,
                  layout);
      check_whole(Erode{.size = {1 + turn % 2, taps}, .iterations = 4 - turn % 4, .border = border}, shape,
                  layout);
      check_whole(Dilate{.size = {taps, taps}, .shape = Element::ellipse, .border = border}, shape, layout);
      check_whole(Erode{.size = {taps, taps}, .shape = Element::cross, .border = border}, shape, layout);
    }
  }
}

TEST_P(GpuScheduleOn, RanksOfEverySize) {
  int turn = 0;
  for (const int side : {1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 33, 47, 163, 259}) {
    if (side > 50 && !GetParam()) break;
    for (const Type type : kTypes) {
      for (int channels = side < 9 ? 1 : 1 + turn % 4, last = side < 9 ? 4 : channels; channels <= last;
           ++channels) {
        const Shape shape = sized({++turn % 3 == 0 ? 320 : 291, 150, channels, type});
        const Layout layout = turn % 3 == 1 ? Layout{size_of(type), 3 * size_of(type), true} : Layout{};
        check_whole(Median{side, nth_border(turn)}, shape, layout, this_gpu(turn % 2 == 0 ? 1 : 100));
      }
    }
    ++turn;
  }
}

TEST_F(GpuSchedule, LargeMedianTallerThanAGrid) {
  const Frame image = random_image({2, 1 << 20, 1, Type::f32});
  const Pipeline pipeline{Median{9}};
  EXPECT_TRUE(same_bytes(pipeline(Frame::copy_of(image, Memory::device)),
                         pipeline(image, {.device = Device::cpu()})));
}

// Its tiles do not all fit the scratch at once.
TEST_F(GpuSchedule, LargeRankInSeveralLaunches) { check_whole(Median{511}, {1000, 1000, 4, Type::u16}); }

TEST_P(GpuScheduleOn, EdgesAndStatistics) {
  const cuda::Gpu smallest{this_gpu().index, 75, 64 << 10};
  int turn = 0;
  for (const Type type : kTypes) {
    const double level = type == Type::f32 ? 0.008 : type == Type::u8 ? 1 : 256;
    for (int channels = 1; channels <= 4; ++channels) {
      const Shape shape = sized({++turn % 3 == 0 ? 320 : 291, 300, channels, type});
      const Border border = nth_border(turn);
      for (const Step& step :
           std::vector<Step>{Bilateral{3, 50 * level, 5, border}, Bilateral{3, 50 * level, 19, border},
                             Canny{100 * level, 1000 * level, false, border}, Normalize{}}) {
        check_whole(step, shape, {}, turn % 2 == 0 ? this_gpu() : smallest);
      }
      if (type != Type::f32) check_whole(Threshold{}, shape);
    }
  }
}

TEST_F(GpuSchedule, LargeTheLongestSidesWithEdgesAndStatistics) {
  for (const Shape& shape : {Shape{1 << 20, 2, 2}, Shape{2, 1 << 20, 2, Type::u16}}) {
    for (const Step& step : std::vector<Step>{Bilateral{1, 90}, Canny{}, Threshold{}, Normalize{}})
      check_whole(step, shape);
  }
}

TEST_F(GpuSchedule, ComputesARectangleFromTheWindowThatItNeeds) {
  for (const Type type : {Type::u8, Type::u16, Type::f32}) {
    const Shape shape{420, 330, 3, type};
    for (const Step& step : every_kind_of_step({Border::constant, 9})) {
      const Halo halo = Pipeline{step}.halo(shape);
      for (const Rect& area : {Rect{112, 110, 160, 90}, Rect{0, 257, 131, 73}}) {
        const int left = std::max(area.x - halo.left, 0);
        const int top = std::max(area.y - halo.top, 0);
        const Rect window{left, top, std::min(area.x + area.width + halo.right, shape.width) - left,
                          std::min(area.y + area.height + halo.bottom, shape.height) - top};
        check(step, shape, window, area, {}, this_gpu());
      }
    }
  }
}

TEST_P(GpuScheduleOn, KeepsWithinTheLimitsOfSmallerCards) {
  const cuda::Gpu here = this_gpu();
  for (const cuda::Gpu& smaller :
       {cuda::Gpu{here.index, 75, 64 << 10}, cuda::Gpu{here.index, 80, 99 << 10}}) {
    if (smaller.code_version > here.code_version) continue;
    for (const Type type : kTypes) {
      for (const Step& step : every_kind_of_step({}))
        check_whole(step, sized({140, 130, 4, type}), {}, smaller);
    }
  }
}

TEST_F(GpuSchedule, LargeTheLongestSides) {
  for (const Shape& shape : {Shape{1 << 20, 2, 4}, Shape{3, 1 << 20}, Shape{4100, 6000, 4, Type::u16},
                             Shape{2, 1 << 20, 1, Type::f32}}) {
    const Frame image = random_image(shape);
    for (const Step& step :
         std::vector<Step>{Gaussian{}, Emboss{}, Gradient{}, Box{{3, 141}}, Convert{}, LaplacianOfGaussian{1},
                           Erode{{151, 141}}, Dilate{.shape = Element::cross}}) {
      const Pipeline pipeline{step};
      EXPECT_TRUE(same_bytes(pipeline(Frame::copy_of(image, Memory::device)),
                             pipeline(image, {.device = Device::cpu()})))
          << to_string(step) << " on " << to_string(shape);
    }
  }
}

}  // namespace
}  // namespace halotile::test
