#include "tiff_file.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdio>
#include <new>

#include "bytes.hpp"

namespace halotile::io {
namespace {

TiffFile& file_of(void* handle) { return *static_cast<TiffFile*>(handle); }

/// These decoders only warn of missing and damaged data, and make up the rest.
bool warns_of_damage(std::string_view module, std::string_view message) {
  if (module == "JPEGLib") {
    return message.starts_with("Corrupt") || message.starts_with("Premature") ||
           message.starts_with("Inconsistent");
  }
  return module.starts_with("Fax") || module == "PackBitsDecode" || message.starts_with("Improper JPEG");
}

std::string message_of(const char* format, va_list values) {
  std::array<char, 256> message{};
  std::vsnprintf(message.data(), message.size(), format, values);
  std::ranges::replace(message, '\n', ' ');
  return message.data();
}

}  // namespace

TiffFile::TiffFile(std::string_view bytes) : bytes_(bytes) { open("rm"); }

TiffFile::TiffFile(std::string& output, bool big) : output_(&output) { open(big ? "w8" : "w"); }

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

void TiffFile::check(bool succeeded) const {
  if (out_of_memory_) throw std::bad_alloc();
  if (truncated_ && output_ == nullptr) throw_truncated();
  if (succeeded && error_.empty()) return;
  const std::string cause = error_.empty() ? "libtiff gives no cause" : error_;
  throw FileError(
      output_ != nullptr ? cause : fmt::format("the TIFF is corrupt or of an unsupported kind ({})", cause));
}

void TiffFile::check_tags(bool succeeded) {
  if (succeeded) error_.clear();
  check(succeeded);
}

tmsize_t TiffFile::read(thandle_t self, void* to, tmsize_t count) {
  TiffFile& file = file_of(self);
  const std::size_t copied =
      file.bytes_.copy(static_cast<char*>(to), count, std::min(file.position_, file.bytes_.size()));
  file.position_ += copied;
  file.truncated_ |= copied < static_cast<std::size_t>(count);
  return static_cast<tmsize_t>(copied);
}

tmsize_t TiffFile::write(thandle_t self, void* from, tmsize_t count) {
  TiffFile& file = file_of(self);
  if (file.output_ == nullptr) return -1;
  try {
    file.output_->resize(std::max(file.output_->size(), file.position_ + count));
  } catch (const std::bad_alloc&) {
    file.out_of_memory_ = true;
    return -1;
  }
  std::ranges::copy(bytes_at(from, count), file.output_->data() + file.position_);
  file.position_ += count;
  file.bytes_ = *file.output_;
  return count;
}

toff_t TiffFile::seek(thandle_t self, toff_t offset, int origin) {
  TiffFile& file = file_of(self);
  if (origin == SEEK_CUR) offset += file.position_;
  if (origin == SEEK_END) offset += file.bytes_.size();
  return file.position_ = offset;
}

toff_t TiffFile::size(thandle_t self) { return file_of(self).bytes_.size(); }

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
  return 1;
}

}  // namespace halotile::io
