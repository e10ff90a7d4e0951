#include "kernels/cpu/schedule.hpp"

#include "kernels/cpu/schedules.hpp"
#include "kernels/cpu/targets.hpp"

#include <hwy/highway.h>

namespace halotile::kernels::cpu {

std::unique_ptr<const Schedule> schedule(const Pass& pass) {
  return std::holds_alternative<Linear>(pass.operation) ? general_schedule(pass) : point_schedule(pass);
}

std::string simd_target() {
  const std::int64_t usable = hwy::SupportedTargets() & HWY_TARGETS;
  return hwy::TargetName(usable & -usable);  // The lowest bit is the best target.
}

}  // namespace halotile::kernels::cpu
