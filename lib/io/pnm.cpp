// Netpbm's P1 to P6, PAM and PFM. Not through stb_image, which ignores the maximum value, reads no text
// forms and, depending on its version, swaps the bytes of 16-bit samples.
#include "pnm.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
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
  for (skip_comment(text); !text.empty() && kBlanks.contains(text[0]); skip_comment(text)) {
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

std::string_view take_word(std::string_view& text) {
  skip_blanks(text);
  return take(text, text.find_first_of(kBlanks));
}

/// One blank ends a header. A CR LF counts as one where the file's length shows it to be.
void end_header(std::string_view& rest, std::size_t pixel_bytes) {
  skip_comment(rest);
  take(rest, rest.starts_with("\r\n") && rest.size() == 2 + pixel_bytes ? 2 : 1);
}

void set_following(std::string_view rest, bool (*is_image)(std::string_view), Decoding& file) {
  skip_blanks(rest);
  if (!rest.empty() && !is_image(rest)) {
    throw FileError(fmt::format("the PNM is corrupt: it has {} bytes more than its size needs", rest.size()));
  }
  file.following = rest;
}

struct Fields {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::uint32_t channels = 0;
  std::uint32_t maximum = 0;
};

Fields take_pam_fields(std::string_view& rest) {
  Fields fields;
  for (std::string_view name = take_word(rest); name != "ENDHDR"; name = take_word(rest)) {
    if (name == "WIDTH") {
      fields.width = take_number(rest);
    } else if (name == "HEIGHT") {
      fields.height = take_number(rest);
    } else if (name == "DEPTH") {
      fields.channels = take_number(rest);
    } else if (name == "MAXVAL") {
      fields.maximum = take_number(rest);
    } else if (name != "TUPLTYPE") {
      throw FileError("the PAM is corrupt: its header has a line of no known kind");
    } else if (take(rest, rest.find('\n')).contains("CMYK")) {
      throw FileError("CMYK PAM is not supported. Convert it to RGB first");
    }
  }
  if (fields.channels < 1 || fields.channels > 4) {
    throw FileError(fmt::format("its depth is {} channels, but must be from 1 to 4", fields.channels));
  }
  return fields;
}

/// Stretches the samples to the type's full range.
template <class Sample>
void take_row(std::string_view& rest, const PnmHeader& header, Sample* row) {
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

Frame take_floats(std::string_view& rest, const Decoding& file) {
  const int channels = take(rest, 2) == "PF" ? 3 : 1;
  const std::uint32_t width = take_number(rest);
  const Size size = file.checked_size(width, take_number(rest));
  const std::string_view word = take_word(rest);
  double scale = 0;  // Its sign gives the byte order.
  if (std::from_chars(word.begin() + (word.starts_with('+') ? 1 : 0), word.end(), scale).ptr != word.end() ||
      !std::isnormal(scale)) {
    throw FileError("the PFM is corrupt: its scale must be a number other than 0");
  }
  const Shape shape{size.width, size.height, channels, Type::f32};
  end_header(rest, shape.row_bytes() * shape.height);
  Frame frame(shape, file.options.memory);
  for (int y = shape.height - 1; y >= 0; --y) {
    const std::string_view stored = take(rest, shape.row_bytes());
    if (scale > 0) {
      copy_big_endian(stored, frame.view().address(0, y), Type::f32);
    } else {
      std::ranges::copy(stored, reinterpret_cast<char*>(frame.view().address(0, y)));
    }
  }
  return frame;
}

int maximum_of(Type type) { return type == Type::u8 ? 255 : 65535; }

std::string pnm_header(const Shape& shape) {
  return fmt::format("P{}\n{} {}\n{}\n", shape.channels == 1 ? 5 : 6, shape.width, shape.height,
                     maximum_of(shape.type));
}

std::string pam_header(const Shape& shape) {
  constexpr std::array kKinds = {"GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA"};
  return fmt::format("P7\nWIDTH {}\nHEIGHT {}\nDEPTH {}\nMAXVAL {}\nTUPLTYPE {}\nENDHDR\n", shape.width,
                     shape.height, shape.channels, maximum_of(shape.type), kKinds.at(shape.channels - 1));
}

}  // namespace

PnmHeader take_pnm_header(std::string_view& rest, const Decoding& file) {
  const int kind = take(rest, 2)[1] - '1';
  const bool pam = kind == 6;
  PnmHeader header{.text = kind < 3, .bitmap = !pam && kind % 3 == 0, .shape = {}};
  const Fields fields = pam ? take_pam_fields(rest)
                            : Fields{take_number(rest), take_number(rest), kind % 3 == 2 ? 3U : 1U,
                                     header.bitmap ? 1 : take_number(rest)};
  const Size size = file.checked_size(fields.width, fields.height);
  header.maximum = fields.maximum;
  if (header.maximum < 1 || header.maximum > 65535) {
    throw FileError(fmt::format("its maximum value is {}, but must be from 1 to 65535", header.maximum));
  }
  header.shape = {size.width, size.height, static_cast<int>(fields.channels),
                  header.maximum > 255 ? Type::u16 : Type::u8};
  if (!header.text) end_header(rest, header.stored_row_bytes() * size.height);
  return header;
}

void take_pnm_rows(std::string_view& rest, const PnmHeader& header, const View& image) {
  for (int y = 0; y < image.shape.height; ++y) {
    if (header.shape.type == Type::u8) {
      take_row(rest, header, image.row<std::uint8_t>(y));
    } else {
      take_row(rest, header, image.row<std::uint16_t>(y));
    }
  }
}

bool looks_like_pnm(std::string_view bytes) {
  return bytes.size() > 2 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6';
}

bool looks_like_pfm(std::string_view bytes) { return bytes.starts_with("PF") || bytes.starts_with("Pf"); }

void decode_pnm(Decoding& file) {
  std::string_view rest = file.bytes;
  const PnmHeader header = take_pnm_header(rest, file);
  if (header.text) {  // Only reading it shows where it ends.
    file.frame = Frame(header.shape, file.options.memory);
    take_pnm_rows(rest, header, file.frame);
  } else {
    std::string_view pixels = take(rest, header.stored_row_bytes() * header.shape.height);
    file.defer(header.shape, Decoding::Portions::bands,
               [header, pixels](const View& rows) mutable { take_pnm_rows(pixels, header, rows); });
  }
  set_following(
      rest, [](std::string_view bytes) { return looks_like_pnm(bytes) || bytes.starts_with("P7"); }, file);
}

void decode_pfm(Decoding& file) {
  std::string_view rest = file.bytes;
  file.frame = take_floats(rest, file);
  set_following(rest, looks_like_pfm, file);
}

std::unique_ptr<Encoder> pnm_encoder(OutputFile& file, int /*images*/) {
  return plain_encoder(pnm_header, std::endian::big, file);
}

std::unique_ptr<Encoder> pam_encoder(OutputFile& file, int /*images*/) {
  return plain_encoder(pam_header, std::endian::big, file);
}

void encode_pfm(const ConstView& image, const WriteOptions& /*options*/, OutputFile& file) {
  const Shape& shape = image.shape;
  file.write(fmt::format("P{}\n{} {}\n-1.0\n", shape.channels == 1 ? 'f' : 'F', shape.width, shape.height));
  for (int y = shape.height - 1; y >= 0; --y) file.write(row_of(image, y));
}

}  // namespace halotile::io
