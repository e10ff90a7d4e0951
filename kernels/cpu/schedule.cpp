#include "kernels/cpu/schedule.hpp"

#include "kernels/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/schedule.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/schedules-inl.hpp"

namespace halotile::kernels::cpu::HWY_NAMESPACE {
namespace {

std::unique_ptr<const Schedule> fastest_schedule(const Pass& pass) {
  if (auto point = point_schedule(pass)) return point;
  if (auto tones = tone_schedule(pass)) return tones;
  if (auto extremum = extremum_schedule(pass)) return extremum;
  if (auto network = rank_network_schedule(pass)) return network;
  if (auto merges = rank_merge_schedule(pass)) return merges;
  if (auto histograms = rank_histogram_schedule(pass)) return histograms;
  if (auto bilateral = bilateral_schedule(pass)) return bilateral;
  if (auto canny = canny_schedule(pass)) return canny;
  if (auto level = level_schedule(pass)) return level;
  if (auto resize = resize_schedule(pass)) return resize;
  if (auto warp = warp_schedule(pass)) return warp;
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
