#pragma once

#include "kernels/sampling.hpp"

namespace halotile {

/// The size of what `how` makes of an image. Throws InvalidArgument for a crop that leaves the image, and
/// LimitExceeded for a side that is too long.
Size sampled_size(const kernels::Sampling& how, Size in);

}  // namespace halotile
