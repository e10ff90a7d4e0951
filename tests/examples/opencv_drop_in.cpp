// Three OpenCV calls, and the pipeline that replaces them. It reads and writes the matrices where they lie.
#include <cstdio>
#include <halotile/halotile.hpp>
#include <halotile/opencv.hpp>
#include <opencv2/imgproc.hpp>

namespace ht = halotile;

namespace {

void with_opencv(const cv::Mat& photo, cv::Mat& result) {
  cv::cvtColor(photo, result, cv::COLOR_BGR2GRAY);
  cv::GaussianBlur(result, result, {}, 1.4);
  cv::medianBlur(result, result, 9);
}

void with_halotile(const cv::Mat& photo, cv::Mat& result) {
  static const ht::Pipeline steps{ht::Gray{}, ht::Gaussian{.sigma = 1.4}, ht::Median{9}};
  result.create(photo.size(), CV_8UC1);
  steps.run(ht::opencv::as_view(photo, ht::ChannelOrder::bgr),
            ht::opencv::as_view(result, ht::ChannelOrder::bgr));
}

}  // namespace

int main() {
  cv::Mat photo(480, 640, CV_8UC3);
  cv::randu(photo, 0, 256);
  cv::Mat theirs;
  cv::Mat ours;
  with_opencv(photo, theirs);
  with_halotile(photo, ours);
  std::printf("%d pixels differ from OpenCV's\n", cv::countNonZero(theirs != ours));
}
