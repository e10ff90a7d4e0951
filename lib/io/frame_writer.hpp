#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "halotile/io.hpp"
#include "lib/video/video_frame.hpp"
#include "output_file.hpp"

namespace halotile::io {

/// Writes frames one after another. A pipe has each as soon as it is written; a file takes its target's place
/// on `commit`, and otherwise leaves no trace.
class FrameWriter {
 public:
  /// Raw frames, or Y4M if there is a first line.
  FrameWriter(const Sink& sink, const std::string& y4m_line);
  /// Each frame as an image file. Throws on the second unless readers expect several in this format and
  /// place.
  FrameWriter(const Sink& sink, const WriteOptions& images);

  void write(const VideoFrame& frame);
  void commit();

 private:
  FrameWriter(const Target& target, std::string name);

  std::string name_;
  bool to_device_;
  OutputFile file_;
  bool y4m_ = false;
  std::optional<WriteOptions> images_;
  std::int64_t frames_ = 0;
};

}  // namespace halotile::io
