#include "frame_reader.hpp"

#include <fmt/core.h>

#include <cctype>
#include <fstream>

#include "bytes.hpp"
#include "formats.hpp"
#include "naming.hpp"
#include "pnm.hpp"

namespace halotile::io {
namespace {

constexpr std::size_t kLongestHeader = 1 << 16;

/// As naming_file. A stream past a limit is the file's fault, not the caller's.
template <class Work>
auto reading(const std::string& what, const Work& work) {
  try {
    return naming_file("read", what, work);
  } catch (const LimitExceeded& error) {
    throw FileError(error.what());
  }
}

/// Calls `take` on what has arrived, with more for as long as it finds that truncated, and skips what it
/// took.
template <class Take>
auto take_header(ByteStream& bytes, const Take& take) {
  for (std::size_t wanted = 1; wanted <= kLongestHeader;) {
    const std::string_view arrived = bytes.peek(wanted);
    if (arrived.size() < wanted) throw FileError("it ends inside the header");
    try {
      std::string_view rest = arrived;
      auto header = take(rest);
      bytes.skip(arrived.size() - rest.size());
      return header;
    } catch (const Truncated&) {
      wanted = arrived.size() + 1;
    }
  }
  throw FileError(fmt::format("its header has no end within the limit of {} bytes", kLongestHeader));
}

/// The text forms hold one image.
bool starts_binary_pnm(std::string_view bytes) {
  return bytes.size() >= 2 && bytes[0] == 'P' && bytes[1] >= '4' && bytes[1] <= '7';
}

}  // namespace

bool is_y4m_file(const std::filesystem::path& path) {
  std::string start(kY4mSignature.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == kY4mSignature;
}

FrameReader::FrameReader(const std::filesystem::path& path, const std::optional<VideoFormat>& raw,
                         std::int64_t max_pixels, Alpha alpha)
    : name_(path == "-" ? "standard input" : path.string()),
      bytes_(reading(name_, [&] { return ByteStream(path); })),
      max_pixels_(max_pixels),
      alpha_(alpha),
      raw_(raw.value_or(VideoFormat())) {
  reading(name_, [&] {
    if (bytes_.peek(1).empty()) throw FileError("it is empty");
    if (!raw) recognise_content();
  });
}

void FrameReader::recognise_content() {
  if (const std::string_view start = bytes_.peek(2); starts_binary_pnm(start)) {
    content_ = start[1] == '7' ? Content::pam : Content::pnm;
  } else if (bytes_.peek(kY4mSignature.size()).starts_with(kY4mSignature)) {
    content_ = Content::y4m;
    y4m_.emplace(take_line(kY4mSignature), max_pixels_);
  } else {
    content_ = Content::image;
  }
}

std::string FrameReader::read_image() {
  constexpr std::size_t kStart = 1 << 12;
  // Four channels of floats, and metadata.
  const std::size_t most = 16 * max_pixels_ + (std::size_t{64} << 20);
  return reading(name_, [&] {
    try {
      recognise(bytes_.peek(kStart));  // Before an endless stream of something else fills the memory.
    } catch (const FileError& error) {
      throw FileError(fmt::format("{}, Y4M. Frames without a header need --raw WxH:FORMAT", error.what()));
    }
    std::string all;
    for (std::string_view part; !(part = bytes_.peek(1)).empty(); bytes_.skip(part.size())) {
      if (all.append(part).size() <= most) continue;
      throw FileError(fmt::format("it is longer than the limit of {} bytes for one image", most));
    }
    return all;
  });
}

bool FrameReader::read(VideoFrame& frame, Memory memory) {
  return reading(fmt::format("frame {} of {}", ++frames_, name_), [&] { return read_next(frame, memory); });
}

bool FrameReader::read_next(VideoFrame& frame, Memory memory) {
  if (content_ == Content::pnm || content_ == Content::pam) return read_pnm(frame, memory);
  if (bytes_.peek(1).empty()) return false;
  if (y4m_) frame.parameters = take_line(kY4mFrame);
  frame.reset(y4m_ ? y4m_->format(frame.parameters) : raw_, memory);
  take_samples(frame.bytes());
  return true;
}

bool FrameReader::read_pnm(VideoFrame& frame, Memory memory) {
  const auto at_blank = [&] {
    const std::string_view next = bytes_.peek(1);
    return !next.empty() && std::isspace(static_cast<unsigned char>(next[0])) != 0;
  };
  while (at_blank()) bytes_.skip(1);
  if (bytes_.peek(1).empty()) return false;
  if (!starts_binary_pnm(bytes_.peek(2))) throw FileError("it does not begin with P4, P5, P6 or P7");

  const PnmHeader header = take_header(bytes_, [&](std::string_view& rest) {
    const PnmHeader taken = take_pnm_header(rest, {{}, {.max_pixels = max_pixels_}});
    // A stream has no length to tell by, so CR LF always counts as one blank.
    if (*(rest.data() - 1) == '\r' && slice(rest, 0, 1) == "\n") rest.remove_prefix(1);
    return taken;
  });
  frame.reset({.shape = header.shape, .bits = 8 * size_of(header.shape.type), .alpha = alpha_}, memory);
  if (header.maximum == 255) {
    take_samples(frame.bytes());
  } else {
    stored_.resize(header.stored_row_bytes() * header.shape.height);
    take_samples(stored_);
    std::string_view rest = stored_;
    take_pnm_rows(rest, header, frame.planes().front());
  }
  return true;
}

/// What follows `keyword` on its line.
std::string FrameReader::take_line(std::string_view keyword) {
  return take_header(bytes_, [&](std::string_view& rest) {
    if (take(rest, keyword.size()) != keyword) {
      throw FileError(
          fmt::format("it does not begin with {}; the frame before may have another size than the "
                      "header says",
                      keyword));
    }
    std::string line(take(rest, rest.find('\n')));
    rest.remove_prefix(1);
    return line;
  });
}

void FrameReader::take_samples(std::span<char> samples) {
  const std::size_t size = bytes_.take(samples);
  if (size == samples.size()) return;
  throw FileError(fmt::format("it is truncated, after {} of {} bytes{}", size, samples.size(),
                              content_ == Content::raw ? ". Check the size and the format in --raw" : ""));
}

}  // namespace halotile::io
