// The passes of the steps that keep edges, find them, or part light from dark.
#pragma once

#include "halotile/filters.hpp"
#include "lib/filters/graph.hpp"

namespace halotile {

/// Of the bilateral filter's disk.
int radius_of(const Bilateral& step);

/// Of a step that fills an unsigned type's range, when it is given `in`.
constexpr Type unsigned_for(Type in) { return in == Type::u16 ? Type::u16 : Type::u8; }

/// Each adds a step's passes on `in`, and gives its last image.
struct EdgeLowering {
  Graph& graph;
  kernels::Image in;
  Type type;  ///< That `in` stands for.
  bool in_light;

  kernels::Image operator()(const Bilateral& step) const;
  kernels::Image operator()(const Guided& step) const;
  kernels::Image operator()(const Canny& step) const;
  kernels::Image operator()(const Threshold& step) const;
  kernels::Image operator()(const Adaptive& step) const;
  kernels::Image operator()(const Normalize& step) const;
};

}  // namespace halotile
