// Boxes on integer samples, at one cost for any size: running sums down, then running sums across.
#include <bit>

#include "kernels/cpu/linear.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/traits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/box.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.hpp"
#include "kernels/cpu/packing-inl.hpp"
#include "kernels/cpu/schedules-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR
namespace {

constexpr int kWidestSamples = 4096;  // A band of column sums then stays in the first-level cache.

/// Running sums along each row of a band, a vector at a time. A vector holds at least a pixel.
template <class D>
class RunningSums {
 public:
  HWY_INLINE explicit RunningSums(int channels) {
    const RebindToSigned<D> lanes;
    using Index = TFromD<decltype(lanes)>;
    std::array<Index, kLanes<D>> last_pixel{};
    for (int lane = 0; lane < kLanes<D>; ++lane) {
      last_pixel[lane] = lane < channels ? kLanes<D> - channels + lane : last_pixel[lane - channels];
    }
    last_pixel_ = SetTableIndices(D(), last_pixel.data());
    HWY_UNROLL(4)
    for (int step = 0; step < kMostSteps; ++step) {
      const int distance = channels << step;
      if (distance < kLanes<D>) steps_ = step + 1;
      earlier_[step] = IndicesFromVec(D(), And(Iota(lanes, -distance), Set(lanes, kLanes<D> - 1)));
      has_earlier_[step] = Not(FirstN(D(), std::min(distance, kLanes<D>)));
    }
    for (Vec<D>& sum : sums_) sum = Zero(D());
  }

  /// Moves on by a vector, given how each new sum differs from the one a pixel earlier.
  HWY_INLINE void advance(Vec<D> (&changes)[kBand]) {
    HWY_UNROLL(4)
    for (int step = 0; step < kMostSteps; ++step) {
      if (step == steps_) break;
      for (Vec<D>& change : changes) {
        change = Add(change, IfThenElseZero(has_earlier_[step], TableLookupLanes(change, earlier_[step])));
      }
    }
    for (int line = 0; line < kBand; ++line) {
      sums_[line] = Add(TableLookupLanes(sums_[line], last_pixel_), changes[line]);
    }
  }

  HWY_INLINE Vec<D> of(int line) const { return sums_[line]; }

 private:
  using Indices = decltype(IndicesFromVec(D(), Zero(RebindToSigned<D>())));
  static constexpr int kMostSteps = std::bit_width(unsigned{kLanes<D> - 1});

  Vec<D> sums_[kBand];
  Indices last_pixel_;
  Indices earlier_[kMostSteps];
  Mask<D> has_earlier_[kMostSteps];
  int steps_ = 0;
};

#if HWY_TARGET == HWY_AVX2
/// The same along two rows of u8, one in each half of a vector: here, moves between the halves are slow.
template <int kChannels>
class SumsInHalves {
 public:
  static constexpr int kStep = 16;

  HWY_INLINE SumsInHalves(const std::int16_t* upper, const std::int16_t* lower)
      : upper_(upper), lower_(lower) {}

  /// The next kStep sums gain the columns from `x` on, and lose those `span` earlier.
  HWY_INLINE std::array<Vec256<std::int32_t>, 4> advance(std::ptrdiff_t x, std::ptrdiff_t span) {
    const Full256<std::int16_t> shorts;
    const auto columns = [&](std::ptrdiff_t at) HWY_ATTR {
      return hwy::HWY_NAMESPACE::Combine(shorts, LoadU(Full128<std::int16_t>(), lower_ + at),
                                         LoadU(Full128<std::int16_t>(), upper_ + at));
    };
    const auto first = Sub(columns(x), columns(x - span));
    const auto second = Sub(columns(x + kStep / 2), columns(x + kStep / 2 - span));
    return {with(InterleaveLower(shorts, first, first)), with(InterleaveUpper(shorts, first, first)),
            with(InterleaveLower(shorts, second, second)), with(InterleaveUpper(shorts, second, second))};
  }

 private:
  using D = Full256<std::int32_t>;

  HWY_INLINE Vec<D> with(Vec256<std::int16_t> doubled_changes) {
    constexpr int kLastPixel = kChannels == 1 ? 0xFF : kChannels == 2 ? 0xEE : kChannels == 3 ? 0x79 : 0xE4;
    Vec<D> changes = ShiftRight<16>(BitCast(D(), doubled_changes));
    if constexpr (kChannels < 4) changes = Add(changes, ShiftLeftLanes<kChannels>(D(), changes));
    if constexpr (kChannels == 1) changes = Add(changes, ShiftLeftLanes<2>(D(), changes));
    return sums_ = Add(Vec<D>{_mm256_shuffle_epi32(sums_.raw, kLastPixel)}, changes);
  }

