// Working beside OpenCV: adapters for cv::Mat, and OpenCV's own result for each step. Link halotile::opencv.
#pragma once

#include <opencv2/core/mat.hpp>

#include "halotile/filters.hpp"
#include "halotile/view.hpp"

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

/// OpenCV's CPU result for a valid step, with IPP off. `in` is a whole image even if it is a region of a
/// larger matrix. No halotile filter takes part.
cv::Mat reference(const Step& step, const cv::Mat& in, ChannelOrder order = ChannelOrder::rgb);

/// The same calls with IPP left as it is, for timing. `out` keeps its memory if it has the result's size
/// and type; it must not overlap `in`.
void run(const Step& step, const cv::Mat& in, cv::Mat& out, ChannelOrder order = ChannelOrder::rgb);

}  // namespace halotile::opencv
