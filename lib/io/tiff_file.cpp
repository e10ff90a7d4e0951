#include "tiff_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

#include "bytes.hpp"
#include "deflate.hpp"

namespace halotile::io {
namespace {

TiffFile& file_of(void* handle) { return *static_cast<TiffFile*>(handle); }

/// These decoders only warn of missing and damaged data, and make up the rest.
bool warns_of_damage(std::string_view module, std::string_view message) {
  // libjpeg gives only a block's first warning, so a harmless one could hide damage.
  return module == "JPEGLib" || module.starts_with("Fax") || module == "PackBitsDecode" ||
         message.starts_with("Improper JPEG") || message.starts_with("Only decoded");
}

bool warns_of_lost_tag(std::string_view message) {
  return message.contains("tag ignored") &&
         (message.contains("\"Predictor\"") || message.contains("\"ColorMap\""));
}

std::string message_of(const char* format, va_list values) {
  std::array<char, 256> message{};
  std::vsnprintf(message.data(), message.size(), format, values);
  std::ranges::replace(message, '\n', ' ');
  return message.data();
}

}  // namespace

TiffFile::TiffFile(std::string_view bytes) : bytes_(bytes), size_(bytes.size()) { open("rm"); }

TiffFile::TiffFile(int output, bool big) : output_(output) { open(big ? "wl8" : "wl"); }

void TiffFile::open(const char* mode) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                 TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  const auto close = [](thandle_t) { return 0; };
  tiff_.reset(
      TIFFClientOpenExt("TIFF", mode, this, read, write, seek, close, size, nullptr, nullptr, options.get()));
  check_tags(tiff_ != nullptr);
}

void TiffFile::append(std::string_view bytes) {
  position_ = size_;
  check(write(this, const_cast<char*>(bytes.data()), std::ssize(bytes)) >= 0);
}

void TiffFile::check(bool succeeded) const {
  if (truncated_) throw_truncated();
  if (succeeded && error_.empty()) return;
  const std::string cause = error_.empty() ? "libtiff gives no cause" : error_;
  throw FileError(output_ >= 0 ? cause
                               : fmt::format("the TIFF is corrupt or of an unsupported kind ({})", cause));
}

void TiffFile::check_tags(bool succeeded) {
  if (succeeded) error_ = lost_tag_;
  check(succeeded);
}

void TiffFile::check_block(std::uint32_t block, std::uint64_t wanted, std::uint64_t most) {
  const auto compression = field<std::uint16_t>(TIFFTAG_COMPRESSION);
  const std::uint64_t stored = TIFFGetStrileByteCount(*this, block);
  if (stored == 0) {
    throw FileError(
        "the TIFF lacks a strip or a tile. It is corrupt, or else sparse and must be saved whole");
  }
  if (compression == COMPRESSION_NONE && stored < wanted)
    throw FileError("the TIFF is corrupt: a strip or a tile is too short");
  if (compression != COMPRESSION_ADOBE_DEFLATE && compression != COMPRESSION_DEFLATE) return;
  std::string_view stream = slice(bytes_, TIFFGetStrileOffset(*this, block), stored);
  std::string reversed;
  if (field<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB) {
    stream = reversed = stream;
    TIFFReverseBits(reinterpret_cast<std::uint8_t*>(reversed.data()), std::ssize(reversed));
  }
  const std::optional<std::uint64_t> size = inflated_size(stream, most);
  if (!size) throw FileError("the TIFF is corrupt: its deflated data is damaged");
  if (*size > wanted) set(TIFFTAG_DEFLATE_SUBCODEC, DEFLATE_SUBCODEC_ZLIB);
}

tmsize_t TiffFile::read(thandle_t self, void* to, tmsize_t count) {
  TiffFile& file = file_of(self);
  if (file.output_ >= 0) {  // To link a page to the one before.
    const tmsize_t got = ::pread(file.output_, to, count, static_cast<off_t>(file.position_));
    file.position_ += std::max<tmsize_t>(got, 0);
    return got;
  }
  const std::size_t copied =
      file.bytes_.copy(static_cast<char*>(to), count, std::min(file.position_, file.bytes_.size()));
  file.position_ += copied;
  file.truncated_ |= copied < static_cast<std::size_t>(count);
  return static_cast<tmsize_t>(copied);
}

tmsize_t TiffFile::write(thandle_t self, void* from, tmsize_t count) {
  TiffFile& file = file_of(self);
  for (std::string_view rest = bytes_at(from, count); !rest.empty();) {
    const ssize_t written =
        ::pwrite(file.output_, rest.data(), rest.size(), static_cast<off_t>(file.position_));
    if (written < 0) {
      if (file.error_.empty()) file.error_ = std::generic_category().message(errno);
      return -1;
    }
    rest.remove_prefix(written);
    file.position_ += written;
  }
  file.size_ = std::max(file.size_, file.position_);
  return count;
}

toff_t TiffFile::seek(thandle_t self, toff_t offset, int origin) {
  TiffFile& file = file_of(self);
  if (origin == SEEK_CUR) offset += file.position_;
  if (origin == SEEK_END) offset += file.size_;
  return file.position_ = offset;
}

toff_t TiffFile::size(thandle_t self) { return file_of(self).size_; }

int TiffFile::on_error(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format,
                       va_list values) {
  std::string& first = file_of(self).error_;
  if (first.empty()) first = message_of(format, values);
  return 1;
}

int TiffFile::on_warning(TIFF* /*tiff*/, void* self, const char* module, const char* format, va_list values) {
  std::string& first = file_of(self).error_;
  const std::string message = message_of(format, values);
  if (first.empty() && module != nullptr && warns_of_damage(module, message)) first = message;
  if (warns_of_lost_tag(message)) file_of(self).lost_tag_ = message;
  return 1;
}

}  // namespace halotile::io
