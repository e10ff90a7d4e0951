// The loops that multiply and add, for each SIMD target.
//
// Loads are the limit, above all unaligned ones. So several outputs slide over the same samples, each a
// fixed number of taps behind the one before, and every load serves them all. Each output still takes its
// own taps in order, and no others, so a NaN stays within its window.
#if defined(HALOTILE_CPU_SLIDING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HALOTILE_CPU_SLIDING_INL
#undef HALOTILE_CPU_SLIDING_INL
#else
#define HALOTILE_CPU_SLIDING_INL
#endif

#include <numeric>
#include <span>
#include <vector>

#include "kernels/cpu/lanes-inl.hpp"
#include "kernels/cpu/linear.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {

/// Sums that the registers hold beside the samples and a weight.
inline constexpr int kLiveSums = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 16 : 8;

/// Hides where a vector came from. GCC would otherwise load samples again for each use, and reorder
/// integer sums until they spill.
template <class V>
HWY_INLINE V in_register(V vector) {
#if HWY_ARCH_X86 && HWY_TARGET < HWY_EMU128
  asm("" : "+v"(vector.raw));
#endif
  return vector;
}

/// The same for an address. GCC would carry integer weights in scalar registers, which broadcast slowly.
template <class T>
HWY_INLINE const T* opaque(const T* address) {
  asm("" : "+r"(address));
  return address;
}

/// Weights as the loops take them, column after column.
template <class Lane>
struct Weights {
  std::vector<Lane> values;
  Size size;
  int stride = 0;  ///< Samples from a column to the next.
  Lane start = 0;  ///< Of an integer sum.
};

/// A tap that multiplies lane by lane.
template <class T>
struct Products {
  using Lane = T;
  using V = Vec<ScalableTag<T>>;

  static HWY_INLINE V add(V sum, V samples, V weight) {
    if constexpr (std::is_floating_point_v<T>) {
      return MulAdd(samples, weight, sum);
    } else {
      return Add(Mul(samples, weight), sum);
    }
  }

  static Weights<T> weights_of(std::span<const double> values, int height, int channels) {
    return {{values.begin(), values.end()}, {static_cast<int>(values.size()) / height, height}, channels};
  }
};

/// Two taps at once: each lane holds two i16 samples, or their two weights.
struct Pairs {
  using Lane = std::int32_t;
  using V = Vec<ScalableTag<Lane>>;

  static HWY_INLINE V add(V sum, V samples, V weights) {
#if HWY_TARGET == HWY_SCALAR
    const auto low = [](V pair) { return ShiftRight<16>(ShiftLeft<16>(pair)); };
    return Add(sum,
               Add(Mul(low(samples), low(weights)), Mul(ShiftRight<16>(samples), ShiftRight<16>(weights))));
#else
    const ScalableTag<Lane> d;
    const Repartition<std::int16_t, decltype(d)> halves;
    V rest = Zero(d);
    const V some =
        ReorderWidenMulAccumulate(d, BitCast(halves, samples), BitCast(halves, weights), Zero(d), rest);
    return Add(sum, RearrangeToOddPlusEven(some, rest));
#endif
  }

  /// Pairs each of `count` samples with the one `distance` to its right.
  static void of_samples(const std::int16_t* samples, int distance, int count, Lane* out) {
    const ScalableTag<Lane> d;
    const auto* bits = reinterpret_cast<const std::uint16_t*>(samples);
    HWY_UNROLL(2)
    for (std::ptrdiff_t x = 0; x < count; x += kLanes<decltype(d)>) {
      Store(Or(load_as(d, bits + x), ShiftLeft<16>(load_as(d, bits + x + distance))), d, out + x);
    }
  }

  /// Pairs each even column with the next, or with zeros after the last.
  static Weights<Lane> weights_of(std::span<const double> values, int height, int channels) {
    const int width = static_cast<int>(values.size()) / height;
    Weights<Lane> pairs{{}, {(width + 1) / 2, height}, 2 * channels};
    const auto at = [&](int x, int y) { return x < width ? static_cast<Lane>(values[x * height + y]) : 0; };
    for (int x = 0; x < width; x += 2) {
      for (int y = 0; y < height; ++y) pairs.values.push_back(at(x + 1, y) << 16 | (at(x, y) & 0xFFFF));
    }
    return pairs;
  }
};

