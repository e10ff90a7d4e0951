#pragma once

#include <cstddef>

#include "halotile/frame.hpp"

namespace halotile {

/// Memory that holds one frame after another, and grows to the largest so far.
class Buffer {
 public:
  /// The start of that many bytes, and the kind of memory that they turned out to be. They keep no content.
  /// `gpu` is the one for device memory.
  View reserve(std::size_t bytes, Memory memory, int gpu = Device::kCurrent);
  /// The same, laid out as a Frame is.
  View frame(const Shape& shape, Memory memory, int gpu = Device::kCurrent);

 private:
  Frame block_;
  Memory asked_ = Memory::host;
};

}  // namespace halotile
