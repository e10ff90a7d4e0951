// The ways that frames take through the GPU, as explain() tells them.
#include <gmock/gmock.h>

#include "halotile/error.hpp"
#include "halotile/pipeline.hpp"
#include "tests/support/compare.hpp"
#include "tests/support/dense_kernel.hpp"
#include "tests/support/devices.hpp"

namespace halotile::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class GpuRoute : public OnGpu {
 protected:
  /// Also checks that the way leads to the CPU's bytes.
  static std::string route_of(const Step& step, const Shape& shape, Memory memory) {
    const Pipeline pipeline{step};
    const Frame image = random_image(shape);
    const Frame frame = Frame::copy_of(image, memory);
    EXPECT_TRUE(
        same_bytes(pipeline(frame, {.device = Device::cuda()}), pipeline(image, {.device = Device::cpu()})));
    return pipeline.explain(frame, {.device = Device::cuda()});
  }
};

TEST_F(GpuRoute, AHostFrameGoesThroughArrayTextureTileAndConstantCoefficients) {
  const auto all_four = ContainsRegex("CUDA array -> texture .* -> shared tile .* in __constant__ memory");
  for (const Memory memory : {Memory::host, Memory::pinned}) {
    for (const Type type : kTypes) {
      EXPECT_THAT(route_of(Correlate{dense_kernel({5, 5})}, {101, 70, 3, type}, memory), all_four);
    }
    EXPECT_THAT(route_of(Gaussian{}, {101, 70, 1, Type::f32}, memory), all_four);
  }
}

TEST_F(GpuRoute, ADeviceFrameIsReadInPlace) {
  const std::string route = route_of(Gaussian{}, {101, 70, 1, Type::f32}, Memory::device);
  EXPECT_THAT(route, ContainsRegex("route: +device memory -> shared tile"));
}

TEST_F(GpuRoute, TwoSeparableTermsShareTheirRows) {
  for (const Type type : kTypes) {
    EXPECT_THAT(route_of(LaplacianOfGaussian{2}, {201, 70, 3, type}, Memory::device),
                HasSubstr("ring of rows"));
  }
}

TEST_F(GpuRoute, AMappedFrameCrossesTheBusLikeAPinnedOne) {
  if (devices().gpus.front().managed_memory) GTEST_SKIP() << "set HALOTILE_UNIFIED=mapped";
  EXPECT_THAT(route_of(Sharpen{}, {101, 70, 3}, Memory::unified), HasSubstr("upload -> CUDA array"));
}

TEST_F(GpuRoute, AFrameTooWideForAnArrayIsUploadedToLinearMemory) {
  const int width = devices().gpus.front().largest_texture.width + 1;
  EXPECT_THAT(route_of(Sharpen{}, {width, 3}, Memory::host), HasSubstr("upload -> device memory"));
}

TEST_F(GpuRoute, TheEightBitGaussianRunsOnTensorCores) {
  if (!devices().gpus.front().tensor_cores) GTEST_SKIP() << "needs sm_80";
  for (int channels = 1; channels <= 4; ++channels) {
    for (const Size size : {Size{5, 5}, {15, 15}, {31, 31}, {65, 65}, {33, 1}, {1, 1}}) {
      const Gaussian blur{.sigma = 0, .size = size};
      EXPECT_THAT(route_of(blur, {321, 70, channels}, Memory::device), HasSubstr("tensor cores"));
      EXPECT_THAT(route_of(blur, {320, 70, channels}, Memory::host),
                  ContainsRegex("texture of 16-byte texels .* tensor cores"));
    }
  }
  EXPECT_THAT(route_of(Gaussian{}, {64, 64, 1, Type::f32}, Memory::device), Not(HasSubstr("tensor cores")));
}

TEST_F(GpuRoute, AKernelLargerThanTheBankStaysInGlobalMemory) {
  EXPECT_THAT(route_of(Correlate{dense_kernel({131, 131})}, {40, 30, 1, Type::f32}, Memory::device),
              HasSubstr("in global memory"));
}

TEST_F(GpuRoute, AutomaticTakesItOnlyForWorkThatRepaysIt) {
  EXPECT_EQ(Pipeline{Gaussian{}}.device_for({32, 32, 3}, {.frames = 1'000'000}), Device::cpu());
  EXPECT_EQ(Pipeline{Disk{100}}.device_for({1920, 1080, 3}, {.frames = 1000}).kind, Device::Kind::cuda);
}

TEST(AutomaticChoice, GivesTheSameBytesHoweverManyFramesAreExpected) {
  const Frame image = random_image({640, 200, 3, Type::f32});
  for (const std::int64_t frames : {0, 30, 300, 3000, 30000}) {
    const Pipeline pipeline{Disk{8}};
    EXPECT_TRUE(same_bytes(pipeline(image, {.frames = frames}), pipeline(image, {.device = Device::cpu()})));
  }
}

TEST_F(GpuRoute, AHostPointerThatClaimsDeviceMemoryIsRefused) {
  const Frame image = random_image({8, 8});
  ConstView liar = image;
  liar.memory = Memory::device;
  Frame out(image.shape(), Memory::device);
  EXPECT_THROW(Pipeline{Box{}}.run(liar, out), InvalidArgument);
}

}  // namespace
}  // namespace halotile::test
