#include <string>

#include "bytes.hpp"
#include "stb.hpp"

namespace halotile::io {
namespace {

constexpr std::size_t kScreenBytes = 13;
constexpr std::size_t kBackgroundAt = 11;
constexpr std::uint32_t kTransparent = 1;

/// What stb does not tell.
struct Layout {
  int frames = 0;
  Rect first_frame;
  std::size_t transparency_at = 0;  ///< Of the first frame's flag, if it is set.
};

void skip_palette(std::string_view& rest, std::uint32_t flags) {
  if ((flags & 0x80) != 0) take(rest, std::size_t{6} << (flags & 7));
}

void skip_data(std::string_view& rest) {
  while (const std::uint32_t size = byte_at(take(rest, 1), 0)) take(rest, size);
}

Layout read_layout(std::string_view bytes) {
  Layout layout;
  std::string_view rest = bytes;
  skip_palette(rest, byte_at(take(rest, kScreenBytes), 10));
  for (char block = take(rest, 1)[0]; block != ';'; block = take(rest, 1)[0]) {
    if (block == '!') {
      const bool controls_first_frame = take(rest, 1) == "\xf9" && layout.frames == 0;
      if (controls_first_frame && (byte_at(rest, 1) & kTransparent) != 0) {
        layout.transparency_at = bytes.size() - rest.size() + 1;
      }
    } else if (block == ',') {
      const std::string_view frame = take(rest, 9);
      const auto field = [&](std::size_t at) { return static_cast<int>(little_endian(frame, at, 2)); };
      if (layout.frames++ == 0) layout.first_frame = {field(0), field(2), field(4), field(6)};
      skip_palette(rest, byte_at(frame, 8));
      take(rest, 1);
    } else {
      throw FileError("the GIF is corrupt: it has a block of no known kind");
    }
    skip_data(rest);
  }
  return layout;
}

View alpha_of(View image) {
  image.data = image.address(0, 0, 3);
  image.shape.channels = 1;
  return image;
}

}  // namespace

// Decoded first as if it were opaque: that keeps the colour of transparent pixels, and shows pixels that
// the data never reached, which stb passes over.
void decode_gif(Decoding& file) {
  const Layout layout = read_layout(file.bytes);
  if (layout.frames == 0) throw FileError("the GIF holds no image");
  file.info.images = layout.frames;

  std::string bytes(file.bytes);
  bytes[kBackgroundAt] = 0;  // Or stb paints around the frame, with red and blue swapped.
  if (layout.transparency_at != 0) bytes[layout.transparency_at] ^= kTransparent;
  file.frame = stb_decode(bytes, file);
  const Rect& area = layout.first_frame;
  if (area.width == 0 || area.height == 0 || !has_opaque_alpha(file.frame.view().crop(area))) {
    throw FileError("the GIF is corrupt: its data ends before its last pixel");
  }

  if (layout.transparency_at != 0) {
    bytes[layout.transparency_at] ^= kTransparent;
    Frame masked = stb_decode(bytes, file);
    copy(alpha_of(masked), alpha_of(file.frame.view()));
  }
  if (has_opaque_alpha(file.frame)) drop_alpha(file.frame);
}

}  // namespace halotile::io
