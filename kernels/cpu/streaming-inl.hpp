// Loops that do so little that they wait for memory, for each SIMD target.
#if defined(HALOTILE_CPU_STREAMING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HALOTILE_CPU_STREAMING_INL
#undef HALOTILE_CPU_STREAMING_INL
#else
#define HALOTILE_CPU_STREAMING_INL
#endif

#include "kernels/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {

/// The hardware's own prefetching begins anew on each page.
inline constexpr std::ptrdiff_t kBytesAhead = 2048;

/// From the bytes at hand to those that are prefetched. The defaults suit rows that follow one another.
struct Ahead {
  std::ptrdiff_t in = 2 * kBytesAhead;
  std::ptrdiff_t out = kBytesAhead;
};

template <int kSamples, class Sample>
HWY_INLINE void prefetch(const Sample* samples, std::ptrdiff_t bytes_ahead) {
  for (std::size_t at = 0; at < kSamples * sizeof(Sample); at += kLine)
    __builtin_prefetch(reinterpret_cast<const std::byte*>(samples) + bytes_ahead + at);
}

/// `map`, prefetching both rows as it goes.
template <int kStride = 1, class D, class In, class Out, class Map>
HWY_INLINE auto prefetching(D, const In* in, Out* out, Map map, Ahead ahead = {}) {
  return [=](const In* samples, std::ptrdiff_t x) HWY_ATTR {
    prefetch<kStride * kLanes<D>>(in + x * kStride, ahead.in);
    prefetch<kLanes<D>>(out + x, ahead.out);
    return map(samples, x);
  };
}

/// As map_row, from an image to an image.
template <int kStride = 1, class D, class In, class Out, class Map>
HWY_INLINE void stream_row(D d, const In* in, Out* out, int count, Map map, Ahead ahead = {}) {
  map_row<kStride>(d, in, out, count, prefetching<kStride>(d, in, out, map, ahead));
}

HWY_INLINE void stream_bytes(const std::byte* in, std::byte* out, int count, Ahead ahead = {}) {
  const ScalableTag<std::uint8_t> d;
  if (count < 2 * kLine || kLanes<decltype(d)> == 1) return static_cast<void>(std::memcpy(out, in, count));
  stream_row(
      d, reinterpret_cast<const std::uint8_t*>(in), reinterpret_cast<std::uint8_t*>(out), count,
      [d](const std::uint8_t* bytes, std::ptrdiff_t) HWY_ATTR { return LoadU(d, bytes); }, ahead);
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