  const std::int16_t* upper_;
  const std::int16_t* lower_;
  Vec<D> sums_ = Zero(D());
};

/// `ends` are the last columns of each row's first box.
template <int kChannels>
HWY_NOINLINE HWY_FLATTEN void move_across_in_halves(const std::array<const std::int16_t*, kBand>& ends,
                                                    std::ptrdiff_t span, const Scaling<float>& scaling,
                                                    Tile& tile) {
  constexpr int kStep = SumsInHalves<kChannels>::kStep;
  const Full256<float> d;
  const Full128<std::uint8_t> half;
  const Scaling<float> how = only_multiplying(scaling);
  const auto out = tile.out_rows<std::uint8_t>();
  const std::ptrdiff_t count = tile.samples();
  SumsInHalves<kChannels> above(ends[0], ends[1]);
  SumsInHalves<kChannels> below(ends[2], ends[3]);
  const auto store = [&](SumsInHalves<kChannels>& rows, std::ptrdiff_t x, std::uint8_t* upper,
                         std::uint8_t* lower) HWY_ATTR {
    const auto sums = rows.advance(x, span);
    const auto bytes = packed_by_halves<std::uint8_t>(
        [&](int i) HWY_ATTR { return finished(d, ConvertTo(d, sums[i]), how); });
    StoreU(LowerHalf(half, bytes), half, upper);
    StoreU(UpperHalf(half, bytes), half, lower);
  };

  std::ptrdiff_t x = -(span - kChannels + kStep - 1) / kStep * kStep;
  for (; x < 0; x += kStep) {
    above.advance(x, span);
    below.advance(x, span);
  }
  for (; x + kStep <= count; x += kStep) {
    tile.prefetch_at<kStep>(x);
    store(above, x, out[0] + x, out[1] + x);
    store(below, x, out[2] + x, out[3] + x);
  }
  std::uint8_t tails[kBand][kStep];
  store(above, x, tails[0], tails[1]);
  store(below, x, tails[2], tails[3]);
  for (int line = 0; line < kBand; ++line) std::copy_n(tails[line], count - x, out[line] + x);
}
#endif

/// `Column` holds the sum of a column of the box, and the difference of two. `Sum` is the accumulator.
template <class Sample, class Column, class Sum>
class BoxSchedule final : public LinearSchedule {
  using D = ScalableTag<std::conditional_t<std::is_same_v<Sum, double>, double, std::int32_t>>;

 public:
  static bool suits(int channels) { return channels <= kLanes<D>; }

  BoxSchedule(const Pass& pass, Size size)
      : LinearSchedule(pass,
                       {.widest_samples = kWidestSamples,
                        .repeated = {size.width, size.height / 4},
                        .sample_cycles = 0.4},
                       "running sums", hwy::TargetName(HWY_TARGET)),
        size_(size),
        scaling_(linear().finish) {}

 private:
  void run_tile(Tile& tile) const override {
    Source entering = tile.source(linear().terms.front());
    Source leaving = tile.source(linear().terms.front());
    // Each row of column sums begins with the zeros that the box slides in from.
    const int lead = (size_.width * tile.channels() / kLine + 2) * kLine;
    Ring<Column> columns(kBand, lead + entering.row_samples(), tile.scratch);
    const Source::Row nothing = entering.pieces_of(
        tile.scratch.take<std::byte>(sizeof(Sample) * (entering.row_samples() + kOverhang)).data());

    int rows = 0;
    const auto move_down = [&]() HWY_ATTR {
      const Column* before = columns.rows()[kBand - 1] + lead;
      add_row(before, entering.next_row(), ++rows > size_.height ? leaving.next_row() : nothing,
              *columns.push(1) + lead);
    };
    for (int row = 1; row < size_.height; ++row) move_down();
    while (tile.next_band()) {
      for (int line = 0; line < kBand; ++line) move_down();
      if (scaling_.divisor == 1) {
        move_across<false>(columns.rows(), lead, tile);
      } else {
        move_across<true>(columns.rows(), lead, tile);
      }
    }
  }

