// The merged picture of a Photoshop file.
#include "bytes.hpp"
#include "stb.hpp"

namespace halotile::io {
namespace {

constexpr std::uint32_t kRgbMode = 3;

bool is_compressed(std::string_view bytes) {
  std::size_t at = 26;
  for (int section = 0; section < 3; ++section) at += std::size_t{4} + big_endian(bytes, at, 4);
  return big_endian(bytes, at, 2) != 0;
}

}  // namespace

void decode_psd(Decoding& file) {
  const std::uint32_t channels = big_endian(file.bytes, 12, 2);
  const std::uint32_t bits = big_endian(file.bytes, 22, 2);
  if (big_endian(file.bytes, 24, 2) != kRgbMode || channels < 3 || (bits != 8 && bits != 16)) {
    throw FileError("PSD is supported only as RGB of 8 or 16 bits. Export it as PNG");
  }
  // stb would decode this as if it had 8 bits.
  if (bits == 16 && is_compressed(file.bytes)) {
    throw FileError("compressed 16-bit PSD is not supported. Export it as PNG");
  }
  file.frame = stb_decode(file.bytes, file, bits == 16 ? Type::u16 : Type::u8, channels > 3 ? 4 : 3);
}

}  // namespace halotile::io
