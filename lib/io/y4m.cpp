#include "y4m.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "decoding.hpp"
#include "halotile/error.hpp"
#include "lib/registry/text.hpp"
#include "pixel_formats.hpp"

namespace halotile::io {
namespace {

std::int64_t side_of(std::string_view parameter) {
  std::int64_t side = 0;
  const auto [end, error] = std::from_chars(parameter.begin() + 1, parameter.end(), side);
  if (error == std::errc() && end == parameter.end()) return side;
  throw FileError(fmt::format("its Y4M header has {}, but {} takes a whole number",
                              registry::in_quotes(parameter), parameter[0]));
}

VideoFormat format_of_colours(std::string_view name) {
  const bool sited = name == "420jpeg" || name == "420mpeg2" || name == "420paldv";
  const auto found = std::ranges::find(pixel_formats(), sited ? "420" : name, &PixelFormat::y4m_name);
  if (!name.empty() && found != pixel_formats().end()) return found->format;
  throw FileError(fmt::format(
      "its Y4M colour space is {}, but must be mono, 411, 420, 422 or 444. {}", registry::in_quotes(name),
      name == "444alpha" ? "Send video with alpha as PAM or as raw rgba" : "Give ffmpeg -pix_fmt yuv420p"));
}

}  // namespace

Y4mHeader::Y4mHeader(std::string_view parameters, std::int64_t max_pixels) {
  for (const std::string_view word : registry::words(parameters)) parameters_.emplace_back(word);
  const auto find = [&](std::string_view start) {
    const auto found = std::ranges::find_if(parameters_, [&](auto& word) { return word.starts_with(start); });
    return found == parameters_.end() ? std::string_view() : std::string_view(*found);
  };
  if (find("W").empty() || find("H").empty()) throw FileError("its Y4M header lacks the width or the height");
  const Size size =
      Decoding{{}, {.max_pixels = max_pixels}}.checked_size(side_of(find("W")), side_of(find("H")));

  format_ = format_of_colours(find("C").empty() ? "420" : find("C").substr(1));
  format_.shape.width = size.width;
  format_.shape.height = size.height;
  if (const auto range = find("XCOLORRANGE="); !range.empty())
    format_.limited_range = !range.ends_with("FULL");
  format_.interlaced = find("I") == "It" || find("I") == "Ib";
  mixed_fields_ = find("I") == "Im";
}

VideoFormat Y4mHeader::format(std::string_view frame_parameters) const {
  VideoFormat format = format_;
  for (const std::string_view word : registry::words(mixed_fields_ ? frame_parameters : "")) {
    if (word.size() == 4 && word[0] == 'I') format.interlaced = word[2] == 'i';
  }
  return format;
}

std::string Y4mHeader::line_for(const VideoFormat& result) const {
  const bool same_depth = result.bits == format_.bits;
  std::string line(kY4mSignature);
  for (const std::string& word : parameters_) {
    if (word[0] == 'W' || word[0] == 'H') {
      line += fmt::format(" {}{}", word[0], word[0] == 'W' ? result.shape.width : result.shape.height);
    } else if (same_depth || (word[0] != 'C' && !word.starts_with("XYSCSS="))) {
      line += " " + word;
    }
  }
  if (same_depth) return line + "\n";
  const PixelFormat* named = find_pixel_format(result);
  if (named == nullptr) {
    throw InvalidArgument(fmt::format("Y4M has no {}-bit form of this subsampling. End the steps in {}",
                                      result.bits, to_string(format_.shape.type)));
  }
  return fmt::format("{} C{}\n", line, named->y4m_name);
}

}  // namespace halotile::io
