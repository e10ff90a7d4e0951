// Small square kernels in one loop from the input to the output, with nothing stored in between.
// They do so little work that any other trip through the cache would show.
#include "kernels/cpu/linear.hpp"
#include "kernels/cpu/strip.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/traits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/small.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/schedules-inl.hpp"
#include "kernels/cpu/sliding-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR
namespace {

constexpr int kWidestSamples = 16384;  // The rows that a band shares with the next then stay in the cache.

/// What a kind of sum reads, adds in and writes. `Kind::store` finishes the sums of `kTerms` terms.
template <class InSample, class SumLane, class OutSample>
struct Sums {
  using In = InSample;
  using Lane = SumLane;
  using Out = OutSample;
  using D = ScalableTag<Lane>;
  using V = Vec<D>;
  static constexpr int kStep = kLanes<D>;  ///< Samples in a V.
  static constexpr int kTerms = 1;

  static HWY_INLINE V load(const In* samples) { return load_as(D(), samples); }

  /// One run of `kTaps`, in order.
  template <int kTaps, class At>
  static HWY_INLINE V run(const Lane* weights, At at) {
    V sum = Mul(at(0), Set(D(), weights[0]));
    HWY_UNROLL(8)
    for (int tap = 1; tap < kTaps; ++tap) {
      sum = in_register(Products<Lane>::add(sum, at(tap), Set(D(), weights[tap])));
    }
    return sum;
  }
};

template <class In, class Out>
struct Floats : Sums<In, float, Out> {
  static HWY_INLINE void store(const Vec<ScalableTag<float>>* sum, const Scaling<float>& how, Out* out) {
    const ScalableTag<float> d;
    StoreU(as_sample<Out>(d, finished(d, *sum, how)), Rebind<Out, decltype(d)>(), out);
  }
};

/// Sums of u8 that fit i16.
template <class Out>
struct Shorts : Sums<std::uint8_t, std::int16_t, Out> {
  static HWY_INLINE void store(const Vec<ScalableTag<std::int16_t>>* sum, const Scaling<float>& how,
                               Out* out) {
    const ScalableTag<float> d;
    const Rebind<std::int16_t, decltype(d)> half;
    const Rebind<Out, decltype(d)> samples;
    StoreU(as_sample<Out, true>(d, finished(d, converted(d, LowerHalf(half, *sum)), how)), samples, out);
    StoreU(as_sample<Out, true>(d, finished(d, converted(d, UpperHalf(half, *sum)), how)), samples,
           out + kLanes<decltype(d)>);
  }
};

/// The magnitude of two sums of u8 that fit i16.
struct Slope : Sums<std::uint8_t, std::int16_t, float> {
  static constexpr int kTerms = 2;

  static HWY_INLINE void store(const V* sums, const Scaling<float>&, Out* out) {
    const ScalableTag<float> d;
    const Rebind<std::int16_t, decltype(d)> half;
    StoreU(magnitude(converted(d, LowerHalf(half, sums[0])), converted(d, LowerHalf(half, sums[1]))), d, out);
    StoreU(magnitude(converted(d, UpperHalf(half, sums[0])), converted(d, UpperHalf(half, sums[1]))), d,
           out + kLanes<decltype(d)>);
  }
};

/// The mean of a square of u8 with an odd side, which is never a tie. Samples stay two to a lane: what the
/// high ones add to the sum of whole lanes is taken out at the end.
template <int kSide>
struct Mean : Sums<std::uint8_t, std::uint16_t, std::uint8_t> {
  struct V {
    Vec<D> whole;
    Vec<D> high;
  };
  static constexpr int kStep = 2 * kLanes<D>;
  static constexpr int kArea = kSide * kSide;
  static constexpr int kShift = 3;
  static constexpr int kOne = 1 << (16 + kShift);
  static constexpr int kReciprocal = kOne / kArea + 1;
  static_assert((kReciprocal * kArea - kOne) * 256 * kArea < kOne, "the quotient must be exact");

  static HWY_INLINE V load(const In* samples) {
    const auto whole = in_register(BitCast(D(), LoadU(ScalableTag<In>(), samples)));
    return {whole, ShiftRight<8>(whole)};
  }

