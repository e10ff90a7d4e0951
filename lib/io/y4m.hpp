// The text of a YUV4MPEG2 stream. Errors give the cause alone.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lib/video/video_frame.hpp"

namespace halotile::io {

inline constexpr std::string_view kY4mSignature = "YUV4MPEG2";
inline constexpr std::string_view kY4mFrame = "FRAME";

class Y4mHeader {
 public:
  /// `parameters` is the first line, after the signature.
  Y4mHeader(std::string_view parameters, std::int64_t max_pixels);

  /// Of a frame with these parameters of its own.
  VideoFormat format(std::string_view frame_parameters = {}) const;
  /// The first line of a stream of `result`, with every parameter that still holds.
  std::string line_for(const VideoFormat& result) const;

 private:
  std::vector<std::string> parameters_;
  VideoFormat format_;
  bool mixed_fields_ = false;
};

}  // namespace halotile::io
