// Rows of values into rows of samples, for each SIMD target. AVX2 narrows a single vector slowly, and several
// at once quickly.
#if defined(HALOTILE_CPU_PACKING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HALOTILE_CPU_PACKING_INL
#undef HALOTILE_CPU_PACKING_INL
#else
#define HALOTILE_CPU_PACKING_INL
#endif

#include "kernels/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
#if HWY_TARGET == HWY_AVX2

/// Integers that a saturating pack turns into what as_sample gives.
template <class Sample, bool kFinite = false, class V>
HWY_INLINE __m256i to_pack(V values) {
  if constexpr (std::is_same_v<TFromV<V>, float>) {
    if constexpr (std::is_signed_v<Sample> && !kFinite) values = IfThenZeroElse(IsNaN(values), values);
    // In this order NaN stays, and then converts to the lowest integer.
    return _mm256_cvtps_epi32(_mm256_min_ps(_mm256_set1_ps(highest_of(kTypeOf<Sample>)), values.raw));
  } else {
    return values.raw;
  }
}

/// The samples for `value(0)`, `value(1)` and so on, as many as fill a vector. Each half of the result comes
/// from that half of the values.
template <class Sample, bool kFinite = false, class Value>
HWY_INLINE Vec256<Sample> packed_by_halves(Value value) {
  const auto at = [&](int i) HWY_ATTR { return to_pack<Sample, kFinite>(value(i)); };
  if constexpr (sizeof(Sample) == 1) {
    return {_mm256_packus_epi16(_mm256_packs_epi32(at(0), at(1)), _mm256_packs_epi32(at(2), at(3)))};
  } else {
    return {std::is_signed_v<Sample> ? _mm256_packs_epi32(at(0), at(1)) : _mm256_packus_epi32(at(0), at(1))};
  }
}

#endif

/// As map_row with as_sample. In a short row, `map` may be called up to kLine positions past the end.
template <bool kFinite = false, class D, class In, class Sample, class Map>
HWY_INLINE void map_to_samples(D d, const In* in, Sample* out, int count, Map map) {
#if HWY_TARGET == HWY_AVX2
  if constexpr (std::is_integral_v<Sample> && sizeof(TFromD<D>) == 4) {
    return map_row(Full256<Sample>(), in, out, count, [&](const In* from, std::ptrdiff_t x) HWY_ATTR {
      const auto halves = packed_by_halves<Sample, kFinite>(
          [&](std::ptrdiff_t i) HWY_ATTR { return map(from + i * kLanes<D>, x + i * kLanes<D>); });
      if constexpr (sizeof(Sample) == 2) return Vec256<Sample>{_mm256_permute4x64_epi64(halves.raw, 0xD8)};
      return Vec256<Sample>{
          _mm256_permutevar8x32_epi32(halves.raw, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))};
    });
  }
#endif
  map_row(d, in, out, count, [&](const In* from, std::ptrdiff_t x) HWY_ATTR {
    return as_sample<Sample, kFinite>(d, map(from, x));
  });
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
