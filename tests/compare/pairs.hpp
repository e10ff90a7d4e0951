// Images that are nearly alike.
#pragma once

#include <cmath>
#include <filesystem>

#include "halotile/io.hpp"
#include "tests/support/images.hpp"

namespace halotile::test {

/// A copy with one sample replaced.
inline Frame with_sample(const ConstView& image, Point at, int channel, double value) {
  Frame changed = Frame::copy_of(image);
  View sample = changed.view().crop({at.x, at.y, 1, 1});
  sample.data += channel * sample.channel_stride;
  sample.shape.channels = 1;
  copy(flat_image(sample.shape, value), sample);
  return changed;
}

inline Samples pixel_of(const ConstView& image, Point at) {
  return samples_of(image.crop({at.x, at.y, 1, 1}));
}

/// A copy with one sample off by `levels`, towards the middle of the range.
inline Frame nudged(const ConstView& image, Point at, int channel = 0, double levels = 1) {
  const double value = pixel_of(image, at)[channel];
  return with_sample(image, at, channel, value > 127 ? value - levels : value + levels);
}

/// Makes the folder too.
inline void put(const std::filesystem::path& path, const ConstView& image) {
  std::filesystem::create_directories(path.parent_path());
  write(path, image);
}

}  // namespace halotile::test
