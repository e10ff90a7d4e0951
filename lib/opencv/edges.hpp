// OpenCV's calls for the steps that keep edges, find them, or part light from dark.
#pragma once

#include "halotile/opencv.hpp"

namespace halotile::opencv {

/// Where OpenCV lacks a type, a channel count or a border, its other calls stand in.
void call(const Bilateral& step, const cv::Mat& in, cv::Mat& out);
void call(const Guided& step, const cv::Mat& in, cv::Mat& out);
void call(const Canny& step, const cv::Mat& in, cv::Mat& out);
void call(const Threshold& step, const cv::Mat& in, cv::Mat& out);
void call(const Adaptive& step, const cv::Mat& in, cv::Mat& out);
void call(const Normalize& step, const cv::Mat& in, cv::Mat& out);

}  // namespace halotile::opencv
