#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "halotile/io.hpp"

namespace halotile::io {

/// What a decoder works on, for one image. Its errors give the cause; the caller adds the file's name.
/// A decoder either makes `frame`, or defers the pixels.
struct Decoding {
  using Rows = std::function<void(const View&)>;
  enum class Portions : std::uint8_t { bands, whole };

  std::string_view bytes;
  ReadOptions options;  ///< With memory that the CPU can write.
  Frame frame = {};     ///< As stored, not yet upright.
  FileInfo info = {};   ///< `images` counts those in `bytes`, without `following`.

  Shape stored = {};
  Rows deferred = {};  ///< Fills interleaved rows with the next that are stored.
  Portions portions = Portions::whole;

  /// Decodes the next of `info.images` into a new Decoding. Only the first image's is used.
  std::function<void(Decoding&)> next_page = {};
  /// A further file of the format, as when frames were saved one after another.
  std::string_view following = {};

  /// Throws unless a header's size has pixels and is within the limits.
  Size checked_size(std::int64_t width, std::int64_t height) const;
  /// Makes `frame`, after checked_size.
  View allocate(std::int64_t width, std::int64_t height, int channels, Type type);
  /// Leaves the pixels, of a size that has been checked, until they are asked for.
  void defer(const Shape& shape, Portions taken, Rows rows);
};

}  // namespace halotile::io