  template <int kTaps, class At>
  static HWY_INLINE V run(const Lane*, At at) {
    V sum = at(0);
    HWY_UNROLL(8)
    for (int tap = 1; tap < kTaps; ++tap) {
      const V next = at(tap);
      sum = {in_register(Add(sum.whole, next.whole)), in_register(Add(sum.high, next.high))};
    }
    return sum;
  }

  static HWY_INLINE Vec<D> mean_of(Vec<D> sum) {
    return ShiftRight<kShift>(MulHigh(Add(sum, Set(D(), kArea / 2)), Set(D(), kReciprocal)));
  }

  static HWY_INLINE void store(const V* sum, const Scaling<float>&, Out* out) {
    const ScalableTag<Out> bytes;
    const auto low = Sub(sum->whole, ShiftLeft<8>(sum->high));
    StoreU(BitCast(bytes, Or(mean_of(low), ShiftLeft<8>(mean_of(sum->high)))), bytes, out);
  }
};

/// Filters a band from the `rows` under it. `count` is at least a vector.
template <class Kind, int kSide, bool kSeparable>
HWY_FLATTEN void filter_band(const typename Kind::Lane* taps, const Scaling<float>& scaling,
                             const std::byte* const* rows, std::array<typename Kind::Out*, kBand> out,
                             std::ptrdiff_t count, Tile& tile) {
  using V = typename Kind::V;
  constexpr int kStep = Kind::kStep;
  constexpr int kRows = kSide + kBand - 1;
  // Local copies stay in registers, whatever the stores may alias.
  const Scaling<float> how = only_multiplying(scaling);
  const std::ptrdiff_t channels = tile.channels();
  std::array<typename Kind::Lane, std::size_t{kSide} * (kSeparable ? 2 : kSide * Kind::kTerms)> weights;
  std::copy_n(taps, weights.size(), weights.begin());
  std::array<const typename Kind::In*, kRows> in;
  for (int row = 0; row < kRows; ++row) in[row] = reinterpret_cast<const typename Kind::In*>(rows[row]);

  for (std::ptrdiff_t next = 0; next < count; next += kStep) {
    tile.prefetch_at<kStep>(next);
    const std::ptrdiff_t x = HWY_MIN(next, count - kStep);  // The last vector may overlap the one before.
    const auto load = [&](int column, int row)
                          HWY_ATTR { return Kind::load(in[row] + x + column * channels); };
    V lines[kRows];  // Of each row: its sum across, or its samples in one column of a grid.
    const auto run_down = [&](int first_weight, int line) HWY_ATTR {
      return Kind::template run<kSide>(&weights[first_weight],
                                       [&](int tap) HWY_ATTR { return lines[line + tap]; });
    };

    if constexpr (kSeparable) {
      HWY_UNROLL(16)
      for (int row = 0; row < kRows; ++row) {
        lines[row] =
            Kind::template run<kSide>(weights.data(), [&](int tap) HWY_ATTR { return load(tap, row); });
        const int line = row - (kSide - 1);  // The output that this row completes.
        if (line < 0) continue;
        const V sum = run_down(kSide, line);
        Kind::store(&sum, how, out[line] + x);
      }
    } else {
      V sums[kBand][Kind::kTerms];
      HWY_UNROLL(8)
      for (int column = 0; column < kSide; ++column) {
        HWY_UNROLL(16)
        for (int row = 0; row < kRows; ++row) lines[row] = in_register(load(column, row));
        HWY_UNROLL(8)
        for (int i = 0; i < kBand * Kind::kTerms; ++i) {
          V& sum = sums[i % kBand][i / kBand];
          const V run = run_down((i / kBand * kSide + column) * kSide, i % kBand);
          sum = column == 0 ? run : in_register(Add(sum, run));
        }
      }
      HWY_UNROLL(4)
      for (int line = 0; line < kBand; ++line) Kind::store(sums[line], how, out[line] + x);
    }
  }
}

template <class Lane, class Out, int kStep>
class SmallSchedule final : public LinearSchedule {
 public:
  using Filter = void (*)(const Lane*, const Scaling<float>&, const std::byte* const*,
                          std::array<Out*, kBand>, std::ptrdiff_t, Tile&);

  SmallSchedule(const Pass& pass, const Term& term, Filter filter)
      : LinearSchedule(pass,
                       {.widest_samples = kWidestSamples,
                        .repeated = {0, 1},
                        .sample_cycles = 0.1 * term.size.width * sizeof(Lane) / 2},
                       "small kernel in registers", hwy::TargetName(HWY_TARGET)),
        scaling_(linear().finish),
        filter_(filter) {
    for (const Term& each : linear().terms)
      weights_.insert(weights_.end(), each.weights.begin(), each.weights.end());
  }

