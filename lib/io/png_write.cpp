// Our own row filter over libdeflate, which is many times faster than libpng over zlib.
#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <new>
#include <vector>

#include "bytes.hpp"
#include "codecs.hpp"
#include "metadata.hpp"

namespace halotile::io {
namespace {

constexpr int kCompressionLevel = 2;
constexpr std::size_t kChunkBytes = std::size_t{1} << 20;

using Byte = std::uint8_t;

/// A row and the one above it. A pixel of zeros lies before each.
struct Rows {
  const Byte* row;
  const Byte* above;
  std::ptrdiff_t bytes;
  std::ptrdiff_t pixel_bytes;
};

enum Filter : Byte { kSub = 1, kUp = 2, kAverage = 3, kPaeth = 4 };

/// In 16 bits and without branches, so that it is vectorised.
Byte paeth(Byte left, Byte above, Byte corner) {
  const auto magnitude = [](int value) {
    return std::max(static_cast<std::int16_t>(value), static_cast<std::int16_t>(-value));
  };
  const std::int16_t from_left = magnitude(above - corner);
  const std::int16_t from_above = magnitude(left - corner);
  const std::int16_t from_corner = magnitude(left + above - 2 * corner);
  const Byte other = from_above <= from_corner ? above : corner;
  return from_left <= std::min(from_above, from_corner) ? left : other;
}

/// Writes the filter's number and its residuals, and returns their magnitude, the usual guess at their cost.
template <Filter filter>
int apply(const Rows rows, Byte* __restrict out) {
  *out++ = filter;
  int cost = 0;
  for (std::ptrdiff_t i = 0; i < rows.bytes; ++i) {
    const Byte left = rows.row[i - rows.pixel_bytes];
    const Byte above = rows.above[i];
    Byte predicted = filter == kSub ? left : above;
    if (filter == kAverage) predicted = static_cast<Byte>((left + above) >> 1);
    if (filter == kPaeth) predicted = paeth(left, above, rows.above[i - rows.pixel_bytes]);
    out[i] = rows.row[i] - predicted;
    cost += std::abs(static_cast<Byte>(out[i] ^ 0x80) - 0x80);
  }
  return cost;
}

/// Each row under the filter that suits it best.
void filter_rows(const ConstView& image, Byte* out) {
  const std::ptrdiff_t bytes = image.shape.row_bytes();
  const std::ptrdiff_t margin = image.shape.pixel_bytes();
  std::vector<Byte> row(margin + bytes);
  std::vector<Byte> above(margin + bytes);
  std::vector<Byte> trial(1 + bytes);
  for (int y = 0; y < image.shape.height; ++y, out += trial.size()) {
    std::swap(row, above);
    copy_big_endian(row_of(image, y), &row[margin], image.shape.type);
    const Rows rows{&row[margin], &above[margin], bytes, margin};
    int best = apply<kPaeth>(rows, out);
    for (const auto other : {apply<kSub>, apply<kUp>, apply<kAverage>}) {
      const int cost = other(rows, trial.data());
      if (cost < best) std::ranges::copy(trial, out);
      best = std::min(best, cost);
    }
  }
}

struct Deflated {
  std::unique_ptr<char[]> data;  // Not a string, which would touch every page of the worst case.
  std::string_view bytes;
};

Deflated deflate(std::string_view bytes) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(kCompressionLevel), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  const std::size_t bound = libdeflate_zlib_compress_bound(compressor.get(), bytes.size());
  auto data = std::make_unique_for_overwrite<char[]>(bound);
  const std::string_view deflated(
      data.get(), libdeflate_zlib_compress(compressor.get(), bytes.data(), bytes.size(), data.get(), bound));
  return {std::move(data), deflated};
}

void write_chunk(OutputFile& file, std::string_view name, std::string_view data) {
  const std::uint32_t crc = libdeflate_crc32(0, name.data(), name.size());
  file.write(as_big_endian(data.size()));
  file.write(name);
  file.write(data);
  file.write(as_big_endian(libdeflate_crc32(crc, data.data(), data.size())));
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
  if (!profile.empty()) write_chunk(file, "iCCP", std::string("icc\0\0", 5).append(deflate(profile).bytes));
  for (const auto& [name, data] : metadata.png_colour_chunks) {
    const bool rival_of_profile = name == "sRGB" && !profile.empty();
    if (!rival_of_profile) write_chunk(file, name, data);
  }
}

}  // namespace

void encode_png(const ConstView& image, const WriteOptions& options, OutputFile& file) {
  write_header(file, image.shape);
  write_colour(file, options.metadata, image.shape.channels);

  const std::size_t size = (1 + image.shape.row_bytes()) * image.shape.height;
  const auto filtered = std::make_unique_for_overwrite<Byte[]>(size);
  filter_rows(image, filtered.get());
  const Deflated pixels = deflate(bytes_at(filtered.get(), size));
  for (std::size_t at = 0; at < pixels.bytes.size(); at += kChunkBytes) {
    write_chunk(file, "IDAT", pixels.bytes.substr(at, kChunkBytes));
  }
  write_chunk(file, "IEND", "");
}

}  // namespace halotile::io
