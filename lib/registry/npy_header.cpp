#include "npy_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "halotile/error.hpp"
#include "halotile/limits.hpp"

namespace halotile::registry {
namespace {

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
  const auto code = std::ranges::find(kNpyTypeCodes, skip_any(dtype, "<>|="));
  if (code != kNpyTypeCodes.end()) return static_cast<Type>(code - kNpyTypeCodes.begin());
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

NpyHeader::NpyHeader(std::string_view dictionary) {
  const std::string_view dtype = read_dtype(dictionary);
  const std::vector<std::int64_t> sides = read_sides(dictionary);
  height = sides[0];
  width = sides[1];
  channels = static_cast<int>(sides[2]);
  type = type_of(dtype);
  big_endian = dtype.starts_with('>');
  fortran_order = read_fortran_order(dictionary);
}

ConstView NpyHeader::view_of(const void* samples) const {
  ConstView view(samples, {static_cast<int>(width), static_cast<int>(height), channels, type});
  if (fortran_order) {
    view.row_stride = size_of(type);
    view.pixel_stride = view.row_stride * height;
    view.channel_stride = view.pixel_stride * width;
  }
  return view;
}

}  // namespace halotile::registry
