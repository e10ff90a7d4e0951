#pragma once

#include <filesystem>
#include <string_view>

namespace halotile::io {

/// A file's bytes, mapped, so that a header is judged without reading what follows it.
class InputFile {
 public:
  /// Throws FileError with the cause alone.
  explicit InputFile(const std::filesystem::path& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  std::string_view bytes() const { return {static_cast<const char*>(mapping_), size_}; }

 private:
  void* mapping_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace halotile::io
