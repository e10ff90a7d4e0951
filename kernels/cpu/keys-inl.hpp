// The keys of kernels/order.hpp in vectors, for each SIMD target. They are unsigned for integer samples, and
// i32 for f32. A sample's `flipped` bits are inverted first.
#if defined(HALOTILE_CPU_KEYS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HALOTILE_CPU_KEYS_INL
#undef HALOTILE_CPU_KEYS_INL
#else
#define HALOTILE_CPU_KEYS_INL
#endif

#include "kernels/cpu/lanes-inl.hpp"
#include "kernels/order.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {

/// As float_bits_of.
template <class D>
HWY_INLINE Vec<D> float_bits(D d, Vec<D> keys) {
  return Xor(keys, And(BroadcastSignBit(keys), Set(d, INT32_MAX)));
}

template <class D>
HWY_INLINE Vec<D> to_keys([[maybe_unused]] D d, Vec<D> bits, Vec<D> flipped) {
  const Vec<D> turned = Xor(bits, flipped);
  if constexpr (sizeof(TFromD<D>) == 4) {
    const auto nan = Gt(And(bits, Set(d, INT32_MAX)), Set(d, kInfinityKey));
    return IfThenElse(nan, Set(d, kNanKey), float_bits(d, turned));
  }
  return turned;
}

template <class D>
HWY_INLINE Vec<D> from_keys([[maybe_unused]] D d, Vec<D> keys, Vec<D> flipped) {
  if constexpr (sizeof(TFromD<D>) == 4) {
    return IfThenElse(Eq(keys, Set(d, kNanKey)), keys, Xor(float_bits(d, keys), flipped));
  }
  return Xor(keys, flipped);
}

/// The next row of `source`, into a scratch row.
template <class Key>
HWY_NOINLINE void read_keys(Source& source, Key* to, Key flipped) {
  const ScalableTag<Key> d;
  for (const Source::Piece& piece : source.next_row()) {
    map_row(d, reinterpret_cast<const Key*>(piece.samples), to, piece.to_take(kLanes<decltype(d)>),
            [=](const Key* in, std::ptrdiff_t)
                HWY_ATTR { return to_keys(d, LoadU(d, in), Set(d, flipped)); });
    to += piece.count;
  }
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
