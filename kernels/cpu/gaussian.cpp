// The 8-bit fixed-point Gaussian, in one sweep over each band: across in 16-bit lanes, then down, two rows at
// a time.
//
// No sample changes lanes. A vector of bytes is taken as two planes of 16 bits, its even and its odd samples,
// and then as four of 32 bits, in which a row's sum lies beside the next row's.
#include <optional>

#include "kernels/cpu/linear.hpp"
#include "kernels/cpu/strip.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/traits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/gaussian.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/packing-inl.hpp"
#include "kernels/cpu/schedules-inl.hpp"
#include "kernels/cpu/sliding-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR
namespace {

using Bytes = ScalableTag<std::uint8_t>;
using Shorts = ScalableTag<std::uint16_t>;
using Words = ScalableTag<Pairs::Lane>;

constexpr int kStep = kLanes<Bytes>;
constexpr std::ptrdiff_t kPlane = kLanes<Words>;
constexpr int kUnit = 256;  // What the weights of an axis sum to.
// A sum across needs all 16 bits and pairs are signed, so it is lowered by this much for the second pass.
constexpr int kBias = 1 << 15;
static_assert(kBand == 4, "a band is two pairs of rows");

struct Taps {
  std::vector<std::int32_t> across;  ///< From the edge to the centre, each in both halves.
  /// For each pair of rows under an even output: its two weights, and those of the odd output below.
  std::vector<std::array<Pairs::Lane, 2>> down;

  explicit Taps(const Term& term) {
    for (const double tap : term.across().first(term.size.width / 2 + 1))
      across.push_back(static_cast<std::int32_t>(tap) * 0x10001);
    const auto at = [&](int y) {
      return y >= 0 && y < term.size.height ? static_cast<int>(term.down()[y]) : 0;
    };
    for (int y = 0; y < term.size.height; y += 2)
      down.push_back({at(y) | at(y + 1) << 16, at(y - 1) | at(y) << 16});
  }
};

/// Sums of a vector of bytes, each of which fits 16 bits. What the odd ones add to `whole` is taken out last.
struct ByteSums {
  Vec<Shorts> whole;
  Vec<Shorts> odd;

  static HWY_INLINE ByteSums of(const std::byte* samples) {
    const auto whole =
        in_register(BitCast(Shorts(), LoadU(Bytes(), reinterpret_cast<const std::uint8_t*>(samples))));
    return {whole, ShiftRight<8>(whole)};
  }