/// The sums of `kOutputs` outputs, each `kVectors` wide.
template <class Tap, int kOutputs, int kVectors>
struct Sliding {
  using Lane = typename Tap::Lane;
  using V = typename Tap::V;

  HWY_INLINE explicit Sliding(Lane start) {
    HWY_UNROLL(16)
    for (auto& output : sums) {
      HWY_UNROLL(16)
      for (V& sum : output) sum = Set(ScalableTag<Lane>(), start);
    }
  }

  /// Output `n` takes tap `t` from the samples `at(t + n * lag, vector)`.
  /// This is the stretch where outputs `kFirst` to `kLast` have a tap; it leads on to all later ones.
  template <int kFirst = 0, int kLast = 0, class At>
  HWY_INLINE void add(const Lane* weights, std::ptrdiff_t taps, std::ptrdiff_t lag, At at) {
    const ScalableTag<Lane> d;
    const auto begin = kFirst == 0 ? kLast * lag : HWY_MAX(kLast * lag, taps + (kFirst - 1) * lag);
    const auto end =
        kLast + 1 == kOutputs ? taps + kFirst * lag : HWY_MIN(taps + kFirst * lag, (kLast + 1) * lag);
    for (auto step = begin; step < end; ++step) {
      V samples[kVectors];
      for (int v = 0; v < kVectors; ++v) samples[v] = in_register(LoadU(d, at(step, v)));
      const Lane* latest = opaque(weights + (step - kFirst * lag));
      for (int n = kFirst; n <= kLast; ++n) {
        const V weight = Set(d, latest[(kFirst - n) * lag]);
        for (int v = 0; v < kVectors; ++v) sums[n][v] = in_register(Tap::add(sums[n][v], samples[v], weight));
      }
    }
    if constexpr (kLast + 1 < kOutputs) {
      add<kFirst, kLast + 1>(weights, taps, lag, at);
    } else if constexpr (kFirst + 1 < kOutputs) {
      add<kFirst + 1, kFirst + 1>(weights, taps, lag, at);
    }
  }

  /// Stores each sum, as `convert` returns it, at `to(output, vector)`, or adds it to what is there.
  template <bool kAdds = false, class To, class Convert>
  HWY_INLINE void store(To to, Convert convert) const {
    HWY_UNROLL(16)
    for (int n = 0; n < kOutputs; ++n) {
      HWY_UNROLL(16)
      for (int v = 0; v < kVectors; ++v) {
        auto value = convert(sums[n][v]);
        const DFromV<decltype(value)> d;
        if constexpr (kAdds) value = Add(Load(d, to(n, v)), value);
        Store(value, d, to(n, v));
      }
    }
  }

  V sums[kOutputs][kVectors];
};

/// The rows that a loop reads and writes, a band of outputs at a time.
template <class Lane, class Out>
struct Band {
  Lane* const* in;
  Out* const* out;
  int count;  ///< Of samples in an output row.
};

template <class Out>
struct ConvertedTo {
  template <class V>
  HWY_INLINE auto operator()(V sums) const {
    return converted(Rebind<Out, DFromV<V>>(), sums);
  }
};

/// A local copy stays in registers, whatever the stores may alias.
template <class T>
HWY_INLINE std::array<T*, kBand> copy_of_band(T* const* rows) {
  std::array<T*, kBand> copy;
  std::copy_n(rows, kBand, copy.begin());
  return copy;
}

