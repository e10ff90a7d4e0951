// The memory that the benchmark works in.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include "halotile/frame.hpp"

namespace halotile::bench {

std::size_t bytes_of(const Shape& shape);

/// Memory of one kind that is kept from row to row.
class Buffer {
 public:
  /// Readable on both sides of the bytes: some NPP filters read outside their image.
  static constexpr std::size_t kGuardBytes = std::size_t{4} << 20;

  explicit Buffer(Memory memory) : memory_(memory) {}

  /// Growing loses the contents, and returns true.
  bool reserve(std::size_t bytes);
  std::byte* data() { return frame_.view().data + kGuardBytes; }
  /// A packed frame at the start of the buffer, which grows to hold it.
  View frame(const Shape& shape);

 private:
  Memory memory_;
  Frame frame_;
  std::size_t capacity_ = 0;
};

/// Random frames in host memory: integers over their whole range, floats from 0 to 1.
class Noise {
 public:
  /// Valid until the next call.
  View frame(const Shape& shape);

 private:
  Buffer integers_{Memory::host};
  Buffer floats_{Memory::host};
};

/// A picture repeated over frames in host memory, in the ranges of Noise.
class Wallpaper {
 public:
  explicit Wallpaper(Frame picture) : picture_(std::move(picture)) {}

  /// One channel is the picture's luma; more take its channels in turn. Valid until the next call.
  View frame(const Shape& shape);

 private:
  Frame picture_;
  Buffer buffer_{Memory::host};
  View frame_;
};

/// Packed input and output frames.
struct Slot {
  View in;
  View out;
  std::size_t offset = 0;  ///< Of both from an aligned address.

  /// What a copy must read and write to move as many bytes as the filter. Both frames have room for it.
  /// A step that changes the size is measured against a copy of the larger frame.
  std::size_t copy_bytes() const {
    const bool resizes = in.shape.width != out.shape.width || in.shape.height != out.shape.height;
    return resizes ? std::max(bytes_of(in.shape), bytes_of(out.shape))
                   : (bytes_of(in.shape) + bytes_of(out.shape)) / 2;
  }
};

/// Hands out slots in turn, over more memory than a cache holds, so that no call finds its frame there.
class Ring {
 public:
  explicit Ring(Memory memory) : memory_(memory), inputs_(memory), outputs_(memory) {}

  Memory memory() const { return memory_; }
  /// Puts `image` into every slot's input.
  void fill(const ConstView& image, const Shape& output, std::size_t offset);
  Slot next();
  std::size_t slots() const { return slots_; }

 private:
  Memory memory_;
  Buffer inputs_;
  Buffer outputs_;
  Slot first_;
  std::size_t slot_bytes_ = 0;
  std::size_t slots_ = 0;
  std::size_t turn_ = 0;
};

}  // namespace halotile::bench
