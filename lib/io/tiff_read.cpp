#include <fmt/core.h>

#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "bytes.hpp"
#include "cmyk.hpp"
#include "codecs.hpp"
#include "exif.hpp"
#include "tiff_file.hpp"

namespace halotile::io {
namespace {

using std::uint16_t;
using std::uint32_t;

/// Where each page's tags lie. Previews and a pyramid's levels are not pages.
std::vector<std::uint64_t> find_pages(TiffFile& tiff) {
  const bool has_subfiles = [&] {
    uint16_t count = 0;
    const std::uint64_t* offsets = nullptr;
    return TIFFGetField(tiff, TIFFTAG_SUBIFD, &count, &offsets) != 0;
  }();
  std::vector<std::uint64_t> pages;
  std::vector<std::uint64_t> previews;
  for (bool more = true; more;) {
    const auto kind = tiff.field<uint32_t>(TIFFTAG_SUBFILETYPE);
    if ((kind & FILETYPE_MASK) != 0)
      throw FileError(
          "its transparency is a separate mask, which is not read. Save it with an alpha channel first");
    ((kind & FILETYPE_REDUCEDIMAGE) != 0 ? previews : pages).push_back(TIFFCurrentDirOffset(tiff));
    more = TIFFLastDirectory(tiff) == 0;
    if (more) tiff.check_tags(TIFFReadDirectory(tiff) != 0);
  }
  if (pages.empty() && has_subfiles) {
    throw FileError("its only page is a preview, as in a camera's raw file. Export it as a plain TIFF first");
  }
  return pages.empty() ? previews : pages;
}

/// How a page's samples are stored, and what they mean.
struct Samples {
  int photometric = 0;
  int bits = 0;
  int format = 0;
  int count = 0;    ///< In a pixel.
  int colours = 0;  ///< Those of them that are not alpha.
  Type type = Type::u8;
};

int colours_of(int photometric) {
  switch (photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_PALETTE:
      return 1;
    case PHOTOMETRIC_RGB:
      return 3;
    case PHOTOMETRIC_SEPARATED:
      return 4;
    default:
      throw FileError(fmt::format(
          "its colours (TIFF's photometric interpretation {}) are not supported. Convert it to RGB first",
          photometric));
  }
}

Type type_of(const Samples& samples) {
  const int bits = samples.bits;
  if (samples.format == SAMPLEFORMAT_UINT && bits >= 1 && bits <= 16) return bits > 8 ? Type::u16 : Type::u8;
  if (samples.photometric != PHOTOMETRIC_MINISBLACK && samples.photometric != PHOTOMETRIC_RGB) {
    throw FileError("only grey with black as zero and RGB are read from signed, float or deeper samples");
  }
  if (samples.format == SAMPLEFORMAT_INT && (bits == 8 || bits == 16)) return Type::s16;
  if (samples.format == SAMPLEFORMAT_IEEEFP && bits == 32) return Type::f32;
  throw FileError(
      fmt::format("its {}-bit samples are not supported, only unsigned up to 16 bits, signed of 8 or 16, and "
                  "floats of 32. Convert it to one of those first",
                  bits));
}

Samples describe_samples(TiffFile& tiff) {
  Samples samples{.photometric = tiff.field<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK),
                  .bits = tiff.field<uint16_t>(TIFFTAG_BITSPERSAMPLE),
                  .format = tiff.field<uint16_t>(TIFFTAG_SAMPLEFORMAT),
                  .count = tiff.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL)};
  if (samples.format == SAMPLEFORMAT_VOID) samples.format = SAMPLEFORMAT_UINT;
  // Its decoder passes over damage.
  if (tiff.field<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_OJPEG)
    throw FileError("its old-style JPEG compression is not supported. Save it with another first");
  if (samples.photometric == PHOTOMETRIC_YCBCR &&
      tiff.field<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
      tiff.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG) {
    tiff.set(TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    samples.photometric = PHOTOMETRIC_RGB;
  }
  samples.colours = colours_of(samples.photometric);
  samples.type = type_of(samples);
  const bool inks = samples.photometric == PHOTOMETRIC_SEPARATED;
  if (inks && tiff.field<uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) != INKSET_CMYK) {
    throw FileError("its inks are not CMYK. Convert it to RGB first");
  }
  const int most = samples.colours + (inks || samples.photometric == PHOTOMETRIC_PALETTE ? 0 : 1);
  if (samples.count < samples.colours || samples.count > most) {
    throw FileError(fmt::format(
        "it has {} samples a pixel, but its kind of colour has {}{}. Convert it to grey, RGB or RGBA first",
        samples.count, samples.colours,
        most > samples.colours ? ", and one more for alpha" : " and is read without alpha"));
  }
  if (tiff.field<uint32_t>(TIFFTAG_IMAGEDEPTH) > 1)
    throw FileError("it is a volume. Split it into slices first");
  return samples;
}

