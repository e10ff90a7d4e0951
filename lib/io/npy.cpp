// NumPy's array file: a Python dictionary as text, then the samples.
#include <fmt/core.h>

#include <array>
#include <charconv>
#include <vector>

#include "bytes.hpp"
#include "codecs.hpp"

namespace halotile::io {
namespace {

constexpr std::array<std::string_view, 4> kTypeCodes = {"u1", "u2", "i2", "f4"};  // In the order of Type.

[[noreturn]] void throw_bad_header(std::string_view key) {
  throw FileError(fmt::format("the NPY header is corrupt: it has no valid '{}'", key));
}

std::string_view skip_any(std::string_view text, std::string_view letters) {
  return text.substr(std::min(text.find_first_not_of(letters), text.size()));
}

/// The dictionary's text from the key's value on.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) throw_bad_header(key);
  return skip_any(header.substr(colon + 1), " ");
}

/// As in "<f4".
std::string_view read_dtype(std::string_view header) {
  const std::string_view value = value_of(header, "descr");
  if (value.starts_with('[')) return "structured";
  const std::size_t end = value.find_first_of("'\"", 1);
  if (end == std::string_view::npos || end < 3) throw_bad_header("descr");
  const std::string_view dtype = value.substr(1, end - 1);
  if (!std::ranges::all_of(dtype, [](char c) { return c > ' ' && c <= '~'; })) throw_bad_header("descr");
  return dtype;
}

Type type_of(std::string_view dtype) {
  const auto code = std::ranges::find(kTypeCodes, skip_any(dtype, "<>|="));
  if (code != kTypeCodes.end()) return static_cast<Type>(code - kTypeCodes.begin());
  const std::string_view name = dtype.ends_with("f8")   ? " (float64)"
                                : dtype.ends_with("i8") ? " (int64)"
                                                        : "";
  throw FileError(
      fmt::format("its dtype is {}{}, but must be uint8, uint16, int16 or float32. Save it with "
                  ".astype(numpy.float32)",
                  dtype, name));
}

/// Height, width and channels.
std::vector<std::int64_t> read_sides(std::string_view header) {
  std::vector<std::int64_t> sides;
  std::string_view text = skip_any(value_of(header, "shape"), "( ");
  while (!text.starts_with(')')) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), sides.emplace_back());
    if (error != std::errc()) throw_bad_header("shape");
    text = skip_any({end, text.end()}, "L, ");
  }
  if (sides.size() == 2) sides.push_back(1);
  if (sides.size() != 3) {
    throw FileError(fmt::format("the array is {}-dimensional, but an image is HxW or HxWxC", sides.size()));
  }
  if (sides[2] < 1 || sides[2] > limits::kChannels) {
    throw FileError(
        fmt::format("the array is {}x{}x{}, but an image is HxWxC with 1 to {} channels. If the channels "
                    "come first, save it with .transpose(1, 2, 0)",
                    sides[0], sides[1], sides[2], limits::kChannels));
  }
  return sides;
}

bool read_fortran_order(std::string_view header) {
  const std::string_view value = value_of(header, "fortran_order");
  if (!value.starts_with("True") && !value.starts_with("False")) throw_bad_header("fortran_order");
  return value.starts_with("True");
}

}  // namespace

void decode_npy(Decoding& file) {
  std::string_view rest = file.bytes.substr(kNpySignature.size());
  const std::size_t length_bytes = byte_at(take(rest, 2), 0) == 1 ? 2 : 4;
  const std::size_t length = little_endian(take(rest, length_bytes), 0, length_bytes);
  const std::string_view header = take(rest, length);

  const std::string_view dtype = read_dtype(header);
  const std::vector<std::int64_t> sides = read_sides(header);
  const Size size = file.checked_size(sides[1], sides[0]);
  const Shape shape{size.width, size.height, static_cast<int>(sides[2]), type_of(dtype)};
  ConstView stored(take(rest, shape.row_bytes() * shape.height).data(), shape);
  if (read_fortran_order(header)) {
    stored.row_stride = size_of(shape.type);
    stored.pixel_stride = stored.row_stride * shape.height;
    stored.channel_stride = stored.pixel_stride * shape.width;
  }
  file.info.images += count_following(rest, kNpySignature);
  if (file.info.images == 1 && !rest.empty()) {
    throw FileError(
        fmt::format("the NPY is corrupt: it has {} bytes more than its shape needs", rest.size()));
  }

  file.frame = Frame::copy_of(stored, file.options.memory);
  const View image = file.frame.view();
  for (int y = 0; dtype.starts_with('>') && y < shape.height; ++y) {
    copy_big_endian(row_of(image, y), image.address(0, y), shape.type);
  }
}

void encode_npy(const ConstView& image, const WriteOptions& /*options*/, OutputFile& file) {
  constexpr std::size_t kHeaderBytes = 118;  // Puts the samples at byte 128.
  const Shape& shape = image.shape;
  const std::string dictionary =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}, {}{}), }}",
                  shape.type == Type::u8 ? '|' : '<', kTypeCodes.at(static_cast<std::size_t>(shape.type)),
                  shape.height, shape.width, shape.channels == 1 ? "" : fmt::format(", {}", shape.channels));
  file.write(kNpySignature);
  file.write(as_little_endian(1, 2) + as_little_endian(kHeaderBytes, 2));
  file.write(fmt::format("{:<{}}\n", dictionary, kHeaderBytes - 1));
  for (int y = 0; y < shape.height; ++y) file.write(row_of(image, y));
}

}  // namespace halotile::io
