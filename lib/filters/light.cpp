#include "lib/filters/light.hpp"

#include <cmath>

#include "lib/filters/precision.hpp"

namespace halotile {

using kernels::Image;
using kernels::is_unsigned;
using kernels::opaque_of;

Image in_linear_light(Graph& graph, const Image& image) {
  const Type type = image.format.type;
  if (type == Type::f32) return image;
  const kernels::Format out = retyped(image.format, Type::f32);
  if (is_unsigned(type)) return graph.add(kernels::DecodeSrgb{opaque_of(type)}, out, image);
  return graph.add(kernels::Rescale{}, out, image);
}

Border in_linear_light(Border border, Type type) {
  border.value = held_in(type, border.value);
  if (!is_unsigned(type)) return border;
  const double white = opaque_of(type);
  const double coded = border.value / white;
  return {border.mode, white * (coded < 0.04045 ? coded / 12.92 : std::pow((coded + 0.055) / 1.055, 2.4))};
}

Image light_stored_as(Graph& graph, const Image& image, Type type) {
  if (image.format.type == type) return image;
  const kernels::Format out = retyped(image.format, type);
  if (is_unsigned(type)) return graph.add(kernels::EncodeSrgb{opaque_of(type)}, out, image);
  return graph.add(kernels::Rescale{}, out, image);
}

}  // namespace halotile
