// Numbers in a file's bytes.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "halotile/error.hpp"
#include "halotile/view.hpp"

namespace halotile::io {

static_assert(std::endian::native == std::endian::little);

/// More bytes might have made it whole.
class Truncated : public FileError {
 public:
  using FileError::FileError;
};

[[noreturn]] inline void throw_truncated() { throw Truncated("the file is truncated"); }

/// Exactly `count` bytes from `offset`.
inline std::string_view slice(std::string_view bytes, std::size_t offset, std::size_t count) {
  if (offset > bytes.size() || count > bytes.size() - offset) throw_truncated();
  return bytes.substr(offset, count);
}

/// Removes `count` bytes from the front and returns them.
inline std::string_view take(std::string_view& bytes, std::size_t count) {
  const std::string_view front = slice(bytes, 0, count);
  bytes.remove_prefix(count);
  return front;
}

inline std::uint32_t big_endian(std::string_view bytes, std::size_t offset, std::size_t width) {
  std::uint32_t value = 0;
  for (const char byte : slice(bytes, offset, width)) value = value << 8 | static_cast<std::uint8_t>(byte);
  return value;
}

inline std::uint32_t little_endian(std::string_view bytes, std::size_t offset, std::size_t width) {
  std::uint32_t value = 0;
  std::ranges::copy(slice(bytes, offset, width), reinterpret_cast<char*>(&value));
  return value;
}

inline std::uint32_t byte_at(std::string_view bytes, std::size_t offset) {
  return little_endian(bytes, offset, 1);
}

inline std::string as_little_endian(std::uint32_t value, std::size_t width = 4) {
  return {reinterpret_cast<const char*>(&value), width};
}

inline std::string as_big_endian(std::uint32_t value, std::size_t width = 4) {
  return as_little_endian(std::byteswap(value)).substr(4 - width);
}

inline const unsigned char* unsigned_data(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

inline std::string_view bytes_at(const void* data, std::size_t size) {
  return {static_cast<const char*>(data), size};
}

/// Row `y` of an interleaved view.
inline std::string_view row_of(const ConstView& image, int y) {
  return bytes_at(image.address(0, y), image.shape.row_bytes());
}

/// Copies a row between this machine's byte order and big-endian. `to` may be `from`'s own memory.
inline void copy_big_endian(std::string_view from, void* to, Type type) {
  char* out = static_cast<char*>(to);
  if (out != from.data()) std::ranges::copy(from, out);
  const std::size_t width = size_of(type);
  if (width == 1) return;
  if (width == 2) {  // Apart, so that it is vectorised.
    for (std::size_t i = 0; i < from.size(); i += 2) std::swap(out[i], out[i + 1]);
    return;
  }
  for (std::size_t i = 0; i < from.size(); i += width) std::reverse(out + i, out + i + width);
}

}  // namespace halotile::io
