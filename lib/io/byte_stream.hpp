#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "descriptor.hpp"

namespace halotile::io {

/// Lets a pipe hold more of a frame, so that its two ends wake each other less often.
void widen_pipe(int descriptor);

/// A pipe or a file, read from front to back. It never waits for more bytes than it was asked for.
/// Errors give the cause alone.
class ByteStream {
 public:
  /// "-" is standard input. Opening a named pipe waits for its writer.
  explicit ByteStream(const std::filesystem::path& path);

  /// What has arrived and is not yet taken: at least `count` bytes, unless the stream ends first.
  std::string_view peek(std::size_t count);
  void skip(std::size_t count) { taken_ += count; }
  /// Returns how much of `bytes` was filled: all, unless the stream ends first.
  std::size_t take(std::span<char> bytes);

  /// Ends the stream, also for a thread that is waiting on it.
  void cancel() const;

 private:
  std::size_t read_some(std::span<char> bytes);

  Descriptor file_;
  Descriptor cancelled_;
  std::string buffer_;
  std::size_t taken_ = 0;
};

}  // namespace halotile::io