  HWY_INLINE Vec<Shorts> even() const { return Sub(whole, ShiftLeft<8>(odd)); }
  HWY_INLINE ByteSums plus(const ByteSums& other) const {
    return {Add(whole, other.whole), Add(odd, other.odd)};
  }
  HWY_INLINE ByteSums times(Vec<Shorts> weight) const { return {Mul(whole, weight), Mul(odd, weight)}; }
};

HWY_INLINE Vec<Bytes> joined(Vec<Shorts> even, Vec<Shorts> odd) {
  return BitCast(Bytes(), Or(even, ShiftLeft<8>(odd)));
}

/// The odd lanes of 16 bits, moved into the even ones.
HWY_INLINE Vec<Shorts> lowered(Vec<Shorts> lanes) {
  return BitCast(Shorts(), ShiftRight<16>(BitCast(Words(), lanes)));
}
HWY_INLINE Vec<Shorts> raised(Vec<Shorts> lanes) {
  return BitCast(Shorts(), ShiftLeft<16>(BitCast(Words(), lanes)));
}

/// Sums the vector at `x` across, in `kPairs` pairs of rows, and stores each pair's planes at `place`.
template <int kPairs>
HWY_INLINE void sum_pairs_across(std::span<const std::int32_t> taps, std::ptrdiff_t channels,
                                 const std::byte* const* rows, std::ptrdiff_t x, Pairs::Lane* const* pairs,
                                 std::ptrdiff_t place) {
  const auto weight = [&](std::ptrdiff_t tap)
                          HWY_ATTR { return BitCast(Shorts(), Set(Words(), *opaque(&taps[tap]))); };
  const std::ptrdiff_t reach = std::ssize(taps) - 1;
  ByteSums sums[2 * kPairs];
  for (int row = 0; row < 2 * kPairs; ++row)
    sums[row] = ByteSums::of(rows[row] + x + reach * channels).times(weight(reach));
  for (std::ptrdiff_t tap = 0, left = x, right = x + 2 * reach * channels; tap < reach;
       ++tap, left += channels, right -= channels) {
    const auto both = weight(tap);
    HWY_UNROLL(4)
    for (int row = 0; row < 2 * kPairs; ++row)
      sums[row] =
          sums[row].plus(ByteSums::of(rows[row] + left).plus(ByteSums::of(rows[row] + right)).times(both));
  }
  HWY_UNROLL(4)
  for (int i = 0; i < 2 * kPairs; ++i) {
    const int pair = i / 2;
    const int parity = i % 2;
    const auto plane = [&](const ByteSums& row)
                           HWY_ATTR { return Xor(parity == 0 ? row.even() : row.odd, Set(Shorts(), kBias)); };
    const auto upper = plane(sums[2 * pair]);
    const auto lower = plane(sums[2 * pair + 1]);
    Pairs::Lane* const planes = pairs[pair] + place + 2 * kPlane * parity;
    Store(BitCast(Words(), OddEven(raised(lower), upper)), Words(), planes);
    Store(BitCast(Words(), OddEven(lower, lowered(upper))), Words(), planes + kPlane);
  }
}

/// The levels of `kParities` planes of 16 bits in a band, from its planes of 32 bits at `place`.
template <int kParities>
HWY_INLINE void sum_pairs_down(std::span<const std::array<Pairs::Lane, 2>> taps, Pairs::Lane* const* pairs,
                               std::ptrdiff_t place, Vec<Shorts> (*levels)[kBand]) {
  constexpr int kLive = 2 * kParities;
  Vec<Words> sums[kBand][kLive];
  Vec<Words> upper[kLive];
  for (int plane = 0; plane < kLive; ++plane) {
    // Undoes the bias, and rounds ties up.
    for (auto& line : sums) line[plane] = Set(Words(), kBias * kUnit + kUnit * kUnit / 2);
    upper[plane] = Load(Words(), pairs[0] + place + plane * kPlane);
  }
  for (std::size_t pair = 0; pair < taps.size(); ++pair) {
    const Pairs::Lane* weights = opaque(taps[pair].data());
    const Vec<Words> weight[2] = {Set(Words(), weights[0]), Set(Words(), weights[1])};
    HWY_UNROLL(4)
    for (int plane = 0; plane < kLive; ++plane) {
      const auto lower = in_register(Load(Words(), pairs[pair + 1] + place + plane * kPlane));
      HWY_UNROLL(4)
      for (int line = 0; line < kBand; ++line)
        sums[line][plane] =
            in_register(Pairs::add(sums[line][plane], line < 2 ? upper[plane] : lower, weight[line % 2]));
      upper[plane] = lower;
    }
  }
  HWY_UNROLL(8)
  for (int i = 0; i < kParities * kBand; ++i) {
    const Vec<Words>* both = &sums[i % kBand][i / kBand * 2];
    levels[i / kBand][i % kBand] = OddEven(BitCast(Shorts(), both[1]), lowered(BitCast(Shorts(), both[0])));
  }
}

/// Some columns of a tile, with the sums across of the rows under the band.
class Columns {
 public:
  Columns(const Taps& taps, const std::byte* const* first_rows, int count, Tile& tile)
      : taps_(taps),
        tile_(tile),
        count_(count),
        pairs_(static_cast<int>(taps.down.size()) + 1, count, tile.scratch) {
    for (std::size_t pair = 0; pair + 1 < taps.down.size(); ++pair) sum_one_pair(first_rows + 2 * pair);
  }

  HWY_NOINLINE HWY_FLATTEN void blur_band(const std::array<const std::byte*, kBand> rows,
                                          const std::array<std::uint8_t*, kBand> out) {
    // Local copies stay in registers, whatever the stores may alias.
    const std::span across(taps_.across);
    const std::span down(taps_.down);
    const std::ptrdiff_t channels = tile_.channels();
    const std::ptrdiff_t count = count_;
    Pairs::Lane* const* const latest = pairs_.push(2);
    Pairs::Lane* const* const pairs = pairs_.rows();

    for (std::ptrdiff_t place = 0; place < count; place += kStep) {
      tile_.prefetch_at<kStep>(place);
      const std::ptrdiff_t x = HWY_MIN(place, count - kStep);  // The last vector may overlap the one before.
      sum_pairs_across<2>(across, channels, rows.data(), x, latest, place);
      constexpr int kParities = kLiveSums / (2 * kBand);
      Vec<Shorts> levels[2][kBand];
      HWY_UNROLL(2)
      for (int parity = 0; parity < 2; parity += kParities)
        sum_pairs_down<kParities>(down, pairs, place + 2 * kPlane * parity, levels + parity);
      HWY_UNROLL(4)
      for (int line = 0; line < kBand; ++line)
        StoreU(joined(levels[0][line], levels[1][line]), Bytes(), out[line] + x);
    }
  }

