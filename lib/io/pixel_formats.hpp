// The layouts of raw frames, by ffmpeg's names.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "lib/video/video_frame.hpp"

namespace halotile::io {

struct PixelFormat {
  std::string name;
  VideoFormat format;         ///< Without a size.
  std::string y4m_name = {};  ///< Empty if Y4M does not hold it.
};

std::span<const PixelFormat> pixel_formats();
/// The first whose bytes are laid out so; nullptr if there is none.
const PixelFormat* find_pixel_format(const VideoFormat& format);

/// From "1920x1080:yuv420p". Throws InvalidArgument with the cause alone.
VideoFormat parse_raw_format(std::string_view text, std::int64_t max_pixels);

}  // namespace halotile::io
