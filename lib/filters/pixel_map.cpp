#include <fmt/core.h>

#include <utility>

#include "halotile/error.hpp"
#include "halotile/filters.hpp"
#include "halotile/frame.hpp"
#include "lib/frames/layout.hpp"
#include "lib/frames/shortage.hpp"

namespace halotile {
namespace {

/// The parts' channels, one after another, are x and y.
std::shared_ptr<const std::vector<float>> positions_in(std::initializer_list<ConstView> parts) {
  const Shape& first = parts.begin()->shape;
  const Shape wanted{first.width, first.height, parts.size() == 1 ? 2 : 1, Type::f32};
  for (const ConstView& part : parts) {
    validate_input(part);
    if (part.shape == wanted) continue;
    throw InvalidArgument(fmt::format("the map is {}, but must be {}, with a position for each output pixel",
                                      to_string(part.shape), to_string(wanted)));
  }
  const Shape both{first.width, first.height, 2, Type::f32};
  auto positions = with_typed_shortages([&] { return std::make_shared<std::vector<float>>(both.samples()); });
  View channel(positions->data(), both);
  channel.shape = wanted;
  for (const ConstView& part : parts) {
    copy(part, channel);
    channel.data += sizeof(float);
  }
  return positions;
}

}  // namespace

PixelMap::PixelMap(const ConstView& positions, std::string name)
    : size_{positions.shape.width, positions.shape.height},
      name_(std::move(name)),
      positions_(positions_in({positions})) {}

PixelMap::PixelMap(const ConstView& x, const ConstView& y)
    : size_{x.shape.width, x.shape.height}, positions_(positions_in({x, y})) {}

}  // namespace halotile
