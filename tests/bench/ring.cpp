#include "ring.hpp"

#include <algorithm>
#include <cstdint>
#include <span>

#include "halotile/pipeline.hpp"
#include "kernels/plan.hpp"

namespace halotile::bench {
namespace {

constexpr std::size_t kRingBytes = std::size_t{256} << 20;  // Of inputs, and again of outputs.
constexpr std::size_t kMostSlots = 2048;                    // Tiny frames measure only the call.
constexpr std::size_t kPageBytes = 4096;

std::size_t ceil_div(std::size_t count, std::size_t unit) { return (count + unit - 1) / unit; }

// A hash of the position: a gigabyte takes a fraction of a second.
std::uint32_t random_bits(std::size_t position) {
  auto bits = static_cast<std::uint32_t>(position) * 0x9e3779b1U;
  bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
  return bits ^ (bits >> 16);
}

template <class Word, class FromBits>
View random_frame(Buffer& buffer, const Shape& shape, FromBits from_bits) {
  const std::size_t count = ceil_div(bytes_of(shape), sizeof(Word));
  if (buffer.reserve(count * sizeof(Word))) {
    const std::span words(reinterpret_cast<Word*>(buffer.data()), count);
    for (std::size_t i = 0; i < count; ++i) words[i] = from_bits(random_bits(i));
  }
  return buffer.frame(shape);
}

}  // namespace

std::size_t bytes_of(const Shape& shape) { return shape.samples() * size_of(shape.type); }

bool Buffer::reserve(std::size_t bytes) {
  if (bytes <= capacity_) return false;
  // A frame is one allocation, so its rows can serve as a flat run of bytes.
  constexpr int kRowBytes = 1 << 20;
  frame_ = Frame();
  capacity_ = 0;
  frame_ = Frame({kRowBytes, static_cast<int>(ceil_div(bytes + 2 * kGuardBytes, kRowBytes))}, memory_);
  capacity_ = bytes;
  return true;
}

View Buffer::frame(const Shape& shape) {
  reserve(bytes_of(shape));
  return {data(), shape, 0, memory_};
}

View Noise::frame(const Shape& shape) {
  if (shape.type != Type::f32) {
    return random_frame<std::uint32_t>(integers_, shape, [](std::uint32_t bits) { return bits; });
  }
  return random_frame<float>(floats_, shape,
                             [](std::uint32_t bits) { return static_cast<float>(bits >> 8) * 0x1p-24F; });
}

View Wallpaper::frame(const Shape& shape) {
  if (frame_.shape == shape) return frame_;
  ConstView picture = picture_;
  picture.alpha = Alpha::independent;
  const Convert convert{shape.type, kernels::opaque_of(shape.type) / kernels::opaque_of(picture.shape.type)};
  const Pipeline pipeline = shape.channels == 1 ? Pipeline{Gray{}, convert} : Pipeline{convert};
  const Frame converted = pipeline(picture, {.device = Device::cpu()});
  const ConstView tile = converted;

  frame_ = buffer_.frame(shape);
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      for (int c = 0; c < shape.channels; ++c) {
        std::copy_n(tile.address(x % tile.shape.width, y % tile.shape.height, c % tile.shape.channels),
                    size_of(shape.type), frame_.address(x, y, c));
      }
    }
  }
  return frame_;
}

void Ring::fill(const ConstView& image, const Shape& output, std::size_t offset) {
  slot_bytes_ = ceil_div(std::max(bytes_of(image.shape), bytes_of(output)) + offset, kPageBytes) * kPageBytes;
  slots_ = std::clamp<std::size_t>(kRingBytes / slot_bytes_, 1, kMostSlots);
  // Fresh host memory faults at its first write, which must not fall into a timed call.
  for (Buffer* buffer : {&inputs_, &outputs_}) {
    const std::size_t bytes = slots_ < kMostSlots ? std::max(kRingBytes, slot_bytes_) : slots_ * slot_bytes_;
    if (buffer->reserve(bytes) && memory_ != Memory::device) std::fill_n(buffer->data(), bytes, std::byte{1});
  }
  first_ = {View(inputs_.data() + offset, image.shape, 0, memory_),
            View(outputs_.data() + offset, output, 0, memory_), offset};
  turn_ = 0;
  copy(image, next().in);
  for (std::size_t slot = 1; slot < slots_; ++slot) copy(first_.in, next().in);
}

Slot Ring::next() {
  const std::size_t distance = turn_++ % slots_ * slot_bytes_;
  Slot slot = first_;
  slot.in.data += distance;
  slot.out.data += distance;
  return slot;
}

}  // namespace halotile::bench
