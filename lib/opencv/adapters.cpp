#include <fmt/core.h>

#include <algorithm>
#include <opencv2/core.hpp>
#include <opencv2/core/cuda.hpp>

#include "halotile/device.hpp"
#include "halotile/error.hpp"
#include "halotile/mat_view.hpp"
#include "halotile/opencv.hpp"

namespace halotile::opencv {

int depth_of(Type type) {
  return type == Type::u8 ? CV_8U : type == Type::u16 ? CV_16U : type == Type::s16 ? CV_16S : CV_32F;
}

cv::Mat as_mat(const ConstView& view) {
  const Shape& shape = view.shape;
  if (view.memory == Memory::device) {
    throw InvalidArgument("the view is in device memory, which a cv::Mat cannot hold. Use Frame::copy_of");
  }
  const int sample = size_of(shape.type);
  if (!view.interleaved() || view.row_stride < shape.row_bytes() || view.row_stride % sample != 0 ||
      reinterpret_cast<std::uintptr_t>(view.data) % sample != 0) {
    throw InvalidArgument(fmt::format(
        "the view's row, pixel and channel strides are {}, {} and {}, but a cv::Mat needs interleaved rows "
        "of aligned samples, from the top down. Use Frame::copy_of",
        view.row_stride, view.pixel_stride, view.channel_stride));
  }
  return {shape.height, shape.width, CV_MAKETYPE(depth_of(shape.type), shape.channels),
          const_cast<std::byte*>(view.data), static_cast<std::size_t>(view.row_stride)};
}

View as_view(const cv::Mat& mat, ChannelOrder order) { return view_of_mat(mat, order); }

View as_view(const cv::cuda::GpuMat& mat, ChannelOrder order) { return view_of_mat(mat, order); }

int match_threads(int threads) {
  const int cores = devices().cpu.threads;
  const int count = threads > 0 ? std::min(threads, cores) : cores;
  cv::setNumThreads(count);
  return count;
}

}  // namespace halotile::opencv
