#include "bytes.hpp"
#include "stb.hpp"

namespace halotile::io {
namespace {

constexpr std::size_t kHeaderBytes = 18;
constexpr std::size_t kHasPaletteAt = 1;
constexpr std::size_t kKindAt = 2;
constexpr std::size_t kFirstIndexAt = 3;
constexpr std::size_t kBitsAt = 16;
constexpr std::size_t kDescriptorAt = 17;
constexpr std::uint32_t kRunLength = 8;
constexpr std::uint32_t kAlphaBits = 0x0f;
constexpr std::uint32_t kRightToLeft = 0x10;

bool alpha_is_all_zero(const ConstView& image) {
  for (int y = 0; y < image.shape.height; ++y) {
    for (int x = 0; x < image.shape.width; ++x) {
      if (*image.address(x, y, 3) != std::byte{0}) return false;
    }
  }
  return true;
}

}  // namespace

bool looks_like_tga(std::string_view bytes) {
  if (bytes.size() < kHeaderBytes) return false;
  const std::uint32_t kind = byte_at(bytes, kKindAt) & ~kRunLength;  // Palette, colour or grey.
  const std::uint32_t bits = byte_at(bytes, kBitsAt);
  return kind >= 1 && kind <= 3 && byte_at(bytes, kHasPaletteAt) == (kind == 1 ? 1 : 0) &&
         (bits == 8 || bits == 15 || bits == 16 || bits == 24 || bits == 32);
}

void decode_tga(Decoding& file) {
  if (byte_at(file.bytes, kHasPaletteAt) == 1 && little_endian(file.bytes, kFirstIndexAt, 2) != 0) {
    throw FileError("TGA whose palette does not start at index 0 is not supported. Save it as PNG");
  }
  file.frame = stb_decode(file.bytes, file);

  const std::uint32_t descriptor = byte_at(file.bytes, kDescriptorAt);
  if ((descriptor & kRightToLeft) != 0) file.info.orientation = 2;
  // The fourth byte is only padding where it is neither declared nor used.
  if (file.frame.shape().channels == 4 && (descriptor & kAlphaBits) == 0 && alpha_is_all_zero(file.frame)) {
    drop_alpha(file.frame);
  }
}

void encode_tga(const ConstView& image, const WriteOptions& /*options*/, OutputFile& file) {
  stb_encode(FileFormat::tga, image, file);
}

}  // namespace halotile::io
