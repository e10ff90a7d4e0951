#include <fmt/core.h>
#include <png.h>

#include <algorithm>
#include <new>
#include <span>

#include "bytes.hpp"
#include "codecs.hpp"
#include "metadata.hpp"

namespace halotile::io {
namespace {

using namespace std::string_view_literals;

[[noreturn]] void on_error(png_structp /*png*/, png_const_charp message) {
  if (std::string_view(message).ends_with("ut of memory")) throw std::bad_alloc();
  throw FileError(fmt::format("the PNG is corrupt ({})", message));
}

/// libpng only warns of some damage that changes the picture. The rest is cosmetic.
void on_warning(png_structp png, png_const_charp message) {
  for (const auto damage : {"incorrect data check", "tRNS: CRC", "iCCP: CRC", "eXIf: CRC"}) {
    if (std::string_view(message).find(damage) != std::string_view::npos) on_error(png, message);
  }
}

void on_read(png_structp png, png_bytep to, std::size_t count) {
  std::ranges::copy(take(*static_cast<std::string_view*>(png_get_io_ptr(png)), count),
                    reinterpret_cast<char*>(to));
}

struct Reader {
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning);
  png_infop info = png_create_info_struct(png);

  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }
};

/// Skips text and the like, and keeps as they are the chunks that read_metadata looks at.
void choose_chunks(png_structp png) {
  constexpr auto kRaw = "acTL\0fcTL\0eXIf\0gAMA\0cHRM\0sRGB\0cICP\0"sv;
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, unsigned_data(kRaw), kRaw.size() / 5);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, unsigned_data("iCCP"), 1);
}

void read_metadata(const Reader& reader, FileInfo& info) {
  png_charp profile_name = nullptr;
  int compression = 0;
  png_bytep profile = nullptr;
  png_uint_32 profile_size = 0;
  if (png_get_iCCP(reader.png, reader.info, &profile_name, &compression, &profile, &profile_size) != 0) {
    info.metadata.icc_profile = bytes_at(profile, profile_size);
  }

  png_unknown_chunkp chunks = nullptr;
  const int count = png_get_unknown_chunks(reader.png, reader.info, &chunks);
  int frames = 0;
  bool still_is_a_frame = false;
  for (const png_unknown_chunk& chunk : std::span(chunks, count)) {
    const std::string_view name = bytes_at(chunk.name, 4);
    const std::string_view data = bytes_at(chunk.data, chunk.size);
    if (name == "acTL") {
      frames = static_cast<int>(std::min(big_endian(data, 0, 4), PNG_UINT_31_MAX - 1));
    } else if (name == "fcTL") {
      still_is_a_frame |= (chunk.location & PNG_AFTER_IDAT) == 0;
    } else if (name == "eXIf") {
      info.orientation = exif_orientation(data);
    } else {
      info.metadata.png_colour_chunks.emplace(name, data);
    }
  }
  info.images = std::max(1, still_is_a_frame ? frames : frames + 1);
}

}  // namespace

void decode_png(Decoding& file) {
  const Reader reader;
  if (reader.info == nullptr) throw std::bad_alloc();
  png_structp png = reader.png;
  std::string_view rest = file.bytes;
  png_set_read_fn(png, &rest, on_read);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // Ours apply, with a better message.
  png_set_chunk_malloc_max(png, png_get_chunk_malloc_max(png) + rest.size());
  png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
  choose_chunks(png);

  png_read_info(png, reader.info);
  const Size size =
      file.checked_size(png_get_image_width(png, reader.info), png_get_image_height(png, reader.info));
  png_set_expand(png);
  png_set_swap(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, reader.info);

  const Type type = png_get_bit_depth(png, reader.info) == 16 ? Type::u16 : Type::u8;
  const View image = file.allocate(size.width, size.height, png_get_channels(png, reader.info), type);
  for (int pass = 0; pass < passes; ++pass) {
    for (int y = 0; y < size.height; ++y) png_read_row(png, image.row<png_byte>(y), nullptr);
  }
  png_read_end(png, reader.info);
  read_metadata(reader, file.info);
  file.info.images = std::max(file.info.images, 1 + count_following(rest, kPngSignature));
}

}  // namespace halotile::io
