#include "npp.hpp"

namespace halotile::bench {

std::vector<Way> npp_ways(const Pipeline& /*pipeline*/, const Slot& /*like*/, Stream /*stream*/,
                          std::deque<Buffer>& /*scratch*/) {
  return {};
}

std::string why_no_npp() { return "this build lacks NPP; configure with -DHALOTILE_NPP_ROOT=DIR"; }

}  // namespace halotile::bench
