// A frame of video, laid out as it travels on a pipe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "lib/frames/buffer.hpp"

namespace halotile {

/// Of a plane whose samples each cover `step` pixels.
constexpr Size chroma_size_of(Size luma, Size step) {
  return {(luma.width + step.width - 1) / step.width, (luma.height + step.height - 1) / step.height};
}

struct VideoFormat {
  /// All but `packed` are Y'CbCr.
  enum class Layout : std::uint8_t {
    packed,       ///< One plane of grey or RGB pixels.
    planar,       ///< Luma, then a plane for each chroma channel.
    semi_planar,  ///< Luma, then one plane of chroma pairs.
    yuyv,         ///< One plane, with a chroma sample after each luma sample.
    uyvy,         ///< The same, with chroma first.
  };

  Shape shape;   ///< Of the luma, or of the packed pixels.
  int bits = 8;  ///< In use, from the lowest.
  Layout layout = Layout::packed;
  Size chroma_step = {1, 1};   ///< The luma samples that one chroma sample covers.
  bool limited_range = false;  ///< Black is 16 and white is 235, times 2^(bits - 8).
  bool interlaced = false;     ///< Odd and even rows show different moments.
  ChannelOrder order = ChannelOrder::rgb;
  Alpha alpha = Alpha::independent;

  /// Whether frames are pictures as an image file holds them: grey or RGB, over the type's whole range.
  bool is_picture() const {
    return layout == Layout::packed && bits == 8 * size_of(shape.type) && !limited_range;
  }
  Size chroma_size() const { return chroma_size_of({shape.width, shape.height}, chroma_step); }
  /// Of a frame. Rows have no padding.
  std::size_t bytes() const;
  friend bool operator==(const VideoFormat&, const VideoFormat&) = default;
};

/// A buffer that holds one frame after another.
class VideoFrame {
 public:
  /// Keeps the buffer if it is large enough and in such memory. The samples are not initialised.
  void reset(const VideoFormat& format, Memory memory);

  const VideoFormat& format() const { return format_; }
  std::span<char> bytes() const { return {reinterpret_cast<char*>(start_.data), format_.bytes()}; }
  /// The luma or the packed pixels; then the chroma, as two planes or as one of two channels.
  std::vector<View> planes() const;

  std::string parameters;  ///< What its container says about this frame alone.

 private:
  VideoFormat format_;
  Buffer buffer_;
  View start_;
};

}  // namespace halotile
