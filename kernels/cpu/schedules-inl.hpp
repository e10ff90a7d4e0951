// The schedules to choose from, for each SIMD target.
#if defined(HALOTILE_CPU_SCHEDULES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HALOTILE_CPU_SCHEDULES_INL
#undef HALOTILE_CPU_SCHEDULES_INL
#else
#define HALOTILE_CPU_SCHEDULES_INL
#endif

#include <hwy/highway.h>

#include "kernels/cpu/schedule.hpp"

namespace halotile::kernels::cpu::HWY_NAMESPACE {

/// For Luma and Rescale.
std::unique_ptr<const Schedule> point_schedule(const Pass& pass);

/// For any Linear.
std::unique_ptr<const Schedule> general_schedule(const Pass& pass);

/// For the commonest passes with small square kernels; null for any other Linear.
std::unique_ptr<const Schedule> small_schedule(const Pass& pass);

/// For an exact box; null for any other Linear.
std::unique_ptr<const Schedule> box_schedule(const Pass& pass);

/// For an 8-bit blur whose weights are 256ths; null for any other Linear.
std::unique_ptr<const Schedule> gaussian_schedule(const Pass& pass);

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE

#endif
