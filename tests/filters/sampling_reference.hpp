// The steps that move pixels, in float64 and from their documentation, at positions in f32.
#pragma once

#include <concepts>

#include "halotile/filters.hpp"
#include "tests/support/images.hpp"

namespace halotile::test {

template <class Filter, class... Filters>
concept AnyOf = (std::same_as<Filter, Filters> || ...);

template <class Filter>
concept MovingStep = AnyOf<Filter, Resize, PyrDown, PyrUp, Rotate, Affine, Perspective, Remap, Crop, Flip>;

inline constexpr const char* kMovingSteps[] = {"resize",      "pyr-down", "pyr-up", "rotate", "affine",
                                               "perspective", "remap",    "crop",   "flip"};

struct Moved {
  Shape shape;
  Samples values = {};      ///< Not rounded.
  Samples magnitudes = {};  ///< sum|weight x sample|
  bool copies = false;      ///< Each value is a sample.
};

/// `outside` stands for a constant border's value.
Moved moved_by(const Step& step, const Shape& shape, const Samples& samples, double outside);

double border_value_of(const MovingStep auto& step) {
  if constexpr (requires { step.border; }) return step.border.value;
  return 0;
}

}  // namespace halotile::test
