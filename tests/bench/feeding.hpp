// How an application hands its frames to a pipeline.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ring.hpp"

namespace halotile::bench {

struct Feeding {
  enum Kind : std::uint8_t {
    frame,        ///< One `run` for each.
    call,         ///< The same, but only the host's time counts.
    batch,        ///< One `run` for `images` of one size.
    mixed_batch,  ///< The same bytes, as images of many sizes.
    stream,       ///< Through a FrameStream.
  };

  Kind kind = frame;
  int images = 1;
  std::string_view steps;  ///< The rest of the case's name.
};

/// From a name such as "batch 256 gaussian 5". Throws InvalidArgument.
Feeding feeding_of(std::string_view name);

/// A frame that holds all the images of one call, one below the other.
Shape stacked(Shape image, const Feeding& feeding);

/// The images that a slot of stacked frames holds.
struct Batch {
  Batch(const Slot& slot, const Feeding& feeding);

  Slot slot(int image) const;

  Slot all;
  std::vector<ConstView> in;
  std::vector<View> out;
};

}  // namespace halotile::bench
