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

/// For any point operation; null for other passes.
std::unique_ptr<const Schedule> tone_schedule(const Pass& pass);

/// For Luma, and without alpha for Rescale and the Difference of integers; null for other passes.
std::unique_ptr<const Schedule> point_schedule(const Pass& pass);

/// For any Extremum; null for other passes.
std::unique_ptr<const Schedule> extremum_schedule(const Pass& pass);

/// For the smallest medians, and for a Rank whose window is small enough; each is null for other passes.
std::unique_ptr<const Schedule> rank_network_schedule(const Pass& pass);
std::unique_ptr<const Schedule> rank_merge_schedule(const Pass& pass);

/// For any Rank; null for other passes.
std::unique_ptr<const Schedule> rank_histogram_schedule(const Pass& pass);

/// For RangeMean, for EdgeTrace, and for the passes of levels.hpp; each is null for other passes.
std::unique_ptr<const Schedule> bilateral_schedule(const Pass& pass);
std::unique_ptr<const Schedule> canny_schedule(const Pass& pass);
std::unique_ptr<const Schedule> level_schedule(const Pass& pass);

/// For a Resample that is no warp, and for one that is; each is null for other passes.
std::unique_ptr<const Schedule> resize_schedule(const Pass& pass);
std::unique_ptr<const Schedule> warp_schedule(const Pass& pass);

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
