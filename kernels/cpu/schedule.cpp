#include "kernels/cpu/schedule.hpp"

#include "kernels/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/schedule.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/schedules-inl.hpp"

namespace halotile::kernels::cpu::HWY_NAMESPACE {
namespace {

std::unique_ptr<const Schedule> fastest_schedule(const Pass& pass) {
  if (!std::holds_alternative<Linear>(pass.operation)) return point_schedule(pass);
  if (auto small = small_schedule(pass)) return small;
  if (auto gaussian = gaussian_schedule(pass)) return gaussian;
  if (auto box = box_schedule(pass)) return box;
  return general_schedule(pass);
}

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace
}  // namespace halotile::kernels::cpu::HWY_NAMESPACE

#if HWY_ONCE
namespace halotile::kernels::cpu {

HWY_EXPORT(fastest_schedule);
HWY_EXPORT(target_name);

std::unique_ptr<const Schedule> schedule(const Pass& pass) {
  return HWY_DYNAMIC_DISPATCH(fastest_schedule)(pass);
}

std::string simd_target() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace halotile::kernels::cpu
#endif
