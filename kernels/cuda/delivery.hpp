#pragma once

#include "kernels/cuda/image.hpp"

namespace halotile::kernels::cuda {

/// Consecutive results down that a thread keeps in registers.
inline constexpr int kOutputs = kGroup;

/// What a kernel needs to turn a linear filter's sums into the target's samples.
template <class Sum>
struct Delivery {
  bool already_finished = false;  ///< The scaling would change nothing.
  Scaling<Sum> scaling;
  Combine combine = Combine::none;
  Sharpening sharpening;
  Source original;
  Target target;

  Delivery(const Linear& filter, const Source& from, const Target& to)
      : already_finished(filter.finish == Finish{}),
        scaling(filter.finish),
        combine(filter.combine),
        sharpening(filter.sharpening),
        original(from),
        target(to) {}
};

}  // namespace halotile::kernels::cuda
