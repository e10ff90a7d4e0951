// Netpbm's P1 to P6. Not through stb_image, which ignores the maximum value, reads no text forms and,
// depending on its version, swaps the bytes of 16-bit samples.
#include <fmt/core.h>

#include <charconv>
#include <limits>

#include "bytes.hpp"
#include "codecs.hpp"

namespace halotile::io {
namespace {

constexpr std::string_view kBlanks = " \t\r\n\v\f";

void skip_comment(std::string_view& text) {
  if (text.starts_with('#')) text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
}

void skip_blanks(std::string_view& text) {
  for (skip_comment(text); !text.empty() && kBlanks.find(text[0]) != std::string_view::npos;
       skip_comment(text)) {
    text.remove_prefix(1);
  }
}

std::uint32_t take_number(std::string_view& text, std::size_t most_digits = std::string_view::npos) {
  skip_blanks(text);
  if (text.empty()) throw_truncated();
  const std::string_view digits = text.substr(0, most_digits);
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc()) throw FileError("the PNM is corrupt: a number is missing or too large");
  text.remove_prefix(end - digits.begin());
  return number;
}

struct Header {
  bool text = false;
  bool bitmap = false;  ///< 1 is black.
  std::uint32_t maximum = 1;
  Shape shape;

  std::size_t stored_row_bytes() const { return bitmap ? (shape.width + 7) / 8 : shape.row_bytes(); }
};

Header take_header(std::string_view& rest, const Decoding& file) {
  const int kind = take(rest, 2)[1] - '1';
  Header header{.text = kind < 3, .bitmap = kind % 3 == 0, .shape = {}};
  const std::uint32_t width = take_number(rest);
  const Size size = file.checked_size(width, take_number(rest));
  if (!header.bitmap) header.maximum = take_number(rest);
  if (header.maximum < 1 || header.maximum > 65535) {
    throw FileError(fmt::format("its maximum value is {}, but must be from 1 to 65535", header.maximum));
  }
  header.shape = {size.width, size.height, kind % 3 == 2 ? 3 : 1,
                  header.maximum > 255 ? Type::u16 : Type::u8};
  if (header.text) return header;

  // One blank ends the header. A CR LF counts as one where the file's length shows it to be.
  skip_comment(rest);
  const bool crlf = rest.starts_with("\r\n") && rest.size() == 2 + header.stored_row_bytes() * size.height;
  take(rest, crlf ? 2 : 1);
  return header;
}

/// Stretches the samples to the type's full range.
template <class Sample>
void take_row(std::string_view& rest, const Header& header, Sample* row) {
  constexpr std::uint32_t kWhite = std::numeric_limits<Sample>::max();
  const std::string_view stored = header.text ? "" : take(rest, header.stored_row_bytes());
  if (!header.text && header.maximum == kWhite) return copy_big_endian(stored, row, header.shape.type);

  const int samples = header.shape.width * header.shape.channels;
  for (int i = 0; i < samples; ++i) {
    std::uint32_t value = 0;
    if (header.text) {
      value = header.bitmap ? take_number(rest, 1) : take_number(rest);
    } else {
      value = header.bitmap ? byte_at(stored, i / 8) >> (7 - i % 8) & 1
                            : big_endian(stored, i * sizeof(Sample), sizeof(Sample));
    }
    if (value > header.maximum) {
      throw FileError(fmt::format("the PNM is corrupt: a sample is {}, above its maximum value of {}", value,
                                  header.maximum));
    }
    if (header.bitmap) value = 1 - value;
    row[i] = static_cast<Sample>((value * kWhite + header.maximum / 2) / header.maximum);
  }
}

Frame take_image(std::string_view& rest, const Decoding& file) {
  const Header header = take_header(rest, file);
  Frame frame(header.shape, file.options.memory);
  for (int y = 0; y < header.shape.height; ++y) {
    if (header.shape.type == Type::u8) {
      take_row(rest, header, frame.view().row<std::uint8_t>(y));
    } else {
      take_row(rest, header, frame.view().row<std::uint16_t>(y));
    }
  }
  skip_blanks(rest);
  return frame;
}

}  // namespace

bool looks_like_pnm(std::string_view bytes) {
  return bytes.size() > 2 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6';
}

void decode_pnm(Decoding& file) {
  std::string_view rest = file.bytes;
  file.frame = take_image(rest, file);
  for (; looks_like_pnm(rest); ++file.info.images) take_image(rest, file);
  if (!rest.empty()) {
    throw FileError(fmt::format("the PNM is corrupt: it has {} bytes more than its size needs", rest.size()));
  }
}

void encode_pnm(const ConstView& image, const WriteOptions& /*options*/, OutputFile& file) {
  const Shape& shape = image.shape;
  file.write(fmt::format("P{}\n{} {}\n{}\n", shape.channels == 1 ? 5 : 6, shape.width, shape.height,
                         shape.type == Type::u8 ? 255 : 65535));
  std::string row(shape.row_bytes(), '\0');
  for (int y = 0; y < shape.height; ++y) {
    copy_big_endian(row_of(image, y), row.data(), shape.type);
    file.write(row);
  }
}

}  // namespace halotile::io
