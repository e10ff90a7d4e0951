// The arithmetic of edges.hpp and levels.hpp, included as arithmetic-inl.hpp is, and after it. The includer
// defines `exponent_from_low_bits`, which shifts a float's bits left by 23, and `not_negative`, which turns
// NaN and negative values into 0 and may cap the rest at 1.

/// See kOctaves. No exp is the same on both devices, so this is a minimax polynomial, within 3e-6.
template <class D, class V>
HALOTILE_MATH V weight_at(D d, V level) {
  constexpr float kRounder = 0x1.8p23F;
  constexpr float kUnit = 0x1p127F / 0x1p40F;  // The exponent field counts octaves from 0, which is zero.
  static_assert(kOctaves == 40);
  const V whole = MulAdd(level, Set(d, kOctaves), Set(d, kRounder));
  const V rest = MulAdd(level, Set(d, kOctaves), Sub(Set(d, kRounder), whole));
  return Mul(polynomial(d, rest, kUnit, 0.693124193F * kUnit, 0.240240986F * kUnit, 0.055906425F * kUnit,
                        0.00958285317F * kUnit),
             exponent_from_low_bits(d, whole));
}

template <class D, class V>
HALOTILE_MATH V range_weight(D d, V distance, V per_unit, V highest_level) {
  const V scaled = Mul(distance, per_unit);
  return weight_at(d, not_negative(d, NegMulAdd(scaled, scaled, highest_level)));
}

/// 1, 2, 1: Sobel's smoothing.
template <class D, class V>
HALOTILE_MATH V smoothed(D d, V before, V middle, V after) {
  return MulAdd(middle, Set(d, 2), Add(before, after));
}

template <class V>
HALOTILE_MATH V edge_strength(V gx, V gy, bool squares) {
  return squares ? MulAdd(gx, gx, Mul(gy, gy)) : Add(Abs(gx), Abs(gy));
}

/// Whether the middle of a 3x3 block of strengths, `at(x, y)`, is a peak along its gradient. The sectors and
/// ties are OpenCV's, and on 8-bit samples nothing rounds.
template <class D, class V, class At>
HALOTILE_MATH auto is_peak(D d, V gx, V gy, At at) {
  const V flat = Mul(Abs(gx), Set(d, 13573.0F / 32768));
  const auto across = Lt(Abs(gy), flat);
  const auto down = Lt(flat, MulAdd(Abs(gx), Set(d, -2), Abs(gy)));
  const auto rising = Lt(Mul(gx, gy), Set(d, 0));
  const auto neighbour = [&](int side) HALOTILE_LAMBDA {
    return IfThenElse(across, at(side, 0),
                      IfThenElse(down, at(0, side), IfThenElse(rising, at(-side, side), at(side, side))));
  };
  const V own = at(0, 0);
  const V after = neighbour(1);
  return And(Lt(neighbour(-1), own), Or(Lt(after, own), And(Or(across, down), Eq(after, own))));
}

/// See Ramp.
template <class D, class V>
HALOTILE_MATH V ramped(D d, V sample, float offset, float scale) {
  return Mul(MulAdd(sample, Set(d, 0.5F), Set(d, offset)), Set(d, scale));
}

/// The same from 0 to `white`. NaN stays.
template <class D, class V>
HALOTILE_MATH V stretched(D d, V sample, float offset, float scale, float white) {
  const V value = ramped(d, sample, offset, scale);
  const V top = Set(d, white);
  return IfThenElse(Lt(top, value), top, IfThenZeroElse(Le(value, Set(d, 0)), value));
}
