// Samples into vectors and back, for each SIMD target.
#if defined(HALOTILE_CPU_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HALOTILE_CPU_LANES_INL
#undef HALOTILE_CPU_LANES_INL
#else
#define HALOTILE_CPU_LANES_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstring>
#include <limits>
#include <type_traits>

#include "kernels/cpu/rows.hpp"
#include "kernels/plan.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {

using namespace hwy::HWY_NAMESPACE;

#define HALOTILE_MATH HWY_INLINE
#define HALOTILE_UNROLL HWY_UNROLL
#include "kernels/arithmetic-inl.hpp"
#undef HALOTILE_UNROLL
#undef HALOTILE_MATH

template <class D>
inline constexpr int kLanes = static_cast<int>(MaxLanes(D()));

template <class Sample>
inline constexpr Type kTypeOf = std::is_same_v<Sample, std::uint8_t>    ? Type::u8
                                : std::is_same_v<Sample, std::uint16_t> ? Type::u16
                                : std::is_same_v<Sample, std::int16_t>  ? Type::s16
                                                                        : Type::f32;

/// The same numbers in the lanes of `d`. Integers saturate; a float that becomes an integer is a whole one.
template <class D, class V>
HWY_INLINE Vec<D> converted(D d, V value) {
  using From = TFromV<V>;
  using To = TFromD<D>;
  constexpr bool kBothAlike = std::is_floating_point_v<From> == std::is_floating_point_v<To>;
  if constexpr (std::is_same_v<From, To>) {
    return value;
  } else if constexpr (!kBothAlike && !std::is_same_v<From, std::int32_t> &&
                       !std::is_same_v<To, std::int32_t>) {
    return converted(d, converted(Rebind<std::int32_t, D>(), value));
  } else if constexpr (sizeof(From) == sizeof(To)) {
    return ConvertTo(d, value);
  } else if constexpr (sizeof(From) < sizeof(To)) {
    return PromoteTo(d, value);
  } else if constexpr (std::is_same_v<To, float> && HWY_TARGET >= HWY_EMU128) {
    // Highway's portable DemoteTo turns infinities into the largest float.
    std::array<From, kLanes<D>> wide;
    std::array<To, kLanes<D>> narrow;
    StoreU(value, Rebind<From, D>(), wide.data());
    for (int lane = 0; lane < kLanes<D>; ++lane) narrow[lane] = static_cast<To>(wide[lane]);
    return LoadU(d, narrow.data());
  } else {
    return DemoteTo(d, value);
  }
}

template <class D, class T>
HWY_INLINE Vec<D> load_as(D d, const T* from) {
  return converted(d, LoadU(Rebind<T, D>(), from));
}

/// The low bits of each i32, for levels that are known to be in the range of `Sample`.
template <class Sample, class D>
HWY_INLINE Vec<Rebind<Sample, D>> truncated(D, Vec<D> levels) {
  const Rebind<hwy::MakeUnsigned<Sample>, D> narrow;
  return BitCast(Rebind<Sample, D>(), TruncateTo(narrow, BitCast(Rebind<std::uint32_t, D>(), levels)));
}

/// A value as the sample that stands for it: its nearest level, or an f32 with the one NaN.
/// `kFinite` promises that no value is NaN.
template <class Sample, bool kFinite = false, class D>
HWY_INLINE Vec<Rebind<Sample, D>> as_sample(D d, Vec<D> value) {
  const Rebind<Sample, D> samples;
  const Rebind<std::int32_t, D> integers;
  if constexpr (std::is_same_v<Sample, float>) {
    return with_one_nan(samples, converted(samples, value));
  } else if constexpr (std::is_same_v<TFromD<D>, float>) {
    // Adding 1.5 * 2^23 rounds as nearest_level does, and leaves the level in the low bits.
    const auto level =
        kFinite ? saturated(d, value, kTypeOf<Sample>) : nearest_level(d, value, kTypeOf<Sample>);
    return truncated<Sample>(d, Add(level, Set(d, 0x1.8p23F)));
  } else if constexpr (std::is_same_v<TFromD<D>, double>) {
    return truncated<Sample>(integers, converted(integers, nearest_level(d, value, kTypeOf<Sample>)));
  } else {
    return truncated<Sample>(d, saturated(d, value, kTypeOf<Sample>));
  }
}

/// A copy of `how`, which neither divides nor rounds ties up, that lets the compiler know it.
template <class Sum>
HWY_INLINE Scaling<Sum> only_multiplying(Scaling<Sum> how) {
  how.divisor = 1;
  how.half_up = false;
  return how;
}

/// Writes `count` outputs, a vector of `d` at a time, each from `kStride` inputs. `map` takes a pointer to
/// a vector's inputs and its position. Neither row is touched past its end.
template <int kStride = 1, class D, class In, class Out, class Map>
HWY_INLINE void map_row(D, const In* in, Out* out, int count, Map map) {
  const Rebind<Out, D> outputs;
  if (count < kLanes<D>) {
    if (count <= 0) return;
    std::array<In, std::size_t{kLanes<D>} * kStride> whole_in{};
    std::array<Out, kLanes<D>> whole_out;
    std::memcpy(whole_in.data(), in, sizeof(In) * count * kStride);
    StoreU(map(whole_in.data(), 0), outputs, whole_out.data());
    std::memcpy(out, whole_out.data(), sizeof(Out) * count);
    return;
  }
  const std::ptrdiff_t last = count - kLanes<D>;
  HWY_UNROLL(2)
  for (std::ptrdiff_t x = 0; x < last; x += kLanes<D>) StoreU(map(in + x * kStride, x), outputs, out + x);
  StoreU(map(in + last * kStride, last), outputs, out + last);  // It may overlap the one before.
}

template <class Sample, class Lane>
void widen(const std::byte* samples, int count, Lane* out) {
  const ScalableTag<Lane> d;
  map_row(d, reinterpret_cast<const Sample*>(samples), out, count,
          [d](const Sample* in, std::ptrdiff_t) HWY_ATTR { return load_as(d, in); });
}

/// Reads the next row of `source` into a scratch row whose lanes hold its samples: those of 16 bits are for
/// u8.
template <class Lane>
void read_row(Source& source, Lane* out) {
  auto* convert = &widen<std::uint8_t, Lane>;
  if constexpr (sizeof(Lane) > 2) {
    convert = with_sample_type(source.type(), []<class Sample>(Sample) { return &widen<Sample, Lane>; });
  }
  for (const Source::Piece& piece : source.next_row()) {
    if (piece.count > 0) convert(piece.samples, piece.to_take(kLanes<ScalableTag<Lane>>), out);
    out += piece.count;
  }
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
