// Working beside OpenCV: adapters for cv::Mat, and OpenCV's own result for each step. Link halotile::opencv.
#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>

#include "halotile/filters.hpp"
#include "halotile/view.hpp"

#pragma GCC visibility push(default)
namespace halotile::opencv {

/// OpenCV's code for samples of `type`: CV_8U and so on.
int depth_of(Type type);

/// A cv::Mat over the view's pixels, without a copy. cv::Mat cannot say const: write to it only if the
/// pixels are writable. Throws InvalidArgument for device memory, and for strides that a cv::Mat cannot
/// have; Frame::copy_of makes any view fit.
cv::Mat as_mat(const ConstView& view);

/// A view of the matrix's pixels, without a copy. What cv::imread gives is ChannelOrder::bgr.
/// Throws InvalidArgument for a type or shape that halotile does not filter.
View as_view(const cv::Mat& mat, ChannelOrder order);
/// The same in device memory.
View as_view(const cv::cuda::GpuMat& mat, ChannelOrder order);

/// Whether OpenCV has a filter for the step on samples of `depth`. It lacks percentiles and some medians, for
/// which `reference` and `run` sort each window, slowly.
bool has_filter(const Step& step, int depth);

/// OpenCV's CPU result for a valid step, with IPP off. `in` is a whole image even if it is a region of a
/// larger matrix. No halotile filter takes part.
cv::Mat reference(const Step& step, const cv::Mat& in, ChannelOrder order = ChannelOrder::rgb);

/// The same calls with IPP left as it is, for timing. `out` keeps its memory if it has the result's size
/// and type; it must not overlap `in`.
void run(const Step& step, const cv::Mat& in, cv::Mat& out, ChannelOrder order = ChannelOrder::rgb);

/// Gives OpenCV the threads that RunOptions::threads gives halotile, and returns their number.
int match_threads(int threads);

/// How far apart two images are. NaN equals NaN, and is infinitely far from any number.
struct Difference {
  double largest = 0;
  std::int64_t samples = 0;  ///< Those that differ.
  double tolerance = 0;

  bool acceptable() const { return largest <= tolerance; }
};

/// With a tolerance of 0. Throws InvalidArgument unless the two have one size and type.
Difference difference(const cv::Mat& a, const cv::Mat& b);

/// `result` beside OpenCV's result for the step on `in`, with the step's tolerance. Both views suit as_mat.
Difference check(const Step& step, const ConstView& in, const ConstView& result);

}  // namespace halotile::opencv
#pragma GCC visibility pop
