#include <sys/mman.h>

#include <array>
#include <cstring>

#include "bytes.hpp"
#include "codecs.hpp"
#include "exif.hpp"
#include "metadata.hpp"
#include "strip_encoder.hpp"
#include "tiff_file.hpp"

namespace halotile::io {
namespace {

/// Leaves room below 4 GiB for tags, and for pixels that do not compress.
constexpr std::int64_t kMostClassicBytes = 4'000'000'000;

int sample_format(Type type) {
  if (type == Type::f32) return SAMPLEFORMAT_IEEEFP;
  return type == Type::s16 ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

void write_tags(TiffFile& tiff, const Shape& shape, const Metadata& metadata) {
  tiff.set(TIFFTAG_IMAGEWIDTH, shape.width);
  tiff.set(TIFFTAG_IMAGELENGTH, shape.height);
  tiff.set(TIFFTAG_SAMPLESPERPIXEL, shape.channels);
  tiff.set(TIFFTAG_BITSPERSAMPLE, 8 * size_of(shape.type));
  tiff.set(TIFFTAG_SAMPLEFORMAT, sample_format(shape.type));
  tiff.set(TIFFTAG_PHOTOMETRIC, shape.channels >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  tiff.set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  tiff.set(TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
  // Fewer programs read the predictor for floats.
  if (shape.type != Type::f32) tiff.set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
  const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
  if (shape.channels % 2 == 0) tiff.set(TIFFTAG_EXTRASAMPLES, 1, &alpha);
  const std::string_view profile = fitting_profile(metadata, shape.channels);
  if (!profile.empty())
    tiff.set(TIFFTAG_ICCPROFILE, static_cast<std::uint32_t>(profile.size()), profile.data());
  if (const auto& resolution = metadata.resolution) {
    tiff.set(TIFFTAG_XRESOLUTION, resolution->x);
    tiff.set(TIFFTAG_YRESOLUTION, resolution->y);
    tiff.set(TIFFTAG_RESOLUTIONUNIT, int{resolution->unit});
  }
}

/// EXIF's main directory is the page's own. The others are written before the pixels.
void write_exif(TiffFile& tiff, Exif exif) {
  exif.interoperability.clear();  // It is about JPEG, and makes libtiff warn.
  for (const auto& [tag, field] : exif.main) {
    const TIFFField* known = TIFFFindField(tiff, tag, TIFF_ASCII);
    if (field.kind != Exif::text || known == nullptr || TIFFFieldPassCount(known) != 0) continue;
    // libtiff ends a text at its first NUL, which in a copyright stands between photographer and editor.
    std::string text = field.value.substr(0, field.value.find_last_not_of('\0') + 1);
    std::ranges::replace(text, '\0', '\n');
    tiff.set(tag, text.c_str());
  }
  std::string part(tiff.length() % 2, '\0');
  const auto pointers = exif.append_subdirectories(part, tiff.length(), TIFFIsBigTIFF(tiff) != 0);
  tiff.append(part);
  for (const auto& [tag, offset] : pointers) tiff.set(tag, offset);
}

/// Each sample less the one on its left, where a pixel of zeros lies before the row.
template <class Sample>
void predict(const ConstView& rows, char* __restrict out) {
  const std::ptrdiff_t samples = std::ptrdiff_t{rows.shape.width} * rows.shape.channels;
  for (int y = 0; y < rows.shape.height; ++y) {
    const Sample* row = rows.row<Sample>(y);
    const Sample* left = row - rows.shape.channels;
    for (std::ptrdiff_t i = 0; i < samples; ++i, out += sizeof(Sample)) {
      const Sample difference = row[i] - left[i];
      std::memcpy(out, &difference, sizeof difference);
    }
  }
}

class TiffEncoder final : public StripEncoder {
 public:
  /// libtiff seeks, which a pipe cannot, so what goes to a device is first put together in memory.
  TiffEncoder(OutputFile& file, int pages)
      : file_(file),
        pages_(pages),
        stand_in_(file.draft() ? -1 : checked(::memfd_create("tiff", MFD_CLOEXEC))) {}

  void begin(const Shape& shape, const WriteOptions& options) override {
    if (!tiff_) {
      const bool big = shape.row_bytes() * shape.height > kMostClassicBytes / pages_;
      tiff_ = std::make_unique<TiffFile>(file_.draft().value_or(stand_in_.get()), big);
    }
    start(shape, options.threads);
    write_tags(*tiff_, shape, options.metadata);
    tiff_->set(TIFFTAG_ROWSPERSTRIP, strip_rows());
    if (pages_ > 1) tiff_->set(TIFFTAG_SUBFILETYPE, FILETYPE_PAGE);
    write_exif(*tiff_, Exif::for_image(options.metadata, shape));
  }

  void end() override {
    tiff_->check(TIFFWriteDirectory(*tiff_) != 0);
    if (++pages_written_ < pages_ || file_.draft()) return;
    std::array<char, 1 << 16> block{};
    while (const ssize_t size = checked(::read(stand_in_.get(), block.data(), block.size()))) {
      file_.write(bytes_at(block.data(), size));
    }
  }

 private:
  void compress(Strip& strip) const override {
    const ConstView rows = strip.rows;
    strip.residuals.resize(rows.shape.row_bytes() * rows.shape.height);
    if (rows.shape.type == Type::f32) {
      copy(rows, View(strip.residuals.data(), rows.shape));
    } else {
      (rows.shape.type == Type::u8 ? predict<std::uint8_t> : predict<std::uint16_t>)(rows,
                                                                                     strip.residuals.data());
    }
    strip.deflater.append_stream(strip.residuals, strip.compressed);
  }

  void emit(Strip& strip) override {
    tiff_->check(TIFFWriteRawStrip(*tiff_, strip.top / strip_rows(), strip.compressed.data(),
                                   std::ssize(strip.compressed)) >= 0);
  }

  OutputFile& file_;
  int pages_;
  int pages_written_ = 0;
  Descriptor stand_in_;
  std::unique_ptr<TiffFile> tiff_;
};

}  // namespace

std::unique_ptr<Encoder> tiff_encoder(OutputFile& file, int images) {
  return std::make_unique<TiffEncoder>(file, images);
}

}  // namespace halotile::io
