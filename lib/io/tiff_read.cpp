#include <fmt/core.h>

#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "bytes.hpp"
#include "cmyk.hpp"
#include "codecs.hpp"
#include "tiff_file.hpp"

namespace halotile::io {
namespace {

using std::uint16_t;
using std::uint32_t;

/// Moves to the first page and returns how many there are. Previews and a pyramid's levels are not pages.
int open_first_page(TiffFile& tiff) {
  const bool has_subfiles = [&] {
    uint16_t count = 0;
    const std::uint64_t* offsets = nullptr;
    return TIFFGetField(tiff, TIFFTAG_SUBIFD, &count, &offsets) != 0;
  }();
  int pages = 0;
  int directories = 0;
  int first = 0;
  for (bool more = true; more; ++directories) {
    const bool reduced = (tiff.field<uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
    if (!reduced && pages++ == 0) first = directories;
    more = TIFFLastDirectory(tiff) == 0;
    if (more) tiff.check_tags(TIFFReadDirectory(tiff) != 0);
  }
  if (pages == 0 && has_subfiles) {
    throw FileError("its only page is a preview, as in a camera's raw file. Export it as a plain TIFF first");
  }
  if (directories > 1) tiff.check_tags(TIFFSetDirectory(tiff, first) != 0);
  return pages == 0 ? directories : pages;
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
        const uint32_t most = (1U << samples.bits) - 1;
        const uint32_t white = size == 1 ? 255 : 65535;
        if (samples.photometric != PHOTOMETRIC_PALETTE) value = (value * white + most / 2) / most;
      }
      std::memcpy(to.address(x, y, channel), &value, size);
    }
  }
}

void read_blocks(const TiffFile& tiff, const Samples& samples, const Size& block, const View& image) {
  const bool tiled = TIFFIsTiled(tiff) != 0;
  const int planes = tiff.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? samples.count : 1;
  const int channels = samples.count / planes;
  const std::int64_t row_bytes = (std::int64_t{block.width} * channels * samples.bits + 7) / 8;
  const auto stored = std::make_unique_for_overwrite<std::uint8_t[]>(row_bytes * block.height);
  const auto decode = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  uint32_t index = 0;
  for (int plane = 0; plane < planes; ++plane) {
    for (int top = 0; top < image.shape.height; top += block.height) {
      for (int left = 0; left < image.shape.width; left += block.width) {
        View area = image.crop({left, top, std::min(block.width, image.shape.width - left),
                                std::min(block.height, image.shape.height - top)});
        area.data = area.address(0, 0, plane);
        area.shape.channels = channels;
        const std::int64_t size = row_bytes * (tiled ? block.height : area.shape.height);
        tiff.check(decode(tiff, index++, stored.get(), size) == size);
        for (int y = 0; y < area.shape.height; ++y) unpack_row(&stored[y * row_bytes], samples, area, y);
      }
    }
  }
}

Frame through_palette(const TiffFile& tiff, int bits, const ConstView& indices, Memory memory) {
  std::array<const uint16_t*, 3> palette{};
  tiff.check(TIFFGetField(tiff, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]) != 0);
  // Entries have 16 bits, though some old programs store 8.
  const bool deep = std::ranges::any_of(palette, [&](const uint16_t* entries) {
    return *std::max_element(entries, entries + (1 << bits)) > 255;
  });
  Frame frame({indices.shape.width, indices.shape.height, 3, Type::u8}, memory);
  for (int y = 0; y < indices.shape.height; ++y) {
    auto* out = frame.view().row<std::uint8_t>(y);
    for (int x = 0; x < indices.shape.width; ++x) {
      const int index = bits > 8 ? indices.row<uint16_t>(y)[x] : indices.row<std::uint8_t>(y)[x];
      for (const uint16_t* entries : palette) *out++ = entries[index] >> (deep ? 8 : 0);
    }
  }
  return frame;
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

void read_metadata(const TiffFile& tiff, FileInfo& info) {
  info.orientation = tiff.field<uint16_t>(TIFFTAG_ORIENTATION);
  uint32_t size = 0;
  const void* profile = nullptr;
  if (TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &size, &profile) != 0) {
    info.metadata.icc_profile = bytes_at(profile, size);
  }
}

}  // namespace

bool looks_like_tiff(std::string_view bytes) {
  using namespace std::string_view_literals;
  return std::ranges::any_of(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
                             [&](std::string_view signature) { return bytes.starts_with(signature); });
}

void decode_tiff(Decoding& file) {
  TiffFile tiff(file.bytes);
  file.info.images = open_first_page(tiff);
  const Size size =
      file.checked_size(tiff.field<uint32_t>(TIFFTAG_IMAGEWIDTH), tiff.field<uint32_t>(TIFFTAG_IMAGELENGTH));
  const Samples samples = describe_samples(tiff);
  const Size block = block_size(tiff, size);
  read_metadata(tiff, file.info);

  const View image = file.allocate(size.width, size.height, samples.count, samples.type);
  read_blocks(tiff, samples, block, image);
  if (samples.count > samples.colours) separate_alpha(tiff, image);
  if (samples.photometric == PHOTOMETRIC_SEPARATED) convert_cmyk(file, /*inverted=*/false);
  if (samples.photometric == PHOTOMETRIC_MINISWHITE) invert_grey(image);
  if (samples.photometric == PHOTOMETRIC_PALETTE) {
    file.frame = through_palette(tiff, samples.bits, image, file.options.memory);
  }
}

}  // namespace halotile::io
