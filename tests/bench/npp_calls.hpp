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

}  // namespace halotile::bench