 private:
  void sum_one_pair(const std::byte* const* rows) {
    Pairs::Lane* const* const pair = pairs_.push(1);
    for (std::ptrdiff_t place = 0; place < count_; place += kStep)
      sum_pairs_across<1>(taps_.across, tile_.channels(), rows, HWY_MIN(place, count_ - kStep), pair, place);
  }

  const Taps& taps_;
  Tile& tile_;
  int count_;
  Ring<Pairs::Lane> pairs_;
};

void sharpen_row(const std::byte* source, const std::uint8_t* blurred, Sharpening mix, int count,
                 std::byte* to) {
  const auto* const first = reinterpret_cast<const std::uint8_t*>(source);
  auto* const out = reinterpret_cast<std::uint8_t*>(to);
  if (mix.amount == 1 && mix.threshold == 0) {
    // The default mix rounds nothing, so it can stay in bytes.
    return map_row(Bytes(), first, out, count, [=](const std::uint8_t* in, std::ptrdiff_t x) HWY_ATTR {
      const auto own = LoadU(Bytes(), in);
      const auto mean = LoadU(Bytes(), blurred + x);
      return SaturatedSub(SaturatedAdd(own, SaturatedSub(own, mean)), SaturatedSub(mean, own));
    });
  }
  const ScalableTag<float> d;
  map_to_samples<true>(d, first, out, count, [=](const std::uint8_t* in, std::ptrdiff_t x) HWY_ATTR {
    return sharpened(d, load_as(d, in), load_as(d, blurred + x), mix);
  });
}

class GaussianSchedule final : public LinearSchedule {
 public:
  GaussianSchedule(const Pass& pass, const Term& term)
      : LinearSchedule(pass,
                       {.widest_samples = widest_ring(term.size.height, 2),
                        .repeated = {0, term.size.height / 2 + 1},
                        .sample_cycles = 0.15 + static_cast<double>(term.weights.size()) / 60},
                       "8-bit Gaussian in 16-bit lanes", hwy::TargetName(HWY_TARGET)),
        taps_(term) {}

 private:
  void run_tile(Tile& tile) const override {
    const Term& term = linear().terms.front();
    auto strips = strips_of(tile, term, kStep);
    std::array<std::optional<Columns>, std::tuple_size_v<decltype(strips)>> parts;
    const bool sharpens = linear().combine == Combine::unsharp;
    const bool is_direct = !sharpens && tile.samples() >= kStep;
    const Ring<std::uint8_t> blurred(kBand, is_direct ? 0 : tile.samples(), tile.scratch);

    while (tile.next_band()) {
      for (std::size_t i = 0; i < strips.size(); ++i) {
        auto& strip = strips[i];
        auto& part = parts[i];
        if (!strip) continue;
        strip->next_band();
        if (!part) part.emplace(taps_, strip->rows(), std::max(strip->samples(), kStep), tile);
        auto out = is_direct ? tile.out_rows<std::uint8_t>() : copy_of_band(blurred.rows());
        for (std::uint8_t*& row : out) row += strip->first_sample();
        part->blur_band(copy_of_band(strip->rows() + term.size.height - 1), out);
      }
      for (int line = 0; !is_direct && line < tile.lines(); ++line) {
        if (sharpens) {
          sharpen_row(tile.in(line), blurred.rows()[line], linear().sharpening, tile.samples(),
                      tile.out(line));
        } else {
          std::memcpy(tile.out(line), blurred.rows()[line], tile.samples());
        }
      }
    }
  }

  Taps taps_;
};

}  // namespace
#endif

std::unique_ptr<const Schedule> gaussian_schedule([[maybe_unused]] const Pass& pass) {
#if HWY_TARGET != HWY_SCALAR
  if (is_8_bit_gaussian(pass))
    return std::make_unique<GaussianSchedule>(pass, std::get<Linear>(pass.operation).terms.front());
#endif
  return nullptr;
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
