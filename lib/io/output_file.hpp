#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "descriptor.hpp"

namespace halotile::io {

/// Where a write to some path lands.
struct Target {
  enum Kind : std::uint8_t { new_file, old_file, device };

  Kind kind = new_file;
  std::filesystem::path path;  ///< Of the file itself, not of a link to it.

  /// Throws FileError, with the cause alone, if it cannot be written.
  explicit Target(const std::filesystem::path& name);
};

/// A file that takes its target's place on `commit`, and otherwise leaves no trace.
class OutputFile {
 public:
  explicit OutputFile(Target target);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  int open();
  void flush();
  void write_through(std::string_view bytes);

  Target target_;
  std::filesystem::path draft_;  ///< Empty for a device, and after `commit`.
  Descriptor file_;
  std::string buffer_;
};

}  // namespace halotile::io
