#include "halotile/view.hpp"

#include <fmt/core.h>

#include <array>

#include "halotile/error.hpp"
#include "halotile/limits.hpp"

namespace halotile {

std::string_view to_string(Type type) {
  constexpr std::array<std::string_view, 4> kNames{"u8", "u16", "s16", "f32"};
  return kNames.at(static_cast<std::size_t>(type));
}

std::string_view to_string(Memory memory) {
  constexpr std::array<std::string_view, 4> kNames{"host", "pinned", "device", "unified"};
  return kNames.at(static_cast<std::size_t>(memory));
}

std::string to_string(const Shape& shape) {
  return fmt::format("{}x{} {}c{}", shape.width, shape.height, to_string(shape.type), shape.channels);
}

void validate(const Shape& shape) {
  if (shape.type > Type::f32) throw InvalidArgument("the image's type must be u8, u16, s16 or f32");
  if (shape.width < 1 || shape.height < 1) {
    throw InvalidArgument(
        fmt::format("the image is {}x{}, but must be at least 1x1", shape.width, shape.height));
  }
  if (shape.width > limits::kSide || shape.height > limits::kSide) {
    throw LimitExceeded(fmt::format("the image is {}x{}, but the limit for a side is {} pixels", shape.width,
                                    shape.height, limits::kSide));
  }
  if (shape.channels < 1 || shape.channels > limits::kChannels) {
    throw InvalidArgument(
        fmt::format("the image has {} channels, but must have 1 to {}", shape.channels, limits::kChannels));
  }
}

template <class Byte>
BasicView<Byte> BasicView<Byte>::crop(const Rect& area) const {
  if (area.x < 0 || area.y < 0 || area.width < 1 || area.height < 1 || area.width > shape.width - area.x ||
      area.height > shape.height - area.y) {
    throw InvalidArgument(fmt::format("the crop {}x{}+{}+{} does not lie inside the {}x{} image", area.width,
                                      area.height, area.x, area.y, shape.width, shape.height));
  }
  BasicView part = *this;
  part.data = address(area.x, area.y);
  part.shape.width = area.width;
  part.shape.height = area.height;
  return part;
}

template struct BasicView<std::byte>;
template struct BasicView<const std::byte>;

}  // namespace halotile
