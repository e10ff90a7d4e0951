#include <fmt/core.h>

#include "bytes.hpp"
#include "stb.hpp"

namespace halotile::io {
namespace {

constexpr std::size_t kFileHeaderBytes = 14;
constexpr std::size_t kOs2HeaderBytes = 12;
constexpr std::size_t kInfoHeaderBytes = 40;
constexpr std::size_t kV4HeaderBytes = 108;
constexpr std::size_t kBitsAt = 14;
constexpr std::size_t kCompressionAt = 16;
constexpr std::uint32_t kBitFields = 3;

/// Takes a header of any version, with the colour masks that may follow it, and returns it as version 4.
std::string take_header(std::string_view& rest) {
  const std::size_t size = little_endian(rest, 0, 4);
  std::string header(take(rest, size));
  if (size == kOs2HeaderBytes) {
    header.insert(8, 2, '\0').insert(6, 2, '\0');  // Its width and height have 16 bits.
  } else if (size < kInfoHeaderBytes) {
    throw FileError(fmt::format("the BMP is corrupt: no version has a header of {} bytes", size));
  } else if (size == kInfoHeaderBytes && little_endian(header, kCompressionAt, 4) == kBitFields) {
    header += take(rest, 12);
  }
  header.resize(kV4HeaderBytes);
  return header.replace(0, 4, as_little_endian(kV4HeaderBytes));
}

/// stb misreads some versions of the header, loses the end of an OS/2 palette, stumbles on a gap before
/// the pixels, and takes colours past a short palette from its stack. So it is given one plain form.
std::string in_plain_form(std::string_view bytes) {
  const std::size_t pixels_at = little_endian(bytes, 10, 4);
  std::string_view rest = slice(bytes, 0, pixels_at);
  take(rest, kFileHeaderBytes);
  const std::size_t entry_bytes = little_endian(rest, 0, 4) == kOs2HeaderBytes ? 3 : 4;
  const std::string header = take_header(rest);
  const std::uint32_t compression = little_endian(header, kCompressionAt, 4);
  if (compression != 0 && compression != kBitFields) {
    throw FileError("run-length and other compressed BMP is not supported. Save it uncompressed, or as PNG");
  }

  std::string palette;
  if (little_endian(header, kBitsAt, 2) <= 8) {
    constexpr std::size_t kPaletteBytes = std::size_t{256} * 4;
    while (rest.size() >= entry_bytes && palette.size() < kPaletteBytes) {
      palette.append(take(rest, entry_bytes), 0, 3).push_back('\0');
    }
    if (palette.empty()) throw FileError("the BMP is corrupt: it has no palette");
    palette.resize(kPaletteBytes);
  }
  return std::string(bytes.substr(0, 10))
      .append(as_little_endian(kFileHeaderBytes + header.size() + palette.size()))
      .append(header)
      .append(palette)
      .append(bytes.substr(pixels_at));
}

}  // namespace

void decode_bmp(Decoding& file) { file.frame = stb_decode(in_plain_form(file.bytes), file); }

void encode_bmp(const ConstView& image, const WriteOptions& /*options*/, OutputFile& file) {
  stb_encode(FileFormat::bmp, image, file);
}

}  // namespace halotile::io