  static void add_row(const Column* before, const Source::Row& entering, const Source::Row& leaving,
                      Column* after) {
    const ScalableTag<Column> d;
    for (std::size_t i = 0; i < entering.size(); ++i) {
      const auto* gained = reinterpret_cast<const Sample*>(entering[i].samples);
      const auto* lost = reinterpret_cast<const Sample*>(leaving[i].samples);
      const int count = entering[i].count;
      if (count < kLanes<decltype(d)>) {
        for (int x = 0; x < count; ++x) after[x] = static_cast<Column>(before[x] + gained[x] - lost[x]);
      } else {
        map_row(d, before, after, count, [=](const Column* sums, std::ptrdiff_t x) HWY_ATTR {
          return Add(LoadU(d, sums), Sub(load_as(d, gained + x), load_as(d, lost + x)));
        });
      }
      before += count;
      after += count;
    }
  }

  template <bool kDivides>
  HWY_NOINLINE HWY_FLATTEN void move_across(Column* const* columns, int lead, Tile& tile) const {
    constexpr std::ptrdiff_t kStep = kLanes<D>;
    const D d;
    const Rebind<Column, D> narrow;
    const Rebind<Sum, D> totals;
    const Scaling<Sum> how = kDivides ? scaling_ : only_multiplying(scaling_);
    const std::ptrdiff_t span = std::ptrdiff_t{size_.width} * tile.channels();
    const std::ptrdiff_t halo = span - tile.channels();
    std::array<const Column*, kBand> ends;  // Of each row's first box.
    for (int line = 0; line < kBand; ++line) ends[line] = columns[line] + lead + halo;

#if HWY_TARGET == HWY_AVX2
    if constexpr (!kDivides && std::is_same_v<Column, std::int16_t> && std::is_same_v<Sum, float>) {
      constexpr std::array kWays{move_across_in_halves<1>, move_across_in_halves<2>, move_across_in_halves<3>,
                                 move_across_in_halves<4>};
      return kWays.at(tile.channels() - 1)(ends, span, how, tile);
    }
#endif
    RunningSums<D> running(tile.channels());
    const auto advance = [&](std::ptrdiff_t x) HWY_ATTR {
      Vec<D> changes[kBand];
      for (int line = 0; line < kBand; ++line) {
        changes[line] =
            converted(d, Sub(LoadU(narrow, ends[line] + x), LoadU(narrow, ends[line] + x - span)));
      }
      running.advance(changes);
    };
    const auto store = [&](int line, Sample* out) HWY_ATTR {
      StoreU(as_sample<Sample, true>(totals, finished(totals, converted(totals, running.of(line)), how)),
             Rebind<Sample, D>(), out);
    };

    const auto out = tile.out_rows<Sample>();
    const std::ptrdiff_t count = tile.samples();
    std::ptrdiff_t x = -(halo + kStep - 1) / kStep * kStep;
    for (; x < 0; x += kStep) advance(x);
    for (; x + kStep <= count; x += kStep) {
      tile.prefetch_at<kStep>(x);
      advance(x);
      HWY_UNROLL(4)
      for (int line = 0; line < kBand; ++line) store(line, out[line] + x);
    }
    advance(x);
    HWY_UNROLL(4)
    for (int line = 0; line < kBand; ++line) {
      std::array<Sample, kStep> tail;
      store(line, tail.data());
      std::copy_n(tail.data(), count - x, out[line] + x);
    }
  }

  Size size_;
  Scaling<Sum> scaling_;
};

template <class Sample, class Column>
std::unique_ptr<const Schedule> box_of(const Pass& pass, Size size) {
  const auto make = [&]<class Sum>(Sum) -> std::unique_ptr<const Schedule> {
    using Box = BoxSchedule<Sample, Column, Sum>;
    if (Box::suits(pass.in.channels)) return std::make_unique<Box>(pass, size);
    return nullptr;
  };
  const Accumulator accumulator = std::get<Linear>(pass.operation).accumulator;
  // An i32 sum is scaled by a power of two, which a double does just as exactly.
  if (accumulator == Accumulator::f32) return make(float{});
  return make(double{});
}

}  // namespace
#endif

std::unique_ptr<const Schedule> box_schedule([[maybe_unused]] const Pass& pass) {
#if HWY_TARGET == HWY_SCALAR
  return nullptr;
#else
  if (!is_integer_box(pass)) return nullptr;
  const Size size = std::get<Linear>(pass.operation).terms.front().size;
  if (pass.in.type == Type::u16) return box_of<std::uint16_t, std::int32_t>(pass, size);
  if (pass.in.type == Type::s16) return box_of<std::int16_t, std::int32_t>(pass, size);
  const bool is_short = size.height * highest_of(Type::u8) <= highest_of(Type::s16);
  if (is_short) return box_of<std::uint8_t, std::int16_t>(pass, size);
  return box_of<std::uint8_t, std::int32_t>(pass, size);
#endif
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