/// Whether strips are so large that they are better decoded a row at a time, which these codecs can do.
bool goes_row_by_row(const TiffFile& tiff) {
  constexpr std::uint64_t kLargestStripBytes = 16 << 20;
  constexpr std::array kCodecs{COMPRESSION_NONE,          COMPRESSION_LZW,     COMPRESSION_PACKBITS,
                               COMPRESSION_ADOBE_DEFLATE, COMPRESSION_DEFLATE, COMPRESSION_LZMA,
                               COMPRESSION_ZSTD};
  return TIFFIsTiled(tiff) == 0 && TIFFStripSize64(tiff) > kLargestStripBytes &&
         tiff.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG &&
         std::ranges::contains(kCodecs, tiff.field<uint16_t>(TIFFTAG_COMPRESSION));
}

/// The size of a strip or a tile.
Size block_size(const TiffFile& tiff, const Size& image) {
  if (TIFFIsTiled(tiff) == 0) {
    return {image.width, static_cast<int>(std::clamp<uint32_t>(tiff.field<uint32_t>(TIFFTAG_ROWSPERSTRIP), 1,
                                                               image.height))};
  }
  const std::int64_t width = tiff.field<uint32_t>(TIFFTAG_TILEWIDTH);
  const std::int64_t height = tiff.field<uint32_t>(TIFFTAG_TILELENGTH);
  // Programs keep their usual tile for a small image, or round the image up to one tile.
  const std::int64_t most = std::max(std::int64_t{4096} * 4096, std::int64_t{4} * image.width * image.height);
  if (std::max(width, height) > limits::kSide || width * height > most) {
    throw LimitExceeded(fmt::format("its tiles are {}x{}, but the limit for an image of {}x{} is {} pixels",
                                    width, height, image.width, image.height, most));
  }
  tiff.check(width > 0 && height > 0);
  return {static_cast<int>(width), static_cast<int>(height)};
}

/// Sample `index` of a row that is packed from the highest bit down.
uint32_t packed_sample(const std::uint8_t* row, std::int64_t index, int bits) {
  const std::int64_t end = (index + 1) * bits;
  uint32_t window = 0;
  for (std::int64_t at = index * bits / 8; at * 8 < end; ++at) window = window << 8 | row[at];
  return window >> (-end & 7) & ((1U << bits) - 1);
}

/// Copies a stored row into row `y` of `to`. Packed samples are stretched, unless they index a palette.
void unpack_row(const std::uint8_t* row, const Samples& samples, const View& to, int y) {
  const int size = size_of(samples.type);
  const bool whole = samples.bits == 8 * size;
  if (whole && to.interleaved()) {
    std::memcpy(to.address(0, y), row, to.shape.row_bytes());
    return;
  }
  std::int64_t index = 0;
  for (int x = 0; x < to.shape.width; ++x) {
    for (int channel = 0; channel < to.shape.channels; ++channel, ++index) {
      uint32_t value = 0;
      if (whole) {
        std::memcpy(&value, row + index * size, size);
      } else if (samples.type == Type::s16) {
        value = row[index] < 128 ? row[index] : row[index] | 0xff00;
      } else {
        value = packed_sample(row, index, samples.bits);
        const uint32_t most = std::max((1U << samples.bits) - 1, 1U);
        const uint32_t white = size == 1 ? 255 : 65535;
        if (samples.photometric != PHOTOMETRIC_PALETTE) value = (value * white + most / 2) / most;
      }
      std::memcpy(to.address(x, y, channel), &value, size);
    }
  }
}

using Palette = std::vector<std::array<std::uint8_t, 3>>;

Palette palette_of(const TiffFile& tiff, int bits) {
  std::array<const uint16_t*, 3> stored{};
  tiff.check(TIFFGetField(tiff, TIFFTAG_COLORMAP, &stored[0], &stored[1], &stored[2]) != 0);
  // Entries have 16 bits, though some old programs store 8.
  const bool deep = std::ranges::any_of(stored, [&](const uint16_t* entries) {
    return *std::max_element(entries, entries + (1 << bits)) > 255;
  });
  Palette palette(std::size_t{1} << bits);
  for (std::size_t index = 0; index < palette.size(); ++index) {
    for (std::size_t i = 0; i < 3; ++i) palette[index][i] = stored[i][index] >> (deep ? 8 : 0);
  }
  return palette;
}

