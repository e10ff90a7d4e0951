// What steps that were written for a picture mean for the planes of a video frame.
#pragma once

#include <vector>

#include "halotile/filters.hpp"
#include "lib/video/video_frame.hpp"

namespace halotile {

struct PlaneSteps {
  std::vector<Step> luma;  ///< Or for the packed pixels.
  std::vector<Step> chroma;
  int bits = 8;                 ///< Of the result.
  bool takes_absolute = false;  ///< The steps end in signed or float samples, which video cannot hold.
};

/// Follows from what each step is lowered to, never from its name. Interlaced planes are filtered a field at
/// a time.
PlaneSteps plane_steps(const std::vector<Step>& steps, const VideoFormat& format);

}  // namespace halotile
