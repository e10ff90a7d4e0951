#pragma once

#include <stdexcept>

#pragma GCC visibility push(default)
namespace halotile {

/// The base of everything that halotile throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A parameter, shape or view that makes no sense.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// A request past one of the limits in limits.hpp.
class LimitExceeded : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

/// A CUDA call failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// A GPU was asked for, but the build, the driver or the machine has none to offer.
class DeviceUnavailable : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// Host or GPU memory ran out.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// A file could not be read or written.
class FileError : public Error {
 public:
  using Error::Error;
};

}  // namespace halotile
#pragma GCC visibility pop
