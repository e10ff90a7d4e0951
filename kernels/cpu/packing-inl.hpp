// Rows of values into rows of samples, for each SIMD target. AVX2 narrows a single vector slowly, and four at
// once quickly.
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

/// As as_sample, on `value(0)` to `value(3)`. Each half of the result comes from that half of the four.
template <class Value>
HWY_INLINE Vec256<std::uint8_t> bytes_by_halves(Value value) {
  const auto level = [&](int i) HWY_ATTR {
    const auto values = value(i);
    if constexpr (std::is_same_v<TFromV<decltype(values)>, float>) {
      // In this order NaN stays, and then converts to the lowest integer.
      return _mm256_cvtps_epi32(_mm256_min_ps(_mm256_set1_ps(highest_of(Type::u8)), values.raw));
    } else {
      return values.raw;
    }
  };
  const __m256i levels[] = {level(0), level(1), level(2), level(3)};
  return {_mm256_packus_epi16(_mm256_packs_epi32(levels[0], levels[1]),
                              _mm256_packs_epi32(levels[2], levels[3]))};
}

#endif

/// As map_row with as_sample. In a short row, `map` may be called up to kLine positions past the end.
template <bool kFinite = false, class D, class In, class Sample, class Map>
HWY_INLINE void map_to_samples(D d, const In* in, Sample* out, int count, Map map) {
#if HWY_TARGET == HWY_AVX2
  if constexpr (sizeof(Sample) == 1 && sizeof(TFromD<D>) == 4) {
    return map_row(Full256<Sample>(), in, out, count, [&](const In* from, std::ptrdiff_t x) HWY_ATTR {
      const auto bytes = bytes_by_halves(
          [&](std::ptrdiff_t i) HWY_ATTR { return map(from + i * kLanes<D>, x + i * kLanes<D>); });
      return Vec256<Sample>{
          _mm256_permutevar8x32_epi32(bytes.raw, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))};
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
