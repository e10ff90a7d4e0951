#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "byte_stream.hpp"
#include "halotile/io.hpp"
#include "lib/video/video_frame.hpp"
#include "y4m.hpp"

namespace halotile::io {

/// Whether a regular file holds a Y4M stream. False if it cannot be read.
bool is_y4m_file(const std::filesystem::path& path);

/// A pipe or a file that is read once, from front to back: one frame after another, or one image of any
/// format. Errors are FileError, and name the stream and the frame.
class FrameReader {
 public:
  enum class Content : std::uint8_t { y4m, raw, pnm, pam, image };

  /// "-" is standard input. Unless frames are `raw`, waits for the first bytes, which tell the content.
  /// `alpha` is the meaning that PAM frames are given.
  FrameReader(const std::filesystem::path& path, const std::optional<VideoFormat>& raw,
              std::int64_t max_pixels, Alpha alpha);

  const std::string& name() const { return name_; }
  Content content() const { return content_; }
  /// If the content is Y4M.
  const std::optional<Y4mHeader>& y4m() const { return y4m_; }

  /// Returns false at the end. Does not wait for a byte of the frame after.
  bool read(VideoFrame& frame, Memory memory);
  /// All bytes of an `image`.
  std::string read_image();
  /// Ends the stream, also for a thread that is waiting in `read`.
  void cancel() const { bytes_.cancel(); }

 private:
  void recognise_content();
  std::string take_line(std::string_view keyword);
  void take_samples(std::span<char> samples);
  bool read_next(VideoFrame& frame, Memory memory);
  bool read_pnm(VideoFrame& frame, Memory memory);

  std::string name_;
  ByteStream bytes_;
  std::int64_t max_pixels_;
  Alpha alpha_;
  Content content_ = Content::raw;
  VideoFormat raw_;
  std::optional<Y4mHeader> y4m_;
  std::string stored_;  ///< The samples of a PNM frame that need decoding.
  std::int64_t frames_ = 0;
};

}  // namespace halotile::io
