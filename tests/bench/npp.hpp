// NVIDIA's own filters, the peer on the GPU.
#pragma once

#include <deque>

#include "rig.hpp"

namespace halotile::bench {

/// Every way that NPP offers to run the pipeline on device slots like this one, with the only
/// border that it has, replicate. Each step works in its own `scratch`. A call that NPP declines throws
/// Declined.
std::vector<Way> npp_ways(const Pipeline& pipeline, const Slot& like, Stream stream,
                          std::deque<Buffer>& scratch);

std::string why_no_npp();

}  // namespace halotile::bench
