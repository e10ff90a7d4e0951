// Unrolled networks on vectors of keys, for each SIMD target. Include kernels/network.hpp before Highway.
#if defined(HALOTILE_CPU_NETWORKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HALOTILE_CPU_NETWORKS_INL
#undef HALOTILE_CPU_NETWORKS_INL
#else
#define HALOTILE_CPU_NETWORKS_INL
#endif

#include "kernels/cpu/keys-inl.hpp"
#include "kernels/cpu/schedule.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {

#define HALOTILE_MATH HWY_INLINE
#include "kernels/network-inl.hpp"
#undef HALOTILE_MATH

inline constexpr int kVectorBytes = kLanes<ScalableTag<std::uint32_t>> * 4;

struct LaneOrder {
  // clang-format off
  template <class V> HWY_INLINE V least(V a, V b) const { return Min(a, b); }
  template <class V> HWY_INLINE V most(V a, V b) const { return Max(a, b); }
  template <class V> HWY_INLINE V other(V a, V b, V /*least*/, int /*turn*/) const { return Max(a, b); }
  // clang-format on
};

/// The bits to invert for the order of samples of `type`.
template <class Key>
Key flipped_bits(Type type) {
  return static_cast<Key>(type == Type::s16 ? kSignsOfPair : 0);
}

template <template <class Key> class OnKeys>
std::unique_ptr<const Schedule> schedule_for_keys(const Pass& pass) {
  if (pass.in.type == Type::u8) return std::make_unique<OnKeys<std::uint8_t>>(pass);
  if (pass.in.type == Type::f32) return std::make_unique<OnKeys<std::int32_t>>(pass);
  return std::make_unique<OnKeys<std::uint16_t>>(pass);
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
