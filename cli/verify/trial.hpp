// Running a pipeline beside OpenCV.
#pragma once

#include <vector>

#include "halotile/opencv.hpp"
#include "halotile/pipeline.hpp"

namespace halotile::verify {

/// A way to run: the GPU reads host frames and its own frames by different routes.
struct Route {
  Device device;
  Memory memory = Memory::host;
};

struct Trial {
  /// Each step against OpenCV on the same input, which is halotile's result of the steps before it.
  /// No tolerance would be honest for a whole chain: a later step can magnify a permitted difference.
  std::vector<opencv::Difference> steps;
  Frame result;                 ///< Of the whole pipeline, in host memory.
  bool equals_stepwise = true;  ///< Whether running the steps one at a time gave the same bytes.
  double ms = 0;
};

Trial try_route(const Pipeline& pipeline, const ConstView& image, Route route, int threads);

/// What OpenCV alone makes of the whole chain.
cv::Mat opencv_result(const Pipeline& pipeline, const ConstView& image);
double opencv_ms(const Pipeline& pipeline, const ConstView& image);

/// For interleaved host views of one shape.
bool same_bytes(const ConstView& a, const ConstView& b);

}  // namespace halotile::verify
