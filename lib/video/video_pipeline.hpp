#pragma once

#include <cstdint>
#include <string>

#include "halotile/pipeline.hpp"
#include "lib/video/video_frame.hpp"

namespace halotile {

/// A pipeline that is fitted to frames of one format. docs/video.md says what it does to each plane.
class VideoPipeline {
 public:
  /// A picture is one packed plane, and takes the steps as they are, whatever type they give.
  enum class Result : std::uint8_t { video, picture };

  VideoPipeline(const Pipeline& pipeline, const VideoFormat& input, Result result = Result::video);

  const VideoFormat& input() const { return input_; }
  const VideoFormat& output() const { return output_; }
  /// Whether a signed or float result is brought back to the input's depth, as its absolute value.
  bool takes_absolute() const { return takes_absolute_; }

  /// `out` must have the format `output()`. Waits for the device.
  void run(const VideoFrame& in, const VideoFrame& out, const RunOptions& options = {}) const;
  std::string explain(const VideoFrame& in, const RunOptions& options = {}) const;

 private:
  VideoFormat input_;
  VideoFormat output_;
  Pipeline luma_;
  Pipeline chroma_;
  bool takes_absolute_ = false;
};

}  // namespace halotile
