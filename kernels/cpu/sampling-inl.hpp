// What the sampling schedules share, for each SIMD target.
#if defined(HALOTILE_CPU_SAMPLING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HALOTILE_CPU_SAMPLING_INL
#undef HALOTILE_CPU_SAMPLING_INL
#else
#define HALOTILE_CPU_SAMPLING_INL
#endif

#include "kernels/cpu/lanes-inl.hpp"
#include "kernels/cpu/resizer.hpp"
#include "kernels/warping.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {

#define HALOTILE_MATH HWY_INLINE
#define HALOTILE_UNROLL HWY_UNROLL
#define HALOTILE_LAMBDA HWY_ATTR
#include "kernels/interpolation-inl.hpp"
#undef HALOTILE_LAMBDA
#undef HALOTILE_UNROLL
#undef HALOTILE_MATH

/// For most 8-bit means of 2x2; null for anything else.
std::unique_ptr<const Resizer> halving_resizer(const Resizing& how, Format format, Size out);

/// For Resizing::none.
std::unique_ptr<const Resizer> picking_resizer(const Resizing& how, Format format, Size out);

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
