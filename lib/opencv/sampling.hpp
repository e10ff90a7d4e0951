// OpenCV's calls for the steps that move pixels.
#pragma once

#include "halotile/opencv.hpp"

namespace halotile::opencv {

/// Where OpenCV lacks a border, it works on a padded image.
void call(const Resize& step, const cv::Mat& in, cv::Mat& out);
void call(const PyrDown& step, const cv::Mat& in, cv::Mat& out);
void call(const PyrUp& step, const cv::Mat& in, cv::Mat& out);
void call(const Rotate& step, const cv::Mat& in, cv::Mat& out);
void call(const Affine& step, const cv::Mat& in, cv::Mat& out);
void call(const Perspective& step, const cv::Mat& in, cv::Mat& out);
void call(const Remap& step, const cv::Mat& in, cv::Mat& out);
void call(const Crop& step, const cv::Mat& in, cv::Mat& out);
void call(const Flip& step, const cv::Mat& in, cv::Mat& out);

}  // namespace halotile::opencv
