// Positions, weights and interpolation in f32, written once for both devices.
//
// It has no include guard, and is included after arithmetic-inl.hpp in the same way, and after warping.hpp.
// HALOTILE_LAMBDA is whatever a lambda needs to use vectors.

/// Of a window whose tap number kTaps / 2 - 1 lies `fraction` before the position. 0 and 1 give one tap
/// alone.
template <class D, class V>
HALOTILE_MATH void weigh_taps(D d, V fraction, V (&weights)[2]) {
  weights[0] = Sub(Set(d, 1), fraction);
  weights[1] = fraction;
}

/// Keys' cubic with a = -0.75, as in OpenCV.
template <class D, class V>
HALOTILE_MATH void weigh_taps(D d, V fraction, V (&weights)[4]) {
  const V rest = Sub(Set(d, 1), fraction);
  const V outer = Mul(Mul(fraction, rest), Set(d, -0.75F));
  const auto inner = [&](V distance) HALOTILE_LAMBDA {
    return MulAdd(MulAdd(distance, Set(d, 1.25F), Set(d, -2.25F)), Mul(distance, distance), Set(d, 1));
  };
  weights[0] = Mul(outer, rest);
  weights[1] = inner(fraction);
  weights[2] = inner(rest);
  weights[3] = Mul(outer, fraction);
}

/// sinc(t) sinc(t / 4), divided by its sum. No sine is the same on both devices, so each weight is the linear
/// one plus f (1 - f) times a polynomial about f = 1/2. They err by less than 1e-7.
template <class D, class V>
HALOTILE_MATH void weigh_taps(D d, V fraction, V (&weights)[8]) {
  const V rest = Sub(Set(d, 1), fraction);
  const V bump = Mul(fraction, rest);
  const V offset = Sub(fraction, Set(d, 0.5F));
  const V square = Mul(offset, offset);
  const auto mirrored_pair = [&](int tap, V even, V odd) HALOTILE_LAMBDA {
    const V skew = Mul(odd, offset);
    weights[tap] = Mul(Add(even, skew), bump);
    weights[7 - tap] = Mul(Sub(even, skew), bump);
  };
  mirrored_pair(0, polynomial(d, square, -0.0505206175F, -0.00539428694F, 0.0327862948F, -0.0126656294F),
                polynomial(d, square, 0.12466225F, -0.104435362F, 0.022657657F, 0.00425778888F));
  mirrored_pair(1, polynomial(d, square, 0.239056438F, -0.11507728F, -0.0234568194F, 0.0226347055F),
                polynomial(d, square, -0.269016057F, 0.214146197F, -0.0423772074F, -0.00950409751F));
  mirrored_pair(2, polynomial(d, square, -0.664045572F, 0.21385847F, 0.0299268495F, -0.0388417915F),
                polynomial(d, square, 0.669365942F, -0.363201171F, 0.0486426055F, 0.0258596092F));
  mirrored_pair(3, polynomial(d, square, 0.475509763F, -0.093386896F, -0.0392563269F, 0.0288727134F),
                polynomial(d, square, -1.20817947F, 0.437491983F, 0.000191281273F, -0.0572239719F));
  weights[3] = Add(weights[3], rest);
  weights[4] = Add(weights[4], fraction);
}

/// OpenCV's 8-bit linear resize weighs in 2048ths, and keeps sums across in 128ths of a level. This is its
/// sum down, from the upper 16 bits of two rows' products with their weights.
template <class D, class V>
HALOTILE_MATH V fixed_blend(D d, V upper, V lower) {
  return ShiftRightSame(Add(Add(upper, lower), Set(d, 2)), 2);
}

/// Where a matrix takes output pixel (x, y) from, as OpenCV 5 has it.
template <class D, class V>
HALOTILE_MATH void project(D d, const Warping& how, V x, float y, V& from_x, V& from_y) {
  const auto row = [&](int first) HALOTILE_LAMBDA {
    return MulAdd(Set(d, how.matrix[first]), x, Set(d, how.matrix[first + 1] * y + how.matrix[first + 2]));
  };
  from_x = row(0);
  from_y = row(3);
  if (how.map == Warping::affine) return;
  const V depth = row(6);
  from_x = Div(from_x, depth);
  from_y = Div(from_y, depth);
}

/// The first tap of a warp's window along one axis, and the position's fraction. NaN lies far before the
/// image.
template <class D, class V>
HALOTILE_MATH V first_tap(D d, V position, int taps, V& fraction) {
  const V least = Set(d, -kFarthest);
  const V held = IfThenElse(Lt(least, position), Min(position, Set(d, kFarthest)), least);
  const V whole = taps == 1 ? Round(held) : Floor(held);
  fraction = Sub(held, whole);
  const int before = (taps - 1) / 2;
  return Sub(whole, Set(d, static_cast<float>(before)));
}

/// A warp's pixel. `read_row(j, samples)` gives row j of the window, with its channels interleaved.
template <int kTaps, int kChannels, class D, class V, class ReadRow>
HALOTILE_MATH void interpolate(D d, V fraction_x, V fraction_y, ReadRow read_row, V (&pixel)[kChannels]) {
  V samples[kTaps * kChannels];
  if constexpr (kTaps == 2) {
    const auto between = [](V from, V to, V fraction)
                             HALOTILE_LAMBDA { return MulAdd(fraction, Sub(to, from), from); };
    V lower[kTaps * kChannels];
    read_row(0, samples);
    read_row(1, lower);
    HALOTILE_UNROLL(4)
    for (int c = 0; c < kChannels; ++c) {
      pixel[c] = between(between(samples[c], samples[kChannels + c], fraction_x),
                         between(lower[c], lower[kChannels + c], fraction_x), fraction_y);
    }
  } else {
    V across[kTaps];
    V down[kTaps];
    weigh_taps(d, fraction_x, across);
    weigh_taps(d, fraction_y, down);
    for (V& sum : pixel) sum = Set(d, 0);
    for (int j = 0; j < kTaps; ++j) {
      read_row(j, samples);
      HALOTILE_UNROLL(4)
      for (int c = 0; c < kChannels; ++c) {
        V sum = Mul(across[0], samples[c]);
        HALOTILE_UNROLL(8)
        for (int i = 1; i < kTaps; ++i) sum = MulAdd(across[i], samples[i * kChannels + c], sum);
        pixel[c] = MulAdd(down[0], sum, pixel[c]);
      }
      // The weights move up, so that they stay in registers even if this loop is not unrolled.
      HALOTILE_UNROLL(8)
      for (int i = 1; i < kTaps; ++i) down[i - 1] = down[i];
    }
  }
}
