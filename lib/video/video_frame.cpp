#include "lib/video/video_frame.hpp"

namespace halotile {

std::size_t VideoFormat::bytes() const {
  const std::int64_t chroma = std::int64_t{2} * chroma_size().width * chroma_size().height;
  const bool in_pairs = layout == Layout::yuyv || layout == Layout::uyvy;  // An odd width is padded.
  const std::int64_t luma = in_pairs ? chroma : shape.samples();
  return (luma + (layout == Layout::packed ? 0 : chroma)) * size_of(shape.type);
}

void VideoFrame::reset(const VideoFormat& format, Memory memory) {
  start_ = buffer_.reserve(format.bytes(), memory);
  format_ = format;
}

std::vector<View> VideoFrame::planes() const {
  using enum VideoFormat::Layout;
  const Size size = format_.chroma_size();
  const Shape single{size.width, size.height, 1, format_.shape.type};
  const Shape pairs{size.width, size.height, 2, format_.shape.type};
  View first(start_.data, format_.shape, 0, start_.memory);
  first.order = format_.order;
  first.alpha = format_.alpha;
  if (format_.layout == packed) return {first};

  std::byte* const after = first.address(0, first.shape.height);
  if (format_.layout == semi_planar) return {first, View(after, pairs, 0, first.memory)};
  if (format_.layout == planar) {
    const View blue(after, single, 0, first.memory);
    return {first, blue, View(blue.address(0, size.height), single, 0, first.memory)};
  }

  View chroma(first.data, pairs, 2 * pairs.row_bytes(), first.memory);
  (format_.layout == yuyv ? chroma : first).data += size_of(pairs.type);
  first.row_stride = chroma.row_stride;
  first.pixel_stride *= 2;
  chroma.pixel_stride *= 2;
  chroma.channel_stride *= 2;
  return {first, chroma};
}

}  // namespace halotile
