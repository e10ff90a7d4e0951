#include <fmt/core.h>
#include <png.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include "bytes.hpp"
#include "codecs.hpp"
#include "deflate.hpp"
#include "exif.hpp"
#include "metadata.hpp"
#include "png_rows.hpp"

namespace halotile::io {
namespace {

[[noreturn]] void on_error(png_structp /*png*/, png_const_charp message) {
  if (std::string_view(message).ends_with("ut of memory")) throw std::bad_alloc();
  throw FileError(fmt::format("the PNG is corrupt ({})", message));
}

/// libpng only warns of some damage that changes the picture. The rest is cosmetic.
void on_warning(png_structp png, png_const_charp message) {
  for (const auto damage : {"incorrect data check", "tRNS: CRC error", "tRNS: invalid", "tRNS: out of place",
                            "iCCP: CRC error"}) {
    if (std::string_view(message).ends_with(damage)) on_error(png, message);
  }
}

void on_read(png_structp png, png_bytep to, std::size_t count) {
  std::ranges::copy(take(*static_cast<std::string_view*>(png_get_io_ptr(png)), count),
                    reinterpret_cast<char*>(to));
}

struct Session {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning);
  png_infop info = png_create_info_struct(png);
  std::string_view rest;
  int passes = 1;
  png_uint_32 rows_read = 0;

  explicit Session(std::string_view bytes) : rest(bytes) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { png_destroy_read_struct(&png, &info, nullptr); }

  void read_header() {
    if (info == nullptr) throw std::bad_alloc();
    png_set_read_fn(png, &rest, on_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // Ours apply, with a better message.
    png_set_chunk_malloc_max(png, png_get_chunk_malloc_max(png) + rest.size());
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, unsigned_data("iCCP"), 1);
    png_read_info(png, info);
  }

  void read(const View& rows) {
    for (int pass = 0; pass < passes; ++pass) {
      for (int y = 0; y < rows.shape.height; ++y) png_read_row(png, rows.row<png_byte>(y), nullptr);
    }
    rows_read += rows.shape.height;
    if (rows_read == png_get_image_height(png, info)) png_read_end(png, info);
  }
};

void read_profile(const Session& session, Metadata& metadata) {
  png_charp name = nullptr;
  int compression = 0;
  png_bytep profile = nullptr;
  png_uint_32 size = 0;
  if (png_get_iCCP(session.png, session.info, &name, &compression, &profile, &size) != 0) {
    metadata.icc_profile = bytes_at(profile, size);
  }
}

std::optional<Resolution> resolution_in(std::string_view chunk) {
  const double x = big_endian(chunk, 0, 4);
  const double y = big_endian(chunk, 4, 4);
  if (byte_at(chunk, 8) == 0) return x == y ? std::nullopt : resolution_of(x, y, Resolution::none);
  // Whole pixels a metre only come near the whole pixels an inch that were most likely meant.
  constexpr double kInch = 0.0254;
  const auto is_near = [](double per_metre) {
    return std::abs(std::round(per_metre * kInch) / kInch - per_metre) < 1;
  };
  return is_near(x) && is_near(y)
             ? resolution_of(std::round(x * kInch), std::round(y * kInch), Resolution::inch)
             : resolution_of(x / 100, y / 100, Resolution::centimetre);
}

bool is_colour_chunk(std::string_view name, std::size_t size) {
  return ((name == "gAMA" || name == "cICP") && size == 4) || (name == "cHRM" && size == 32) ||
         (name == "sRGB" && size == 1);
}

/// Not through libpng, which tells of the chunks behind the pixels only after those. Returns the pixels'
/// data.
std::vector<std::string_view> read_chunks(Decoding& file) {
  std::vector<std::string_view> pixels;
  Metadata& metadata = file.info.metadata;
  std::optional<Resolution> resolution;
  std::int64_t frames = 0;
  bool still_is_a_frame = false;
  std::string_view rest = file.bytes.substr(kPngSignature.size());
  for (std::string_view name; name != "IEND";) {
    const std::string_view chunk = take(rest, std::size_t{4} + big_endian(take(rest, 4), 0, 4));
    const std::uint32_t crc = big_endian(take(rest, 4), 0, 4);
    const auto intact = [&] { return crc_of(chunk) == crc; };
    const std::string_view data = chunk.substr(4);
    name = chunk.substr(0, 4);
    still_is_a_frame |= name == "fcTL" && pixels.empty();
    if ((name == "IDAT" || name == "eXIf") && !intact())
      throw FileError(fmt::format("the PNG is corrupt ({}: CRC error)", name));
    if (name == "IDAT") {
      pixels.push_back(data);
    } else if (name == "acTL") {
      frames = big_endian(data, 0, 4);
    } else if (name == "eXIf") {
      Exif::parse(data).describe(file.info);
    } else if (name == "pHYs" && data.size() == 9 && intact()) {
      resolution = resolution_in(data);
    } else if (pixels.empty() && is_colour_chunk(name, data.size()) && intact()) {
      metadata.png_colour_chunks.emplace(name, data);
    }
  }
  if (resolution) metadata.resolution = resolution;
  if (rest.starts_with(kPngSignature)) file.following = rest;
  if (!still_is_a_frame) ++frames;
  if (frames > 1) {
    throw FileError(fmt::format(
        "it holds {} images, but animated PNG is not read. Convert it to GIF, WebP or TIFF first", frames));
  }
  return pixels;
}

}  // namespace

void decode_png(Decoding& file) {
  const auto session = std::make_shared<Session>(file.bytes);
  session->read_header();
  png_structp png = session->png;
  png_infop info = session->info;
  const Size size = file.checked_size(png_get_image_width(png, info), png_get_image_height(png, info));
  read_profile(*session, file.info.metadata);
  std::vector<std::string_view> pixels = read_chunks(file);
  const bool expands = png_get_bit_depth(png, info) < 8 ||
                       png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE ||
                       png_get_valid(png, info, PNG_INFO_tRNS) != 0;

  png_set_expand(png);
  png_set_swap(png);
  session->passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  const Type type = png_get_bit_depth(png, info) == 16 ? Type::u16 : Type::u8;
  const Shape shape{size.width, size.height, png_get_channels(png, info), type};
  if (!expands && session->passes == 1) {
    const auto plain = std::make_shared<PngRows>(std::move(pixels), shape);
    return file.defer(shape, Decoding::Portions::bands, [plain](const View& rows) { plain->read(rows); });
  }
  file.defer(shape, session->passes == 1 ? Decoding::Portions::bands : Decoding::Portions::whole,
             [session](const View& rows) { session->read(rows); });
}

}  // namespace halotile::io
