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
HALOTILE_MATH V float_luma(D d, V red, V green, V blue, bool luminance) {
  return MulAdd(
      red, Set(d, luminance ? 0.2126F : 0.299F),
      MulAdd(green, Set(d, luminance ? 0.7152F : 0.587F), Mul(blue, Set(d, luminance ? 0.0722F : 0.114F))));
}

/// Within 0 to 1, with NaN as 0.
template <class D, class V>
HALOTILE_MATH V as_fraction(D d, V value) {
  return IfThenElse(Lt(Set(d, 0), value), Min(value, Set(d, 1)), Set(d, 0));
}

/// first + rest[0] x + rest[1] x^2 + ...
template <class D, class V, class... Rest>
HALOTILE_MATH V polynomial(D d, [[maybe_unused]] V x, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Set(d, first);
  } else {
    return MulAdd(polynomial(d, x, rest...), x, Set(d, first));
  }
}

// The sRGB curve and its inverse, on 0 to 1. No pow is the same on both devices, so the powers are square
// roots and minimax polynomials about 1, which leave white exact and err by less than 1e-6.

template <class D, class V>
HALOTILE_MATH V srgb_to_light(D d, V coded) {
  const V base = MulAdd(Sub(coded, Set(d, 1)), Set(d, 1 / 1.055F), Set(d, 1));
  const V power_0_4 =
      polynomial(d, Sub(Sqrt(base), Set(d, 1)), 1, 0.799994707F, -0.0802493095F, 0.0280922223F,
                 -0.0464930162F, -0.103084721F, -0.25870049F, -0.285334319F, -0.149059743F);
  return IfThenElse(Lt(coded, Set(d, 0.04045F)), Mul(coded, Set(d, 1 / 12.92F)),
                    Mul(Mul(base, base), power_0_4));
}

template <class D, class V>
HALOTILE_MATH V light_to_srgb(D d, V light) {
  const V root_2_4 = polynomial(d, Sub(Sqrt(Sqrt(light)), Set(d, 1)), 1, 1.66663575F, 0.554620206F,
                                -0.0711832047F, -0.023779748F, -0.116544783F, -0.125316218F, -0.0700932741F);
  return IfThenElse(Lt(light, Set(d, 0.0031308F)), Mul(light, Set(d, 12.92F)),
                    MulAdd(root_2_4, Set(d, 1.055F), Set(d, -0.055F)));
}

// Point operations; see plan.hpp.

/// One colour sample, and the alpha of its pixel.
template <class V>
struct Tone {
  V colour;
  V alpha;
};

template <class D, class V>
HALOTILE_MATH V loaded_alpha(D d, V sample, Type type) {
  return Mul(sample, Set(d, 1 / opaque_of(type)));
}

template <class D, class V>
HALOTILE_MATH V stored_alpha(D d, V alpha, Type type) {
  return type == Type::f32 ? alpha : nearest_level(d, Mul(alpha, Set(d, opaque_of(type))), type);
}

template <class D, class V>
HALOTILE_MATH V unless_hidden(D d, V colour, V alpha) {
  return IfThenZeroElse(Eq(alpha, Set(d, 0)), colour);
}

template <class D, class V>
HALOTILE_MATH Tone<V> mapped(D d, const Rescale& how, Tone<V> in, Tone<V>) {
  return {rescaled(d, in.colour, how), in.alpha};
}

template <class D, class V>
HALOTILE_MATH Tone<V> mapped(D d, const Weigh& how, Tone<V> in, Tone<V>) {
  const V share = as_fraction(d, in.alpha);
  const V weight = Mul(share, Set(d, how.unit));
  return {Mul(in.colour, share), how.whole ? Round(weight) : weight};
}