/// Sums `lines` of `taps` each into a Sliding block, from the samples `at(line, step, vector)`:
/// floats run by run, integers all at once.
template <class Block, class At, class To, class Convert>
HWY_INLINE void sum_block(const Weights<typename Block::Lane>& weights, std::ptrdiff_t lines,
                          std::ptrdiff_t taps, std::ptrdiff_t lag, At at, To to, Convert convert) {
  const auto* values = weights.values.data();
  if constexpr (std::is_integral_v<typename Block::Lane>) {
    Block block(weights.start);
    for (std::ptrdiff_t line = 0; line < lines; ++line) {
      block.add(values + line * taps, taps, lag,
                [&](std::ptrdiff_t step, int v) HWY_ATTR { return at(line, step, v); });
    }
    block.store(to, convert);
  } else {
    for (std::ptrdiff_t first = 0; first < taps; first += kRun) {
      for (std::ptrdiff_t line = 0; line < lines; ++line) {
        Block run(0);
        run.add(values + line * taps + first, HWY_MIN(kRun, taps - first), lag,
                [&](std::ptrdiff_t step, int v) HWY_ATTR { return at(line, first + step, v); });
        if (first == 0 && line == 0) {
          run.store(to, convert);
        } else {
          run.template store<true>(to, convert);
        }
      }
    }
  }
}

/// Sums one row of weights along each row of a band.
template <class Tap, class Out, class Convert = ConvertedTo<Out>>
HWY_NOINLINE void sum_across(const Weights<typename Tap::Lane>& weights, Band<typename Tap::Lane, Out> band,
                             Tile& tile, Convert convert = {}) {
  constexpr std::ptrdiff_t kStep = kLanes<ScalableTag<typename Tap::Lane>>;
  constexpr int kOutputs = kLiveSums / kBand;
  const auto in = copy_of_band(band.in);
  const auto out = copy_of_band(band.out);
  const std::ptrdiff_t taps = weights.size.width;
  const std::ptrdiff_t stride = weights.stride;
  // The outputs are the nearest that lie a whole number of both taps and vectors apart.
  const std::ptrdiff_t apart = std::lcm(stride, kStep);
  const std::ptrdiff_t lag = apart / stride;
  for (std::ptrdiff_t block = 0; block < band.count; block += kOutputs * apart) {
    for (std::ptrdiff_t x = block; x < block + apart; x += kStep) {
      tile.prefetch(kLiveSums * kStep);
      const auto from = [&](std::ptrdiff_t, std::ptrdiff_t step, int v)
                            HWY_ATTR { return in[v % kBand] + x + v / kBand * apart + step * stride; };
      const auto to = [&](int n, int v) HWY_ATTR { return out[v % kBand] + x + (n + v / kBand) * apart; };
      if (taps > lag) {
        sum_block<Sliding<Tap, kOutputs, kBand>>(weights, 1, taps, lag, from, to, convert);
      } else {
        // The outputs have no samples in common, so they all advance together, as one.
        sum_block<Sliding<Tap, 1, kLiveSums>>(weights, 1, taps, 0, from, to, convert);
      }
    }
  }
}

/// Sums each column of weights down the rows under a band. `kHeight` is 0 unless the loop is unrolled for
/// one.
template <class Tap, class Out, int kHeight = 0>
HWY_NOINLINE void sum_down(const Weights<typename Tap::Lane>& weights, Band<typename Tap::Lane, Out> band,
                           Tile& tile) {
  constexpr std::ptrdiff_t kStep = kLanes<ScalableTag<typename Tap::Lane>>;
  constexpr int kVectors = kLiveSums / kBand;
  const std::ptrdiff_t taps = kHeight > 0 ? kHeight : weights.size.height;
  if constexpr (kHeight == 0 && HWY_TARGET < HWY_EMU128) {
    if (taps == 3) return sum_down<Tap, Out, 3>(weights, band, tile);
    if (taps == 5) return sum_down<Tap, Out, 5>(weights, band, tile);
  }
  const auto out = copy_of_band(band.out);
  const std::ptrdiff_t stride = weights.stride;
  for (std::ptrdiff_t x = 0; x < band.count; x += kVectors * kStep) {
    tile.prefetch(kLiveSums * kStep);
    const auto from = [&](std::ptrdiff_t column, std::ptrdiff_t row, int v)
                          HWY_ATTR { return band.in[row] + x + column * stride + v * kStep; };
    const auto to = [&](int row, int v) HWY_ATTR { return out[row] + x + v * kStep; };
    sum_block<Sliding<Tap, kBand, kVectors>>(weights, weights.size.width, taps, 1, from, to,
                                             ConvertedTo<Out>());
  }
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
