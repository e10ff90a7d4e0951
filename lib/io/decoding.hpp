#pragma once

#include <cstdint>
#include <string_view>

#include "halotile/io.hpp"

namespace halotile::io {

/// What a decoder works on. Its errors give the cause; the caller adds the file's name.
struct Decoding {
  std::string_view bytes;
  ReadOptions options;  ///< With memory that the CPU can write.
  Frame frame = {};     ///< As stored, not yet upright.
  FileInfo info = {};

  /// Throws unless a header's size has pixels and is within the limits.
  Size checked_size(std::int64_t width, std::int64_t height) const;
  /// Makes `frame`, after checked_size.
  View allocate(std::int64_t width, std::int64_t height, int channels, Type type);
};

}  // namespace halotile::io
