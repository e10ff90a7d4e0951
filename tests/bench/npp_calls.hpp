// What the files that call NPP share.
#pragma once

#include <nppdefs.h>

#include "rig.hpp"

// NPP spells the channels in each name.
#define HALOTILE_NPP(name) (channels == 1 ? name##_C1R_Ctx : channels == 3 ? name##_C3R_Ctx : name##_C4R_Ctx)

namespace halotile::bench {

inline void require(NppStatus status) {
  if (status != NPP_SUCCESS) throw Declined();
}

/// For Resize and Rotate; empty for other steps.
std::vector<Way> npp_sampling_ways(const Step& step, const Slot& like, const NppStreamContext& context);

/// For the steps of a chain that have no rows of their own: Gray, and a Gradient with its Threshold.
std::vector<Way> npp_link_ways(std::span<const Step> steps, std::size_t index, const Slot& like,
                               const NppStreamContext& context);

}  // namespace halotile::bench
