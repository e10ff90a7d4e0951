// The filters' arithmetic, written once for both devices.
//
// It has no include guard: each SIMD target and the GPU include it inside their own namespace, after
// kernels/plan.hpp and <limits>, with HALOTILE_MATH and HALOTILE_UNROLL defined their way, and with
// Highway's operations in scope. `d` describes the lanes of V; on the GPU, V is one number.

/// A floating-point sum as the value that it stands for.
template <class D, class V, class Sum>
HALOTILE_MATH V finished(D d, V sum, const Scaling<Sum>& how) {
  const V value = how.divisor == 1 ? MulAdd(sum, Set(d, how.scale), Set(d, how.offset))
                                   : Add(Div(sum, Set(d, how.divisor)), Set(d, how.offset));
  return how.half_up ? Floor(Add(value, Set(d, Sum{0.5}))) : value;
}

/// A fixed-point sum as the nearest integer, ties to even.
template <class D, class V>
HALOTILE_MATH V finished(D d, V sum, const Scaling<std::int32_t>& how) {
  // Only a tie is one short of the next level, and it gets there if its own level is odd.
  const V biased = Add(sum, Set(d, how.bias));
  const V minus_odd = ShiftRightSame(Mul(biased, Set(d, how.to_sign)), 31);
  return ShiftRightSame(Sub(biased, minus_odd), how.shift);
}

/// Four terms, `apart` places from each other; see kGroup.
template <class Term>
HALOTILE_MATH auto tree(Term term, int first, int apart) {
  return Add(Add(term(first), term(first + apart)), Add(term(first + 2 * apart), term(first + 3 * apart)));
}

/// One run down for a whole group of outputs; see kGroup. `row(i)` gives r[i].
template <class D, class V, class Row>
HALOTILE_MATH void shared_run(D d, int taps, Row row, V (&sums)[kGroup]) {
  V chain = row(kGroup - 1);
  HALOTILE_UNROLL(8)
  for (int i = kGroup; i < taps; ++i) chain = Add(chain, row(i));
  sums[kGroup - 1] = chain;
  HALOTILE_UNROLL(16)
  for (int i = kGroup - 2; i >= 0; --i) sums[i] = Add(sums[i + 1], row(i));
  chain = Set(d, 0);
  HALOTILE_UNROLL(16)
  for (int i = 1; i < kGroup; ++i) {
    chain = Add(chain, row(taps + i - 1));
    sums[i] = Add(sums[i], chain);
  }
}

/// An exact f64 sum without its lowest `bits`; see Linear::dropped_bits.
template <class D, class V>
HALOTILE_MATH V coarsened(D d, V sum, int bits) {
  const auto unit = static_cast<double>(1 << bits);
  return Mul(Floor(MulAdd(sum, Set(d, 1 / unit), Set(d, 0.5))), Set(d, unit));
}

template <class D, class V>
HALOTILE_MATH V saturated(D d, V value, Type type) {
  using Lane = TFromD<D>;
  return Min(Max(value, Set(d, static_cast<Lane>(lowest_of(type)))),
             Set(d, static_cast<Lane>(highest_of(type))));
}

/// The level of an integer `type` nearest to a floating-point value, ties to even; NaN gives 0.
template <class D, class V>
HALOTILE_MATH V nearest_level(D d, V value, Type type) {
  return Round(saturated(d, IfThenZeroElse(IsNaN(value), value), type));
}

/// Devices differ in the NaNs that they produce, so one is stored for all.
template <class D, class V>
HALOTILE_MATH V with_one_nan(D d, V value) {
  return IfThenElse(IsNaN(value), Set(d, std::numeric_limits<float>::quiet_NaN()), value);
}

template <class V>
HALOTILE_MATH V magnitude(V x, V y) {
  return Sqrt(MulAdd(x, x, Mul(y, y)));
}

/// In f32. Scaling the difference, not each image, leaves flat areas exactly as they are.
template <class D, class V>
HALOTILE_MATH V sharpened(D d, V source, V blurred, const Sharpening& how) {
  const V detail = Sub(source, blurred);
  return IfThenElse(Lt(Abs(detail), Set(d, how.threshold)), source,
                    MulAdd(detail, Set(d, how.amount), source));
}

/// In f32.
template <class D, class V>
HALOTILE_MATH V rescaled(D d, V value, const Rescale& how) {
  const V scaled = MulAdd(value, Set(d, how.scale), Set(d, how.offset));
  return how.absolute ? Abs(scaled) : scaled;
}

/// Rec. 601 luma of integer samples in i32. Unsigned types take OpenCV's 15-bit weights. It has none for s16,
/// which has room for 16 bits, and needs them to stay within a level.
template <class D, class V>
HALOTILE_MATH V integer_luma(D d, V red, V green, V blue, Type type) {
  const bool fine = type == Type::s16;
  const V sum = Add(Add(Mul(red, Set(d, fine ? 19595 : 9798)), Mul(green, Set(d, fine ? 38470 : 19235))),
                    Mul(blue, Set(d, fine ? 7471 : 3735)));
  return ShiftRightSame(Add(sum, Set(d, fine ? 1 << 15 : 1 << 14)), fine ? 16 : 15);
}

template <class D, class V>
HALOTILE_MATH V float_luma(D d, V red, V green, V blue) {
  return MulAdd(red, Set(d, 0.299F), MulAdd(green, Set(d, 0.587F), Mul(blue, Set(d, 0.114F))));
}
