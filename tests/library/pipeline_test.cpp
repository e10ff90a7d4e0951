#include "halotile/pipeline.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <thread>
#include <vector>

#include "halotile/error.hpp"
#include "halotile/limits.hpp"
#include "tests/support/compare.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/memory.hpp"

namespace halotile::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Pipeline, NamesTheStepThatIsWrong) {
  EXPECT_THAT([] { (Pipeline{Gray{}, Gaussian{.size = {4, 4}}}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("step 2 (gaussian): ")));
}

TEST(Pipeline, RefusesTooManySteps) {
  EXPECT_NO_THROW(Pipeline(std::vector<Step>(limits::kSteps, Sharpen{})));
  EXPECT_THROW(Pipeline(std::vector<Step>(limits::kSteps + 1, Sharpen{})), LimitExceeded);
}

TEST(Pipeline, RefusesAKernelThatOutgrowsTheLimitOnOneTypeOnly) {
  const Pipeline blur{Gaussian{.sigma = 600}};
  EXPECT_EQ(blur.halo({9, 9}).left, 1800);
  EXPECT_THAT([&] { blur.output_of({9, 9, 1, Type::f32}); },
              ThrowsMessage<LimitExceeded>(HasSubstr("step 1 (gaussian): sigma 600 needs 4801 taps")));
}

TEST(Pipeline, KnowsItsOutputAndItsHalo) {
  const Pipeline steps{Gray{}, Box{{4, 3}}, Sobel{}};
  EXPECT_EQ(steps.output_of({10, 20, 3}), (Shape{10, 20, 1, Type::s16}));
  EXPECT_EQ(steps.halo({10, 20, 3}), (Halo{3, 2, 2, 2}));
}

TEST(Pipeline, RefusesBadViewsAndLeavesTheOutputAlone) {
  const Pipeline edges{Sobel{}};
  const Frame image = random_image({8, 8});
  Frame out = flat_image({8, 8}, 7);
  EXPECT_THAT(
      [&] { edges.run(image, out); },
      ThrowsMessage<InvalidArgument>(HasSubstr("the output is 8x8 u8c1, but the result is 8x8 s16c1")));
  EXPECT_THROW(edges(ConstView{}), InvalidArgument);
  EXPECT_THROW(edges(image, {.threads = -1}), InvalidArgument);

  View folded = out;
  folded.row_stride = 4;
  EXPECT_THAT([&] { Pipeline{Box{}}.run(image, folded); },
              ThrowsMessage<InvalidArgument>(HasSubstr("overlap")));
  EXPECT_TRUE(same_bytes(out, flat_image({8, 8}, 7)));
}

TEST(Pipeline, AnAbsentCardIsAnErrorThatSaysWhy) {
  const std::string why = devices().gpus.empty() ? devices().why_no_gpu : "the number 99";
  ASSERT_FALSE(why.empty());
  EXPECT_THAT([] { Pipeline{Box{}}(random_image({8, 8}), {.device = Device::cuda(99)}); },
              ThrowsMessage<DeviceUnavailable>(HasSubstr(why)));
}

/// Exits with 0 if a run throws OutOfMemory while the process may grow by less than a thread's stack.
[[noreturn]] void run_without_memory(const Pipeline& pipeline, int threads) {
  Frame in = flat_image({512, 512, 4, Type::f32}, 1);
  Frame out(in.shape());
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlim_t bytes = pages * ::getpagesize() + (1 << 20);
  const rlimit limit{bytes, bytes};
  ::setrlimit(RLIMIT_AS, &limit);
  try {
    pipeline.run(in, out, {.device = Device::cpu(), .threads = threads});
  } catch (const OutOfMemory&) {
    std::_Exit(0);
  }
  std::_Exit(1);
}

TEST(Pipeline, AShortageInsideARunIsOutOfMemory) {
  HALOTILE_SKIP_UNDER_ASAN();
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A fresh process has no scratch left from other tests.
  const Pipeline blur{Gaussian{.sigma = 500}};
  EXPECT_EXIT(run_without_memory(blur, 1), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(run_without_memory(blur, 2), testing::ExitedWithCode(0), "");
}

TEST(Pipeline, ASmallHostFrameStaysOnTheCpu) {
  EXPECT_THAT(Pipeline{Gaussian{}}.explain(random_image({64, 64})), HasSubstr("device: cpu"));
}

TEST(Pipeline, ExplainsItsCoefficients) {
  const Pipeline blur{Gaussian{.sigma = 0, .size = {5, 3}}};
  const std::string text = blur.explain(random_image({8, 8}));
  EXPECT_THAT(text, HasSubstr("across:     16 64 96 64 16\n"));
  EXPECT_THAT(text, HasSubstr("down:       64 128 64\n"));
  EXPECT_THAT(text, HasSubstr("exact integer sums, divided by 65536"));
}

TEST(Device, ParsesWhatItPrints) {
  for (const Device device : {Device::automatic(), Device::cpu(), Device::cuda(), Device::cuda(12)}) {
    EXPECT_EQ(parse_device(to_string(device)), device);
  }
  for (const char* text : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"}) {
    EXPECT_THROW(parse_device(text), InvalidArgument) << text;
  }
}

using Running = OnDevice;

TEST_P(Running, AChainEqualsItsStepsOneByOne) {
  const std::vector<Step> steps{
      Unsharp{}, Gray{}, Gaussian{.sigma = 1.4}, Gradient{}, Convert{Type::u16, 40}, Box{{3, 9}}};
  const Frame image = random_image({131, 77, 3});
  Frame expected = Frame::copy_of(image);
  for (const Step& step : steps) expected = Pipeline{step}(expected, {.device = Device::cpu()});
  EXPECT_TRUE(same_bytes(Pipeline(steps)(image, {.device = device()}), expected));
}

TEST_P(Running, GrayFollowsTheChannelOrder) {
  const Frame red_first = image_of({1, 1, 3}, {255, 0, 0});
  ConstView blue_first = red_first;
  blue_first.order = ChannelOrder::bgr;
  const Pipeline gray{Gray{}};
  EXPECT_EQ(samples_of(gray(red_first, {.device = device()})), Samples{76});
  EXPECT_EQ(samples_of(gray(blue_first, {.device = device()})), Samples{29});
}

TEST_P(Running, ThreadsShareOnePipelineFromItsFirstRun) {
  const auto make = [] { return Pipeline{Gaussian{.sigma = 2}, Emboss{}}; };
  const Pipeline shared = make();
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([&, i, on = device()] {
      const Frame image = random_image({90 + i, 60, 1 + i / 4, kTypes[i % 4]}, i);
      const Frame expected = make()(image, {.device = Device::cpu()});
      for (int round = 0; round < 20; ++round)
        EXPECT_TRUE(same_bytes(shared(image, {.device = on}), expected));
    });
  }
}

TEST_P(Running, APreparedPipelineOutlivesItsSourceAndKeepsToItsShape) {
  const Frame image = random_image({50, 40, 3});
  const PreparedPipeline prepared = Pipeline{Gray{}, Sobel{}}.prepare(image.shape(), device());
  EXPECT_EQ(prepared.device().kind, device().kind);
  Frame out(prepared.output());
  prepared.run(image, out);
  EXPECT_TRUE(same_bytes(out, Pipeline{Gray{}, Sobel{}}(image, {.device = Device::cpu()})));

  EXPECT_THROW(prepared.run(random_image({50, 41, 3}), out), InvalidArgument);
  ConstView blue_first = image;
  blue_first.order = ChannelOrder::bgr;
  EXPECT_THROW(prepared.run(blue_first, out), InvalidArgument);
}

HALOTILE_ON_BOTH_DEVICES(Running);

}  // namespace
}  // namespace halotile::test
