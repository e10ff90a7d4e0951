// EXIF data, which is laid out as a TIFF file's tags are. Not through libexif, which reads no TIFF file
// past its first 64 KiB and no BigTIFF, and cannot place its directories in one.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "halotile/io.hpp"

namespace halotile::io {

/// How EXIF data begins in a JPEG; the other formats leave it out.
inline constexpr std::string_view kExifHeader{"Exif\0\0", 6};

/// The tags that describe a photograph. It never has a thumbnail, a maker note or any other large blob,
/// where an unfiltered picture could hide.
struct Exif {
  enum Kind : std::uint8_t { byte = 1, text = 2, word = 3, long_word = 4, fraction = 5, blob = 7 };
  static constexpr std::uint16_t kPhotoPointer = 0x8769;
  static constexpr std::uint16_t kGpsPointer = 0x8825;

  struct Field {
    std::uint16_t kind = 0;
    std::string value;  ///< Little-endian.
  };
  using Directory = std::map<std::uint16_t, Field>;

  Directory main;
  Directory photo;
  Directory interoperability;
  Directory gps;

  /// What can be made out of `data`, from its first directory or the one at `offset`. Damage is no error.
  static Exif parse(std::string_view data, std::uint64_t offset = 0);
  /// The metadata's, with tags that are true of an upright image of `shape`.
  static Exif for_image(const Metadata& metadata, const Shape& shape);

  /// Gives `info` the orientation and the resolution if the tags say, and the other tags.
  void describe(FileInfo& info) &&;

  /// From the TIFF header on, without the largest fields if need be. Empty if there are no tags.
  std::string bytes(std::size_t most = std::string::npos) &&;

  /// Appends all but the main directory to `part`, which begins at `start` in a little-endian TIFF file.
  /// Returns where they are, by the tag that points to each.
  std::map<std::uint16_t, std::uint64_t> append_subdirectories(std::string& part, std::uint64_t start,
                                                               bool big_tiff) const;
};

}  // namespace halotile::io
