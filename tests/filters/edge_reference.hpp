// The steps that keep edges, find them, or part light from dark: slowly, in float64, from their
// documentation.
#pragma once

#include <concepts>

#include "reference.hpp"

namespace halotile::test {

template <class Filter>
concept EdgeStep =
    std::same_as<Filter, Bilateral> || std::same_as<Filter, Guided> || std::same_as<Filter, Canny> ||
    std::same_as<Filter, Threshold> || std::same_as<Filter, Adaptive> || std::same_as<Filter, Normalize>;

/// A step's input, without its alpha channel.
struct Colours {
  Shape shape;  ///< Its type is the one that the samples are held in.
  Type type;    ///< That they stand for.
  Samples samples;
  Samples alphas;      ///< From 0 to 1, for each sample.
  double outside = 0;  ///< The constant border, as the step sees it.
  /// How far the library's samples may be from these, since it decodes or weighs them in f32.
  double doubt = 0;
};

/// Where results lie before they are rounded. A mask has two values where a rounding error may decide.
struct Bounds {
  Samples low;
  Samples high;
  Type type;
  double scale = 0;  ///< What errors in f32 are relative to; 0 for a mask.
};

Bounds bounds_of(const Bilateral& step, const Colours& in);
Bounds bounds_of(const Guided& step, const Colours& in);
Bounds bounds_of(const Canny& step, const Colours& in);
Bounds bounds_of(const Threshold& step, const Colours& in);
Bounds bounds_of(const Adaptive& step, const Colours& in);
Bounds bounds_of(const Normalize& step, const Colours& in);

/// The border's value, for a step that has one.
double border_value(const EdgeStep auto& step) {
  if constexpr (requires { step.border; }) return step.border.value;
  return 0;
}

}  // namespace halotile::test