void look_up(const Palette& palette, const ConstView& indices, const View& rgb) {
  for (int y = 0; y < indices.shape.height; ++y) {
    for (int x = 0; x < indices.shape.width; ++x) {
      const int index =
          indices.shape.type == Type::u16 ? indices.row<uint16_t>(y)[x] : indices.row<std::uint8_t>(y)[x];
      std::memcpy(rgb.address(x, y), palette[index].data(), 3);
    }
  }
}

void invert_grey(const View& image) {
  for (int y = 0; y < image.shape.height; ++y) {
    for (int x = 0; x < image.shape.width; ++x) {
      std::byte* grey = image.address(x, y);
      for (int i = 0; i < size_of(image.shape.type); ++i) grey[i] = ~grey[i];
    }
  }
}

template <class Sample>
void divide_by_alpha(const View& image) {
  using Range = std::numeric_limits<Sample>;
  const int colours = image.shape.channels - 1;
  for (int y = 0; y < image.shape.height; ++y) {
    Sample* pixel = image.row<Sample>(y);
    for (int x = 0; x < image.shape.width; ++x, pixel += image.shape.channels) {
      const double alpha = pixel[colours];
      for (int i = 0; i < colours && alpha > 0; ++i) {
        double value = pixel[i] / alpha;
        if constexpr (Range::is_integer) {
          value = std::clamp<double>(std::round(value * Range::max()), Range::min(), Range::max());
        }
        pixel[i] = static_cast<Sample>(value);
      }
    }
  }
}

/// Associated alpha has been multiplied into the colours, which a frame's alpha has not.
void separate_alpha(const TiffFile& tiff, const View& image) {
  uint16_t count = 0;
  const uint16_t* kinds = nullptr;
  TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
  if (count == 0 || kinds[0] != EXTRASAMPLE_ASSOCALPHA) return;
  switch (image.shape.type) {
    case Type::u8:
      return divide_by_alpha<std::uint8_t>(image);
    case Type::u16:
      return divide_by_alpha<uint16_t>(image);
    case Type::s16:
      return divide_by_alpha<std::int16_t>(image);
    case Type::f32:
      return divide_by_alpha<float>(image);
  }
}

void read_metadata(const TiffFile& tiff, std::string_view bytes, FileInfo& info) {
  Exif::parse(bytes, TIFFCurrentDirOffset(tiff)).describe(info);
  info.orientation = tiff.field<uint16_t>(TIFFTAG_ORIENTATION);
  uint32_t size = 0;
  const void* profile = nullptr;
  if (TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &size, &profile) != 0) {
    info.metadata.icc_profile = bytes_at(profile, size);
  }
}

/// The current page's rows, decoded a stripe at a time: a row, a strip or a row of tiles, of every plane.
class PageRows {
 public:
  PageRows(std::shared_ptr<TiffFile> tiff, const Size& size)
      : tiff_(std::move(tiff)),
        samples_(describe_samples(*tiff_)),
        by_rows_(goes_row_by_row(*tiff_)),
        block_(by_rows_ ? Size{size.width, 1} : block_size(*tiff_, size)),
        stored_{size.width, size.height, samples_.count, samples_.type} {
    if (samples_.photometric == PHOTOMETRIC_PALETTE) palette_ = palette_of(*tiff_, samples_.bits);
  }

  Shape shape() const { return palette_.empty() ? stored_ : Shape{stored_.width, stored_.height, 3}; }
  bool has_inks() const { return samples_.photometric == PHOTOMETRIC_SEPARATED; }

  void read(const View& rows) {
    for (int y = 0; y < rows.shape.height;) {
      const int within = next_row_ % block_.height;
      const int height = std::min(block_.height, stored_.height - (next_row_ - within));
      const int count = std::min(height - within, rows.shape.height - y);
      const View part = rows.crop({0, y, stored_.width, count});
      if (count == height && palette_.empty()) {
        decode_stripe(part);
      } else {
        if (stripe_.shape().height != height)
          stripe_ = Frame({stored_.width, height, stored_.channels, stored_.type});
        if (within == 0) decode_stripe(stripe_);
        const ConstView decoded = stripe_.view().crop({0, within, stored_.width, count});
        palette_.empty() ? copy(decoded, part) : look_up(palette_, decoded, part);
      }
      y += count;
      next_row_ += count;
    }
  }

