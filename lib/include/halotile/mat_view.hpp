// A view of a cv::Mat or cv::cuda::GpuMat. It takes no OpenCV header or library, so the caller's are used.
#pragma once

#include <string>
#include <type_traits>

#include "halotile/error.hpp"
#include "halotile/view.hpp"

namespace cv {
class Mat;
namespace cuda {
class GpuMat;
}
}  // namespace cv

namespace halotile {

template <class T>
concept OpenCvMat = std::is_base_of_v<cv::Mat, T>;

template <class T>
concept OpenCvGpuMat = std::is_base_of_v<cv::cuda::GpuMat, T>;

/// The matrix's pixels, without a copy. What cv::imread gives is ChannelOrder::bgr.
/// Throws InvalidArgument for a type or shape that halotile does not filter.
template <class Mat>
  requires OpenCvMat<Mat> || OpenCvGpuMat<Mat>
View view_of_mat(const Mat& mat, ChannelOrder order) {
  enum Depth : std::uint8_t { k8U = 0, k16U = 2, k16S = 3, k32F = 5 };
  const int depth = mat.depth();
  const char* const name = OpenCvMat<Mat> ? "the cv::Mat" : "the cv::cuda::GpuMat";
  if (mat.empty()) throw InvalidArgument(std::string(name) + " is empty");
  if constexpr (OpenCvMat<Mat>) {
    if (mat.dims != 2)
      throw InvalidArgument(std::string(name) + " has " + std::to_string(mat.dims) +
                            " dimensions, but an image has 2");
  }
  if (depth != k8U && depth != k16U && depth != k16S && depth != k32F) {
    throw InvalidArgument(std::string(name) + "'s depth is " + std::to_string(depth) +
                          ", but must be CV_8U, CV_16U, CV_16S or CV_32F. Use convertTo");
  }
  const Type type = depth == k8U    ? Type::u8
                    : depth == k16U ? Type::u16
                    : depth == k16S ? Type::s16
                                    : Type::f32;
  const Shape shape{mat.cols, mat.rows, mat.channels(), type};
  validate(shape);
  View view(mat.data, shape, static_cast<std::ptrdiff_t>(static_cast<std::size_t>(mat.step)),
            OpenCvMat<Mat> ? Memory::host : Memory::device);
  view.order = order;
  return view;
}

}  // namespace halotile
