// Which passes can share a launch, and the stages that they become.
#pragma once

#include <optional>
#include <span>

#include "kernels/cuda/band.hpp"
#include "kernels/cuda/stages.hpp"

namespace halotile::kernels::cuda {

struct Fusion {
  std::size_t passes = 0;
  StageList list;
  Bands bands;
};

/// The longest run from passes[first] on that one launch can take: it reads one earlier image, and later
/// passes read only its last result. It may be a single pass.
std::optional<Fusion> longest_fusion(std::span<const Pass> passes, std::size_t first, const Gpu& gpu);

}  // namespace halotile::kernels::cuda
