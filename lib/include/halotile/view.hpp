#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "halotile/pixel.hpp"

#pragma GCC visibility push(default)
namespace halotile {

enum class Memory : std::uint8_t {
  host,     ///< Ordinary pageable memory.
  pinned,   ///< Page-locked host memory, which crosses the bus faster and without blocking.
  device,   ///< GPU memory; the CPU cannot touch it.
  unified,  ///< One pointer for the CPU and the GPU.
};

/// Which of the first three channels is red. Only Gray and the file writers care.
enum class ChannelOrder : std::uint8_t { rgb, bgr };

/// What the last of two or four channels is. Images of one or three channels have no alpha.
enum class Alpha : std::uint8_t {
  independent,  ///< A channel like the others, as in OpenCV.
  /// Opacity, from 0 to the type's largest value, or to 1 in f32. The colours are not multiplied by it.
  /// Filters weigh colours by it, so that what it hides stays hidden.
  straight,
};

struct Shape {
  int width = 0;
  int height = 0;
  int channels = 1;
  Type type = Type::u8;

  constexpr std::ptrdiff_t pixel_bytes() const { return std::ptrdiff_t{channels} * size_of(type); }
  constexpr std::ptrdiff_t row_bytes() const { return width * pixel_bytes(); }
  constexpr std::int64_t samples() const { return std::int64_t{width} * height * channels; }
  friend bool operator==(const Shape&, const Shape&) = default;
};

std::string_view to_string(Type type);
std::string_view to_string(Memory memory);
/// As in "640x480 u8c3".
std::string to_string(const Shape& shape);

/// Throws InvalidArgument unless the shape has pixels and is within the limits.
void validate(const Shape& shape);

/// Pixels that someone else owns. A view is a whole image: nothing outside it is read or written.
/// Strides are in bytes, of any sign and alignment.
template <class Byte>
struct BasicView {
  Byte* data = nullptr;  ///< The first sample of the top left pixel.
  Shape shape;
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t pixel_stride = 0;
  std::ptrdiff_t channel_stride = 0;
  Memory memory = Memory::host;
  ChannelOrder order = ChannelOrder::rgb;
  Alpha alpha = Alpha::independent;

  using Pointer = std::conditional_t<std::is_const_v<Byte>, const void*, void*>;

  BasicView() = default;

  /// Interleaved rows, `pitch` bytes apart; 0 means that they are packed.
  BasicView(Pointer pixels, const Shape& image, std::ptrdiff_t pitch = 0, Memory kind = Memory::host)
      : data(static_cast<Byte*>(pixels)),
        shape(image),
        row_stride(pitch != 0 ? pitch : image.row_bytes()),
        pixel_stride(image.pixel_bytes()),
        channel_stride(size_of(image.type)),
        memory(kind) {}

  /// A View converts to a ConstView.
  template <class Other>
  BasicView(const BasicView<Other>& other)
    requires std::is_convertible_v<Other*, Byte*>
      : data(other.data),
        shape(other.shape),
        row_stride(other.row_stride),
        pixel_stride(other.pixel_stride),
        channel_stride(other.channel_stride),
        memory(other.memory),
        order(other.order),
        alpha(other.alpha) {}

  Byte* address(int x, int y, int channel = 0) const {
    return data + y * row_stride + x * pixel_stride + channel * channel_stride;
  }

  /// The samples of row `y`, for an interleaved view.
  template <class Sample>
  auto* row(int y) const {
    return reinterpret_cast<std::conditional_t<std::is_const_v<Byte>, const Sample, Sample>*>(address(0, y));
  }

  /// Whether the samples of a row follow one another without gaps.
  bool interleaved() const {
    return pixel_stride == shape.pixel_bytes() &&
           (shape.channels == 1 || channel_stride == size_of(shape.type));
  }

  /// Part of the image, without a copy. Throws InvalidArgument unless `area` lies inside.
  BasicView crop(const Rect& area) const;
};

using View = BasicView<std::byte>;
using ConstView = BasicView<const std::byte>;

}  // namespace halotile
#pragma GCC visibility pop
