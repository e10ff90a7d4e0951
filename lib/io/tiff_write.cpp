#include "bytes.hpp"
#include "codecs.hpp"
#include "metadata.hpp"
#include "tiff_file.hpp"

namespace halotile::io {
namespace {

constexpr std::int64_t kStripBytes = 1 << 18;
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
}

}  // namespace

void encode_tiff(const ConstView& image, const WriteOptions& options, OutputFile& file) {
  const Shape& shape = image.shape;
  const std::int64_t row_bytes = shape.row_bytes();
  std::string bytes;  // libtiff seeks, which a pipe cannot.
  TiffFile tiff(bytes, row_bytes * shape.height > kMostClassicBytes);
  write_tags(tiff, shape, options.metadata);
  const int rows = static_cast<int>(std::clamp<std::int64_t>(kStripBytes / row_bytes, 1, shape.height));
  tiff.set(TIFFTAG_ROWSPERSTRIP, rows);

  std::string strip;
  for (int top = 0; top < shape.height; top += rows) {
    strip.clear();
    for (int y = top; y < std::min(top + rows, shape.height); ++y) strip += row_of(image, y);
    tiff.check(TIFFWriteEncodedStrip(tiff, top / rows, strip.data(), std::ssize(strip)) >= 0);
  }
  tiff.check(TIFFWriteDirectory(tiff) != 0);
  file.write(bytes);
}

}  // namespace halotile::io
