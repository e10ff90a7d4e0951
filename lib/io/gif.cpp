// stb decodes each frame as a GIF of its own; they are drawn over one another here.
#include <cstring>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "bytes.hpp"
#include "stb.hpp"

namespace halotile::io {
namespace {

constexpr std::size_t kScreenBytes = 13;
constexpr std::size_t kPaletteFlagsAt = 10;

/// What becomes of a frame's area before the next is drawn.
enum Disposal : std::uint8_t { kKept = 1, kCleared = 2, kRestored = 3 };

struct Patch {
  Rect area;
  std::string_view control;  ///< The whole extension block that gives its transparency and disposal, if any.
  std::string_view pixels;   ///< From the flags that follow its area, through its last data block.

  bool has_transparency() const { return !control.empty() && (byte_at(control, 3) & 1) != 0; }
  std::uint32_t disposal() const { return control.empty() ? +kKept : byte_at(control, 3) >> 2 & 7; }
};

std::string_view take_palette(std::string_view& rest, std::uint32_t flags) {
  return take(rest, (flags & 0x80) != 0 ? std::size_t{6} << (flags & 7) : 0);
}

void skip_data(std::string_view& rest) {
  while (const std::uint32_t size = byte_at(take(rest, 1), 0)) take(rest, size);
}

std::vector<Patch> take_patches(std::string_view rest) {
  std::vector<Patch> patches;
  std::string_view control;
  while (byte_at(rest, 0) != ';') {
    const std::string_view block = rest;
    const auto taken = [&] { return block.substr(0, block.size() - rest.size()); };
    if (block[0] == '!') {
      const bool controls = take(rest, 2) == "!\xf9";
      skip_data(rest);
      if (controls) control = taken();
    } else if (block[0] == ',') {
      take_palette(rest, byte_at(take(rest, 10), 9));
      take(rest, 1);
      skip_data(rest);
      const auto field = [&](std::size_t at) { return static_cast<int>(little_endian(block, at, 2)); };
      patches.push_back(
          {{field(1), field(3), field(5), field(7)}, std::exchange(control, {}), taken().substr(9)});
    } else {
      throw FileError("the GIF is corrupt: it has a block of no known kind");
    }
  }
  return patches;
}

View alpha_of(View image) {
  image.data = image.address(0, 0, 3);
  image.shape.channels = 1;
  return image;
}

void clear(const View& image) {
  for (int y = 0; y < image.shape.height; ++y) std::memset(image.address(0, y), 0, image.shape.row_bytes());
}

/// Where both are transparent, the patch's colour is kept.
void draw(const ConstView& patch, const View& canvas) {
  for (int y = 0; y < patch.shape.height; ++y) {
    for (int x = 0; x < patch.shape.width; ++x) {
      if (*patch.address(x, y, 3) >= *canvas.address(x, y, 3))
        std::memcpy(canvas.address(x, y), patch.address(x, y), 4);
    }
  }
}

class Animation {
 public:
  explicit Animation(const Decoding& file) {
    std::string_view rest = file.bytes;
    const std::string_view screen = take(rest, kScreenBytes);
    palette_flags_ = screen[kPaletteFlagsAt];
    palette_ = take_palette(rest, byte_at(screen, kPaletteFlagsAt));
    patches_ = take_patches(rest);
    if (patches_.empty()) throw FileError("the GIF holds no image");
    const Size size = file.checked_size(little_endian(screen, 6, 2), little_endian(screen, 8, 2));
    for (const Patch& patch : patches_) {
      const auto [x, y, width, height] = patch.area;
      if (width == 0 || height == 0 || x + width > size.width || y + height > size.height) {
        throw FileError("the GIF is corrupt: a frame is empty or lies outside the picture");
      }
    }
    canvas_ = Frame({size.width, size.height, 4});
    clear(canvas_);
  }

  int frames() const { return static_cast<int>(patches_.size()); }

  void decode_next(Decoding& file) {
    const Patch& patch = patches_[next_++];
    const View area = canvas_.view().crop(patch.area);
    const Frame before = patch.disposal() == kRestored ? Frame::copy_of(area) : Frame();
    draw(decode(patch, file), area);
    if (next_ == 1) has_alpha_ = !has_opaque_alpha(canvas_) || may_turn_transparent();
    ConstView shown = canvas_;
    shown.shape.channels = has_alpha_ ? 4 : 3;
    file.frame = Frame::copy_of(shown, file.options.memory);
    if (patch.disposal() == kCleared) clear(area);
    if (patch.disposal() == kRestored) copy(before, area);
  }

 private:
  /// Whether a frame leaves a hole that the next may not fill. All frames are to have the same channels.
  bool may_turn_transparent() const {
    const Rect whole{0, 0, canvas_.shape().width, canvas_.shape().height};
    for (std::size_t i = 1; i < patches_.size(); ++i) {
      const std::uint32_t disposal = patches_[i - 1].disposal();
      const bool leaves_hole = disposal == kCleared || (disposal == kRestored && i == 1);
      const bool fills = !patches_[i].has_transparency() && patches_[i].disposal() != kRestored &&
                         (patches_[i].area == whole || patches_[i].area == patches_[i - 1].area);
      if (leaves_hole && !fills) return true;
    }
    return false;
  }

  // Decoded first as if it were opaque: that keeps the colour of transparent pixels, and shows pixels that
  // the data never reached, which stb passes over.
  Frame decode(const Patch& patch, const Decoding& file) const {
    const std::string size = as_little_endian(patch.area.width, 2) + as_little_endian(patch.area.height, 2);
    const auto decode_with = [&](std::string_view control) {
      std::string gif = "GIF89a" + size + palette_flags_ + as_little_endian(0, 2);
      gif.append(palette_).append(control).append("," + as_little_endian(0) + size).append(patch.pixels);
      return stb_decode(gif + ';', file);
    };
    Frame pixels = decode_with({});
    if (!has_opaque_alpha(pixels)) throw FileError("the GIF is corrupt: its data ends before its last pixel");
    if (patch.has_transparency()) {
      Frame masked = decode_with(patch.control);
      copy(alpha_of(masked), alpha_of(pixels));
    }
    return pixels;
  }

  char palette_flags_ = 0;
  std::string_view palette_;
  std::vector<Patch> patches_;
  std::size_t next_ = 0;
  Frame canvas_;
  bool has_alpha_ = false;
};

}  // namespace

void decode_gif(Decoding& file) {
  const auto animation = std::make_shared<Animation>(file);
  file.info.images = animation->frames();
  file.next_page = [animation](Decoding& page) { animation->decode_next(page); };
  file.next_page(file);
}

}  // namespace halotile::io
