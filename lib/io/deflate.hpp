// Deflate through ISA-L, which is many times faster than zlib on photographs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace halotile::io {

inline constexpr std::string_view kZlibHeader = "\x78\x01";

std::uint32_t crc_of(std::string_view bytes, std::uint32_t before = 0);
std::uint32_t adler_of(std::string_view bytes, std::uint32_t before = 1);

/// The bytes that a zlib stream holds; empty if it is damaged, or holds more than `most`.
std::optional<std::uint64_t> inflated_size(std::string_view stream, std::uint64_t most);

/// Keeps its working memory from call to call.
class Deflater {
 public:
  /// Appends a part of a raw stream. It refers to no other part and ends on a byte, so parts can be made
  /// side by side and joined.
  void append_part(std::string_view bytes, bool last, std::string& out);
  /// Appends a whole zlib stream.
  void append_stream(std::string_view bytes, std::string& out);

 private:
  std::vector<std::uint8_t> tables_;
};

}  // namespace halotile::io
