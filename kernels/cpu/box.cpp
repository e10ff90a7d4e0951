// Boxes on integer samples, at one cost for any size: running sums down, then running sums across.
#include <bit>

#include "kernels/cpu/linear.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/traits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/box.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.hpp"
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
