// Into linear light and out of it. Of the types, only u8 and u16 hold sRGB.
#pragma once

#include "lib/filters/graph.hpp"

namespace halotile {

/// As f32; adds a pass unless the image has that type.
kernels::Image in_linear_light(Graph& graph, const kernels::Image& image);

/// The same for a constant border around an image of `type`.
Border in_linear_light(Border border, Type type);

/// Linear light as samples of `type`; adds a pass unless the image has that type.
kernels::Image light_stored_as(Graph& graph, const kernels::Image& image, Type type);

}  // namespace halotile