/// An opaque window's sum is finished untouched, and so gives the plain filter's colour.
template <class D, class V>
HALOTILE_MATH Tone<V> mapped(D d, const Unweigh& how, Tone<V> sums, Tone<V> own) {
  const V visible = Mul(sums.alpha, Set(d, how.per_unit));
  const V hidden = Sub(Set(d, how.total), visible);
  const auto opaque = Lt(Abs(hidden), Set(d, how.slack));
  if (!how.divides) {
    const V sum = IfThenElse(opaque, sums.colour, MulAdd(own.colour, hidden, sums.colour));
    return {finished(d, sum, how.finish), own.alpha};
  }
  const V share = IfThenElse(opaque, Set(d, 1), Mul(visible, Set(d, 1 / how.total)));
  const auto unseen = Lt(share, Set(d, 1e-30F));  // Its reciprocal could overflow.
  const V colour = finished(d, Mul(sums.colour, IfThenZeroElse(unseen, Div(Set(d, 1), share))), how.finish);
  if (how.alpha == Unweigh::own) return {colour, own.alpha};
  if (how.alpha == Unweigh::mean) return {colour, IfThenZeroElse(unseen, share)};
  return {colour, Mul(Round(finished(d, sums.alpha, how.finish)), Set(d, how.per_unit))};
}

template <class D, class V>
HALOTILE_MATH Tone<V> mapped(D d, const Settle& how, Tone<V> in, Tone<V> plain) {
  const V colour = how.type == Type::f32 ? in.colour : saturated(d, in.colour, how.type);
  return {IfThenElse(Lt(Abs(Sub(colour, plain.colour)), Set(d, how.reach)), plain.colour, colour),
          how.second_alpha ? plain.alpha : in.alpha};
}

template <class D, class V>
HALOTILE_MATH Tone<V> mapped(D d, const UnsharpMix& how, Tone<V> in, Tone<V> blurred) {
  return {sharpened(d, in.colour, blurred.colour, how.sharpening), in.alpha};
}

template <class D, class V>
HALOTILE_MATH Tone<V> mapped(D, const Magnitude&, Tone<V> x, Tone<V> y) {
  return {magnitude(x.colour, y.colour), x.alpha};
}

template <class D, class V>
HALOTILE_MATH Tone<V> mapped(D, const TakeAlpha&, Tone<V> in, Tone<V> other) {
  return {in.colour, other.alpha};
}

template <class D, class V>
HALOTILE_MATH Tone<V> mapped(D d, const MakeOpaque&, Tone<V> in, Tone<V>) {
  return {in.colour, Set(d, 1)};
}

template <class D, class V>
HALOTILE_MATH Tone<V> mapped(D d, const DecodeSrgb& how, Tone<V> in, Tone<V>) {
  return {Mul(srgb_to_light(d, Mul(in.colour, Set(d, 1 / how.white))), Set(d, how.white)), in.alpha};
}

template <class D, class V>
HALOTILE_MATH Tone<V> mapped(D d, const EncodeSrgb& how, Tone<V> in, Tone<V>) {
  const V light = as_fraction(d, Mul(in.colour, Set(d, 1 / how.white)));
  return {Mul(light_to_srgb(d, light), Set(d, how.white)), in.alpha};
}

template <class D, class V>
HALOTILE_MATH Tone<V> mapped(D d, const FillHidden& how, Tone<V> in, Tone<V> seen) {
  return {IfThenElse(Eq(seen.alpha, Set(d, 0)), Set(d, how.colour), in.colour), Set(d, 1)};
}

template <class D, class V>
HALOTILE_MATH Tone<V> mapped(D, const Difference&, Tone<V> first, Tone<V> second) {
  return {Sub(first.colour, second.colour), first.alpha};
}

template <class D, class V>
HALOTILE_MATH Tone<V> mapped(D d, const Blend& how, Tone<V> x, Tone<V> y) {
  const V factor = MulAdd(y.colour, Set(d, how.product), Set(d, how.first));
  return {MulAdd(x.colour, factor, Mul(y.colour, Set(d, how.second))), x.alpha};
}

template <class D, class V>
HALOTILE_MATH Tone<V> mapped(D d, const Flatness& how, Tone<V> mean, Tone<V> squares) {
  const V variance = MulAdd(Sub(Set(d, 0), mean.colour), mean.colour, squares.colour);
  const V eps = Set(d, how.eps);
  return {Div(eps, Add(IfThenZeroElse(Lt(variance, Set(d, 0)), variance), eps)), mean.alpha};
}
