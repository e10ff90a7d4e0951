#pragma once

#include <string_view>

#include "halotile/io.hpp"

namespace halotile::io {

/// A file's bytes, mapped, so that a header is judged without reading what follows it.
class InputFile {
 public:
  /// Throws FileError with the cause alone.
  explicit InputFile(const Source& source);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  std::string_view bytes() const { return bytes_; }
  /// Lets go of the memory that holds what has been read. It can still be read again.
  void release_memory() const;

 private:
  void* mapping_ = nullptr;
  std::string_view bytes_;
};

}  // namespace halotile::io
