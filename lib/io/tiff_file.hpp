#pragma once

#include <tiffio.h>

#include <cstdarg>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace halotile::io {

/// libtiff on bytes in memory or an open file. It prints nothing; `check` turns what it reported into an
/// exception.
class TiffFile {
 public:
  /// For reading.
  explicit TiffFile(std::string_view bytes);
  /// For writing a little-endian TIFF into an empty file, as a BigTIFF if `big`.
  TiffFile(int output, bool big);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  ~TiffFile() = default;

  operator TIFF*() const { return tiff_.get(); }

  std::uint64_t length() const { return size_; }
  /// Writes bytes of our own at the end.
  void append(std::string_view bytes);

  /// Throws if a call failed, or if it went on past damage.
  void check(bool succeeded) const;
  /// The same after reading a page's tags, of which libtiff leaves out those that are damaged.
  void check_tags(bool succeeded);

  /// Call before decoding `wanted` bytes of a strip or a tile, which may hold up to `most`. libtiff reads
  /// past the end of an uncompressed one. It takes a deflated one that holds more without its checksum, and
  /// then leaves some of those bytes unwritten.
  void check_block(std::uint32_t block, std::uint64_t wanted, std::uint64_t most);

  /// The tag's value, TIFF's default for it, or else `absent`. `Value` must be libtiff's type for the tag.
  template <class Value>
  Value field(std::uint32_t tag, Value absent = {}) const {
    TIFFGetFieldDefaulted(*this, tag, &absent);
    return absent;
  }

  template <class... Values>
  void set(std::uint32_t tag, Values... values) {
    check(TIFFSetField(*this, tag, values...) != 0);
  }

 private:
  void open(const char* mode);
  static tmsize_t read(thandle_t self, void* to, tmsize_t count);
  static tmsize_t write(thandle_t self, void* from, tmsize_t count);
  static toff_t seek(thandle_t self, toff_t offset, int origin);
  static toff_t size(thandle_t self);
  static int on_error(TIFF* tiff, void* self, const char* module, const char* format, va_list values);
  static int on_warning(TIFF* tiff, void* self, const char* module, const char* format, va_list values);

  std::string_view bytes_;
  int output_ = -1;
  std::uint64_t size_ = 0;
  std::uint64_t position_ = 0;
  bool truncated_ = false;
  std::string error_;
  std::string lost_tag_;  // The warning about one that decides the pixels.
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};  // Last, since closing uses the rest.
};

}  // namespace halotile::io
