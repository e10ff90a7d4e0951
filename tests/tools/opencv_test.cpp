#include "halotile/opencv.hpp"

#include <cmath>
#include <opencv2/core.hpp>
#include <opencv2/core/cuda.hpp>

#include "halotile/error.hpp"
#include "tests/support/compare.hpp"

namespace halotile::test {
namespace {

TEST(OpenCvAdapters, ShareThePixelsBothWays) {
  for (const Type type : kTypes) {
    const Frame frame = random_image({7, 5, 3, type});
    const ConstView part = frame.view().crop({1, 1, 4, 3});
    const View back = opencv::as_view(opencv::as_mat(part), ChannelOrder::bgr);
    EXPECT_EQ(back.data, part.data);
    EXPECT_EQ(back.order, ChannelOrder::bgr);
    EXPECT_TRUE(same_bytes(back, part));
  }
}

// A GpuMat over the caller's memory never touches it, so this needs no GPU.
TEST(OpenCvAdapters, ViewARegionOfAGpuMatInDeviceMemory) {
  std::vector<std::byte> pixels(std::size_t{5} * 512);
  const cv::cuda::GpuMat whole(5, 40, CV_16UC3, pixels.data(), 512);
  const View view = opencv::as_view(whole(cv::Rect(2, 1, 30, 3)), ChannelOrder::bgr);
  EXPECT_EQ(view.data, &pixels[512 + 2 * 6]);
  EXPECT_EQ(view.shape, (Shape{30, 3, 3, Type::u16}));
  EXPECT_EQ(view.row_stride, 512);
  EXPECT_EQ(view.memory, Memory::device);
  EXPECT_EQ(view.order, ChannelOrder::bgr);
  for (const cv::cuda::GpuMat& mat : {cv::cuda::GpuMat(), cv::cuda::GpuMat(2, 2, CV_64F, pixels.data())}) {
    EXPECT_THROW(opencv::as_view(mat, ChannelOrder::rgb), InvalidArgument);
  }
}

TEST(OpenCvAdapters, RefuseWhatTheOtherSideCannotHold) {
  const Frame frame = random_image({7, 5, 1, Type::u16});
  ConstView on_device = frame;
  on_device.memory = Memory::device;
  for (const Layout& layout : {Layout{.bottom_up = true}, Layout{.offset = 1}, Layout{.padding = 1}}) {
    EXPECT_THROW(opencv::as_mat(GuardedImage(frame, layout).view()), InvalidArgument);
  }
  EXPECT_THROW(opencv::as_mat(on_device), InvalidArgument);
  for (const cv::Mat& mat : {cv::Mat(), cv::Mat(2, 2, CV_64F), cv::Mat(2, 2, CV_8UC(5))}) {
    EXPECT_THROW(opencv::as_view(mat, ChannelOrder::rgb), InvalidArgument);
  }
}

TEST(OpenCvReference, TakesARegionAsAWholeImage) {
  const Frame frame = random_image({40, 30});
  const cv::Mat region = opencv::as_mat(frame)(cv::Rect(9, 8, 20, 12));
  for (const Step& step : std::vector<Step>{Gaussian{2}, Box{{5, 5}, {Border::wrap}}, Sharpen{}}) {
    EXPECT_EQ(
        opencv::difference(opencv::reference(step, region), opencv::reference(step, region.clone())).samples,
        0);
  }
}

// Or the benchmark would charge OpenCV for an allocation, and write outside its ring.
TEST(OpenCvReference, RunWritesIntoTheGivenMemory) {
  const Frame frame = random_image({40, 30, 3});
  const cv::Mat in = opencv::as_mat(frame);
  for (const Step& step :
       std::vector<Step>{Gaussian{2}, Box{{5, 5}, {Border::wrap}}, Unsharp{2, 1, 5}, Sobel{}, Gradient{},
                         DifferenceOfGaussians{}, LaplacianOfGaussian{}, Gray{}}) {
    const cv::Mat expected = opencv::reference(step, in);
    const cv::Mat memory(expected.size(), expected.type(), cv::Scalar::all(77));
    cv::Mat out = memory;
    opencv::run(step, in, out);
    EXPECT_LE(opencv::difference(memory, expected).largest, 1) << "step " << step.index();
  }
}

TEST(OpenCvDifference, CountsSamplesAndKnowsNan) {
  const auto between = [](const std::vector<float>& a, const std::vector<float>& b) {
    const opencv::Difference found = opencv::difference(cv::Mat(a), cv::Mat(b));
    return std::pair<double, int>(found.largest, found.samples);
  };
  EXPECT_EQ(between({1, 2, 3, NAN, INFINITY}, {1, 4.5, 2, NAN, INFINITY}), std::pair(2.5, 2));
  EXPECT_EQ(between({NAN, 1}, {0, 2}), std::pair(HUGE_VAL, 2));
  EXPECT_THROW(between({1}, {1, 2}), InvalidArgument);
}

}  // namespace
}  // namespace halotile::test
