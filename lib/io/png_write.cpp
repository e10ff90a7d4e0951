// Our own row filter over deflate.hpp, which is many times faster than libpng over zlib.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <vector>

#include "bytes.hpp"
#include "codecs.hpp"
#include "exif.hpp"
#include "metadata.hpp"
#include "png_filters.hpp"
#include "strip_encoder.hpp"

namespace halotile::io {
namespace {

/// A row and the one above it. A pixel of zeros lies before each.
struct Rows {
  const Byte* row;
  const Byte* above;
  std::ptrdiff_t bytes;
  std::ptrdiff_t pixel_bytes;
};

/// Writes the filter's number and its residuals, and returns their magnitude, the usual guess at their cost.
template <Filter filter>
int apply(const Rows rows, Byte* __restrict out) {
  *out++ = filter;
  int cost = 0;
  for (std::ptrdiff_t i = 0; i < rows.bytes; ++i) {
    const std::ptrdiff_t left = i - rows.pixel_bytes;
    out[i] = rows.row[i] - predict<filter, std::int16_t>(rows.row[left], rows.above[i], rows.above[left]);
    cost += std::abs(static_cast<Byte>(out[i] ^ 0x80) - 0x80);
  }
  return cost;
}

/// Each row under the filter that suited a row shortly before it. The row above the first is at -1.
void filter_rows(const ConstView& image, Byte* out) {
  constexpr int kRowsPerTrial = 6;
  const std::ptrdiff_t bytes = image.shape.row_bytes();
  std::vector<Byte> trial(1 + bytes);
  auto* chosen = apply<kPaeth>;
  int usual = 0;
  for (int y = 0; y < image.shape.height; ++y, out += trial.size()) {
    const Rows rows{image.row<Byte>(y), image.row<Byte>(y - 1), bytes, image.shape.pixel_bytes()};
    auto* const tried = chosen;
    int best = tried(rows, out);
    const bool is_usual =
        4 * std::int64_t{std::abs(best - usual)} <= usual;  // In a drawing, rows differ much.
    if (y % kRowsPerTrial != 0 && is_usual) continue;
    for (auto* const other : {apply<kPaeth>, apply<kSub>, apply<kUp>, apply<kAverage>}) {
      const int cost = other == tried ? best : other(rows, trial.data());
      if (cost >= best) continue;
      std::ranges::copy(trial, out);
      best = cost;
      chosen = other;
    }
    usual = best;
  }
}

void write_chunk(OutputFile& file, std::string_view name, std::string_view data) {
  file.write(as_big_endian(data.size()));
  file.write(name);
  file.write(data);
  file.write(as_big_endian(crc_of(data, crc_of(name))));
}

void write_header(OutputFile& file, const Shape& shape) {
  constexpr std::array<char, 4> kColourTypes = {0, 4, 2, 6};
  std::string header = as_big_endian(shape.width) + as_big_endian(shape.height);
  header += {static_cast<char>(8 * size_of(shape.type)), kColourTypes.at(shape.channels - 1), 0, 0, 0};
  file.write(kPngSignature);
  write_chunk(file, "IHDR", header);
}

void write_colour(OutputFile& file, const Metadata& metadata, int channels) {
  const std::string_view profile = fitting_profile(metadata, channels);
  if (!profile.empty()) {
    std::string chunk("icc\0\0", 5);
    Deflater().append_stream(profile, chunk);
    write_chunk(file, "iCCP", chunk);
  }
  for (const auto& [name, data] : metadata.png_colour_chunks) {
    const bool rival_of_profile = name == "sRGB" && !profile.empty();
    if (!rival_of_profile) write_chunk(file, name, data);
  }
}

void write_resolution(OutputFile& file, const Resolution& resolution) {
  const auto [x, y, unit] = in_unit(resolution, Resolution::centimetre);
  const bool in_metres = unit != Resolution::none;
  const double scale = in_metres ? 100 : 1e6 / std::max(x, y);  // Without a unit, only the ratio counts.
  if (std::min(x, y) * scale < 1 || std::max(x, y) * scale > INT32_MAX) return;
  write_chunk(file, "pHYs",
              as_big_endian(std::lround(x * scale)) + as_big_endian(std::lround(y * scale)) +
                  (in_metres ? '\1' : '\0'));
}

class PngEncoder final : public StripEncoder {
 public:
  explicit PngEncoder(OutputFile& file) : file_(file) {}

  void begin(const Shape& shape, const WriteOptions& options) override {
    const Metadata& metadata = options.metadata;
    write_header(file_, shape);
    write_colour(file_, metadata, shape.channels);
    if (metadata.resolution) write_resolution(file_, *metadata.resolution);
    if (!metadata.exif.empty()) write_chunk(file_, "eXIf", Exif::for_image(metadata, shape).bytes());
    start(shape, options.threads);
  }

  void end() override { write_chunk(file_, "IEND", ""); }

 private:
  void compress(Strip& strip) const override {
    const View& rows = strip.rows;
    const auto swap_bytes = [&](int top, int bottom) {
      for (int y = top; y < bottom; ++y)
        copy_big_endian(row_of(rows, y), rows.address(0, y), rows.shape.type);
    };
    swap_bytes(-1, rows.shape.height);
    strip.residuals.resize((1 + rows.shape.row_bytes()) * rows.shape.height);
    filter_rows(rows, reinterpret_cast<Byte*>(strip.residuals.data()));
    swap_bytes(rows.shape.height - 1,
               rows.shape.height);  // Back, since the next strip takes it as its row -1.
    if (strip.top == 0) strip.compressed = kZlibHeader;
    strip.deflater.append_part(strip.residuals, strip.last, strip.compressed);
  }

  void emit(Strip& strip) override {
    adler_ = adler_of(strip.residuals, adler_);
    if (strip.last) strip.compressed += as_big_endian(adler_);
    write_chunk(file_, "IDAT", strip.compressed);
  }

  OutputFile& file_;
  std::uint32_t adler_ = 1;
};

}  // namespace

std::unique_ptr<Encoder> png_encoder(OutputFile& file, int /*images*/) {
  return std::make_unique<PngEncoder>(file);
}

}  // namespace halotile::io