 private:
  bool decode_block(int left, int plane, std::int64_t size) {
    TiffFile& tiff = *tiff_;
    std::uint8_t* const bytes = block_bytes_.get();
    if (TIFFIsTiled(tiff) != 0) {
      const uint32_t tile = TIFFComputeTile(tiff, left, next_row_, 0, plane);
      tiff.check_block(tile, size, size);
      return TIFFReadEncodedTile(tiff, tile, bytes, size) == size;
    }
    // Some programs fill the last strip up to the height of the others.
    const uint32_t strip = TIFFComputeStrip(tiff, next_row_, plane);
    const auto stated = tiff.field<uint32_t>(TIFFTAG_ROWSPERSTRIP);
    const uint32_t rows = stated >= 1 && stated <= limits::kSide ? stated : stored_.height;
    if (!by_rows_ || next_row_ % rows == 0) tiff.check_block(strip, size, TIFFVStripSize64(tiff, rows));
    if (by_rows_) return TIFFScanlineSize(tiff) == size && TIFFReadScanline(tiff, bytes, next_row_, 0) == 1;
    return TIFFReadEncodedStrip(tiff, strip, bytes, size) == size;
  }

  void decode_stripe(const View& stripe) {
    const TiffFile& tiff = *tiff_;
    const bool tiled = TIFFIsTiled(tiff) != 0;
    const int planes =
        tiff.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? samples_.count : 1;
    const int channels = samples_.count / planes;
    const std::int64_t row_bytes = (std::int64_t{block_.width} * channels * samples_.bits + 7) / 8;
    const std::int64_t size = row_bytes * (tiled ? block_.height : stripe.shape.height);
    if (!block_bytes_)
      block_bytes_ = std::make_unique_for_overwrite<std::uint8_t[]>(row_bytes * block_.height);
    std::uint8_t* const bytes = block_bytes_.get();
    for (int plane = 0; plane < planes; ++plane) {
      for (int left = 0; left < stored_.width; left += block_.width) {
        tiff.check(decode_block(left, plane, size));
        View area = stripe.crop({left, 0, std::min(block_.width, stored_.width - left), stripe.shape.height});
        area.data = area.address(0, 0, plane);
        area.shape.channels = channels;
        for (int y = 0; y < area.shape.height; ++y) unpack_row(bytes + y * row_bytes, samples_, area, y);
      }
    }
    if (samples_.count > samples_.colours) separate_alpha(tiff, stripe);
    if (samples_.photometric == PHOTOMETRIC_MINISWHITE) invert_grey(stripe);
  }

  std::shared_ptr<TiffFile> tiff_;
  Samples samples_;
  bool by_rows_;
  Size block_;
  Shape stored_;
  Palette palette_;
  std::unique_ptr<std::uint8_t[]> block_bytes_;
  Frame stripe_;
  int next_row_ = 0;
};

void decode_page(const std::shared_ptr<TiffFile>& tiff, std::uint64_t offset, Decoding& file) {
  if (TIFFCurrentDirOffset(*tiff) != offset) tiff->check_tags(TIFFSetSubDirectory(*tiff, offset) != 0);
  const Size size = file.checked_size(tiff->field<uint32_t>(TIFFTAG_IMAGEWIDTH),
                                      tiff->field<uint32_t>(TIFFTAG_IMAGELENGTH));
  const auto page = std::make_shared<PageRows>(tiff, size);
  read_metadata(*tiff, file.bytes, file.info);
  if (page->has_inks()) {
    page->read(file.allocate(size.width, size.height, 4, page->shape().type));
    return convert_cmyk(file, /*inverted=*/false);
  }
  file.defer(page->shape(), Decoding::Portions::bands, [page](const View& rows) { page->read(rows); });
}

}  // namespace

bool looks_like_tiff(std::string_view bytes) {
  using namespace std::string_view_literals;
  return std::ranges::any_of(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
                             [&](std::string_view signature) { return bytes.starts_with(signature); });
}

void decode_tiff(Decoding& file) {
  const auto tiff = std::make_shared<TiffFile>(file.bytes);
  const std::vector<std::uint64_t> pages = find_pages(*tiff);
  file.info.images = static_cast<int>(pages.size());
  file.next_page = [tiff, pages, index = 0](Decoding& page) mutable {
    decode_page(tiff, pages[index++], page);
  };
  file.next_page(file);
}

}  // namespace halotile::io
