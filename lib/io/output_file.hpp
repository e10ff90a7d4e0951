#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "descriptor.hpp"
#include "halotile/io.hpp"

namespace halotile::io {

/// Where a write to some path lands.
struct Target {
  enum Kind : std::uint8_t { new_file, old_file, device };

  Kind kind = new_file;
  std::filesystem::path path;     ///< Of the file itself, not of a link to it.
  std::optional<int> descriptor;  ///< Of a device that is already open.

  /// Throws FileError, with the cause alone, if it cannot be written.
  explicit Target(const Sink& sink);
};

/// A file that takes its target's place on `commit`, and otherwise leaves no trace.
class OutputFile {
 public:
  explicit OutputFile(Target target);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void flush();
  /// The new file, to seek, read and write in instead of calling `write`. A device has none.
  std::optional<int> draft() const;
  void commit();
  /// For those who write around the buffer.
  int descriptor() const { return file_.get(); }

 private:
  int open();
  void write_through(std::string_view bytes);

  Target target_;
  std::filesystem::path draft_;  ///< Empty for a device, and after `commit`.
  Descriptor file_;
  std::string buffer_;
};

}  // namespace halotile::io
