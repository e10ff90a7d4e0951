// POSIX files, with exceptions.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "halotile/error.hpp"

namespace halotile::io {

[[noreturn]] inline void throw_errno() { throw FileError(std::generic_category().message(errno)); }

/// The result of a system call that did not fail.
template <class Result>
Result checked(Result result) {
  if (result < 0) throw_errno();
  return result;
}

class Descriptor {
 public:
  explicit Descriptor(int descriptor) : descriptor_(descriptor) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  int get() const { return descriptor_; }
  /// Network file systems report a failed write only here.
  void close() { checked(::close(std::exchange(descriptor_, -1))); }

 private:
  int descriptor_;
};

}  // namespace halotile::io