 private:
  void run_tile(Tile& tile) const override {
    auto strips = strips_of(tile, linear().terms.front(), kStep);
    while (tile.next_band()) {
      for (auto& strip : strips) {
        if (strip) run_band(*strip, tile);
      }
    }
  }

  void run_band(Strip& strip, Tile& tile) const {
    strip.next_band();
    auto out = tile.out_rows<Out>();
    if (strip.samples() >= kStep) {
      for (Out*& row : out) row += strip.first_sample();
      filter_(weights_.data(), scaling_, strip.rows(), out, strip.samples(), tile);
      return;
    }
    Out whole[kBand][kStep];
    filter_(weights_.data(), scaling_, strip.rows(), {whole[0], whole[1], whole[2], whole[3]}, kStep, tile);
    for (int line = 0; line < kBand; ++line) std::copy_n(whole[line], strip.samples(), out[line]);
  }

  std::vector<Lane> weights_;
  Scaling<float> scaling_;
  Filter filter_;
};

/// For an odd square kernel with a side from `kSmallest` to `kSide`.
template <class Kind, bool kSeparable, int kSide, int kSmallest = 3>
std::unique_ptr<const Schedule> up_to(const Pass& pass) {
  const Term& term = std::get<Linear>(pass.operation).terms.front();
  if (term.size == Size{kSide, kSide} && term.separable == kSeparable) {
    return std::make_unique<SmallSchedule<typename Kind::Lane, typename Kind::Out, Kind::kStep>>(
        pass, term, &filter_band<Kind, kSide, kSeparable>);
  }
  if constexpr (kSide > kSmallest) return up_to<Kind, kSeparable, kSide - 2>(pass);
  return nullptr;
}

std::unique_ptr<const Schedule> schedule_on_u8(const Pass& pass, const Linear& linear) {
  const Term& term = linear.terms.front();
  if (is_integer_mean(pass) && term.size.width == 3) return up_to<Mean<3>, true, 3>(pass);
  if (is_integer_mean(pass)) return up_to<Mean<5>, true, 5, 5>(pass);
  if (!sums_fit_i16(pass) || !makes_no_nan(linear) || !only_multiplies(linear.finish)) return nullptr;
  if (pass.out.type == Type::u8) return up_to<Shorts<std::uint8_t>, false, 3>(pass);
  if (pass.out.type != Type::s16) return nullptr;
  if (term.separable) return up_to<Shorts<std::int16_t>, true, 5>(pass);
  return up_to<Shorts<std::int16_t>, false, 3>(pass);
}

}  // namespace
#endif

std::unique_ptr<const Schedule> small_schedule([[maybe_unused]] const Pass& pass) {
#if HWY_TARGET != HWY_SCALAR
  const auto& linear = std::get<Linear>(pass.operation);
  if (linear.accumulator != Accumulator::f32) return nullptr;
  if (linear.combine == Combine::magnitude && pass.out.type == Type::f32 && sums_fit_i16(pass) &&
      linear.terms[0].size == linear.terms[1].size && linear.terms[0].anchor == linear.terms[1].anchor) {
    return up_to<Slope, false, 3>(pass);
  }
  if (linear.combine != Combine::none) return nullptr;
  if (pass.in.type == Type::u8) return schedule_on_u8(pass, linear);
  if (!only_multiplies(linear.finish)) return nullptr;

  const auto is = [&](Type in, Type out) { return pass.in.type == in && pass.out.type == out; };
  if (is(Type::f32, Type::f32)) {
    if (linear.terms.front().separable) return up_to<Floats<float, float>, true, 7>(pass);
    return up_to<Floats<float, float>, false, 7>(pass);
  }
  if (is(Type::u16, Type::f32)) return up_to<Floats<std::uint16_t, float>, true, 3>(pass);
  if (is(Type::s16, Type::f32)) return up_to<Floats<std::int16_t, float>, true, 3>(pass);
  if (is(Type::s16, Type::s16)) return up_to<Floats<std::int16_t, std::int16_t>, true, 5>(pass);
#endif
  return nullptr;
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
