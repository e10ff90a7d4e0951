// NVIDIA's own filters, the peer on the GPU.
#pragma once

#include "rig.hpp"

namespace halotile::bench {

/// Every way that NPP offers to run the pipeline's one step on device slots like this one, with the only
/// border that it has, replicate. The ways work in `scratch`. A call that NPP declines throws Declined.
std::vector<Way> npp_ways(const Pipeline& pipeline, const Slot& like, Stream stream, Buffer& scratch);

std::string why_no_npp();

}  // namespace halotile::bench
