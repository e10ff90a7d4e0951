#include "stb.hpp"

#include <fmt/core.h>

#include <climits>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <vector>

#include "bytes.hpp"

namespace halotile::io {
namespace {

/// Owns what stb allocates on this thread until it goes out of scope, so that a callback may throw.
class Arena {
 public:
  Arena() { current = this; }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { current = nullptr; }

  static void* allocate(std::size_t size) {
    void* block =
        current->blocks_.emplace_back(std::calloc(std::max<std::size_t>(size, 1), 1), std::free).get();
    if (block == nullptr) throw std::bad_alloc();
    return block;
  }

  static void* reallocate(const void* old, std::size_t old_size, std::size_t size) {
    void* block = allocate(size);
    if (old != nullptr) std::memcpy(block, old, std::min(old_size, size));
    return block;
  }

 private:
  static inline thread_local Arena* current = nullptr;
  std::vector<std::unique_ptr<void, void (*)(void*)>> blocks_;
};

}  // namespace
}  // namespace halotile::io

#define STBI_MALLOC halotile::io::Arena::allocate
#define STBI_REALLOC_SIZED halotile::io::Arena::reallocate
#define STBI_FREE(block) static_cast<void>(block)
#define STBI_ONLY_BMP
#define STBI_ONLY_GIF
#define STBI_ONLY_HDR
#define STBI_ONLY_PSD
#define STBI_ONLY_TGA
#define STBI_NO_STDIO
#define STBI_FAILURE_USERMSG
#define STB_IMAGE_STATIC
#define STBIW_MALLOC STBI_MALLOC
#define STBIW_REALLOC_SIZED STBI_REALLOC_SIZED
#define STBIW_FREE STBI_FREE
#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

namespace halotile::io {
namespace {

/// On its own, stb reads zeros past the end of a file: it accepts the image, or loops for ever.
struct Source {
  std::string_view rest;
  const char* lookahead = nullptr;  ///< stb's own buffer, which it fills first and may not need in full.

  static int read(void* self, char* to, int wanted) {
    Source& source = *static_cast<Source*>(self);
    if (source.lookahead == nullptr) source.lookahead = to;
    const std::size_t count =
        to == source.lookahead ? std::clamp<std::size_t>(source.rest.size(), 1, wanted) : wanted;
    std::ranges::copy(take(source.rest, count), to);
    return static_cast<int>(count);
  }
  static void skip(void* self, int count) { take(static_cast<Source*>(self)->rest, count); }
  static int eof(void* self) { return static_cast<Source*>(self)->rest.empty() ? 1 : 0; }
};

[[noreturn]] void throw_failure() {
  const char* reason = stbi_failure_reason();
  throw FileError(fmt::format("it is corrupt or of an unsupported kind ({})",
                              reason != nullptr && *reason != '\0' ? reason : "bad data"));
}

}  // namespace

Frame stb_decode(std::string_view bytes, const Decoding& file, Type type, int channels) {
  constexpr stbi_io_callbacks kCallbacks{Source::read, Source::skip, Source::eof};
  const Arena arena;
  int width = 0;
  int height = 0;
  int stored = 0;
  const int head_bytes = static_cast<int>(std::min<std::size_t>(bytes.size(), INT_MAX));
  if (stbi_info_from_memory(unsigned_data(bytes), head_bytes, &width, &height, &stored) == 0) throw_failure();
  file.checked_size(width, std::abs(std::int64_t{height}));  // A top-down BMP has a negative height.

  const auto load = [&](auto* loader) -> const void* {
    Source source{bytes};
    return loader(&kCallbacks, &source, &width, &height, &stored, channels);
  };
  const void* pixels = type == Type::f32   ? load(stbi_loadf_from_callbacks)
                       : type == Type::u16 ? load(stbi_load_16_from_callbacks)
                                           : load(stbi_load_from_callbacks);
  if (pixels == nullptr) throw_failure();
  return Frame::copy_of({pixels, {width, height, channels != 0 ? channels : stored, type}},
                        file.options.memory);
}

void stb_encode(FileFormat format, const ConstView& image, OutputFile& file) {
  constexpr std::int64_t kMostPixels = std::int64_t{1} << 28;  // stb counts bytes in an int.
  const auto [width, height, channels, type] = image.shape;
  if (std::int64_t{width} * height > kMostPixels) {
    throw LimitExceeded(fmt::format("{} is written up to {} pixels, not {}x{}. Write a .png or .npy file",
                                    to_string(format), kMostPixels, width, height));
  }
  const Arena arena;
  void* packed = Arena::allocate(image.shape.row_bytes() * height);
  copy(image, View(packed, image.shape));

  stbi_write_func* const sink = [](void* to, void* data, int size) {
    static_cast<OutputFile*>(to)->write(bytes_at(data, size));
  };
  // They fail only for an empty image, or through the sink.
  if (format == FileFormat::hdr) {
    stbi_write_hdr_to_func(sink, &file, width, height, channels, static_cast<const float*>(packed));
  } else if (format == FileFormat::bmp) {
    stbi_write_bmp_to_func(sink, &file, width, height, channels, packed);
  } else {
    stbi_write_tga_to_func(sink, &file, width, height, channels, packed);
  }
}

void drop_alpha(Frame& frame) {
  ConstView colour = frame;
  --colour.shape.channels;
  frame = Frame::copy_of(colour, frame.memory());
}

}  // namespace halotile::io
