// Any linear pass, summed in the order that plan.hpp fixes.
#include <optional>

#include "kernels/cpu/linear.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/traits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/general.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/finish-inl.hpp"
#include "kernels/cpu/schedules-inl.hpp"
#include "kernels/cpu/sliding-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
namespace {

/// A separable term. The ring holds rows that are already summed across.
template <class Total>
class TwoPasses {
 public:
  using Sum = Total;
  using Tap = Products<Sum>;
  static constexpr const char* kName = "rows, then columns";

  struct Plan {
    Weights<Sum> across;
    Weights<Sum> down;
  };

  static Plan plan_for(const Term& term, int channels) {
    return {Tap::weights_of(term.across(), 1, channels),
            Tap::weights_of(term.down(), term.size.height, channels)};
  }

  TwoPasses(const Plan& plan, const Term& term, Tile& tile)
      : plan_(plan),
        tile_(tile),
        source_(tile.source(term)),
        read_(kBand, source_.row_samples(), tile.scratch),
        ring_((term.size.height + kBand - 2) / kBand * kBand + kBand, tile.samples(), tile.scratch) {
    for (int row = 1; row < term.size.height; row += kBand) read_band();
  }

  void sum_band(Sum* const* out) {
    read_band();
    sum_down<Tap, Sum>(plan_.down, {ring_.rows(), out, tile_.samples()}, tile_);
  }

 private:
  void read_band() {
    for (int row = 0; row < kBand; ++row) read_row(source_, read_.rows()[row]);
    sum_across<Tap, Sum>(plan_.across, {read_.rows(), ring_.push(kBand), tile_.samples()}, tile_);
  }

  const Plan& plan_;
  Tile& tile_;
  Source source_;
  Ring<Sum> read_;
  Ring<Sum> ring_;
};

/// A grid term. The ring holds rows of the input.
template <class Tap, class Total>
class Grid {
 public:
  using Sum = Total;
  using Lane = typename Tap::Lane;
  static constexpr bool kPaired = std::is_same_v<Tap, Pairs>;
  static constexpr const char* kName = kPaired ? "grid in 16-bit pairs" : "grid";

  using Plan = Weights<Lane>;

  static Plan plan_for(const Term& term, int channels) {
    return Tap::weights_of(term.weights, term.size.height, channels);
  }

  Grid(const Plan& plan, const Term& term, Tile& tile)
      : plan_(plan),
        tile_(tile),
        source_(tile.source(term)),
        ring_(term.size.height + kBand - 1, source_.row_samples(), tile.scratch) {
    if (kPaired) unpaired_ = tile.scratch.take<std::int16_t>(source_.row_samples() + kOverhang).data();
    for (int row = 1; row < term.size.height; ++row) read();
  }

  void sum_band(Sum* const* out) {
    for (int row = 0; row < kBand; ++row) read();
    sum_down<Tap, Sum>(plan_, {ring_.rows(), out, tile_.samples()}, tile_);
  }

 private:
  void read() {
    if constexpr (kPaired) {
      read_row(source_, unpaired_);
      Pairs::of_samples(unpaired_, tile_.channels(), source_.row_samples(), *ring_.push(1));
    } else {
      read_row(source_, *ring_.push(1));
    }
  }

  const Plan& plan_;
  Tile& tile_;
  Source source_;
  Ring<Lane> ring_;
  std::int16_t* unpaired_ = nullptr;
};

template <class Sums>
class GeneralSchedule final : public LinearSchedule {
  using Sum = typename Sums::Sum;

 public:
  explicit GeneralSchedule(const Pass& pass)
      : LinearSchedule(pass, costs_of(std::get<Linear>(pass.operation)), Sums::kName,
                       hwy::TargetName(HWY_TARGET)),
        scaling_(linear().finish),
        finish_(finisher_for<Sum>(pass)) {
    for (const Term& term : linear().terms) plans_.push_back(Sums::plan_for(term, pass.in.channels));
  }

 private:
  static Costs costs_of(const Linear& linear) {
    const Term& term = linear.terms.front();
    const auto taps = static_cast<double>(term.weights.size() * linear.terms.size());
    // A halo is only read again, except that a separable term also sums its rows across.
    return {
        .widest_samples = widest_ring(term.size.height * static_cast<int>(linear.terms.size()), sizeof(Sum)),
        .repeated = {0, term.separable ? term.size.height / 2 + 1 : 1},
        .sweeps = static_cast<int>(linear.terms.size()) * (term.separable ? 2 : 1),
        .sample_cycles = 0.5 + taps / (2 * kLanes<ScalableTag<Sum>>)};
  }

  void run_tile(Tile& tile) const override {
    const std::vector<Term>& terms = linear().terms;
    const Ring<Sum> band(kBand * static_cast<int>(terms.size()), tile.samples(), tile.scratch);
    Sum* const* rows = band.rows();
    Sums first(plans_[0], terms[0], tile);
    std::optional<Sums> second;
    if (terms.size() > 1) second.emplace(plans_[1], terms[1], tile);
    while (tile.next_band()) {
      first.sum_band(rows);
      if (second) second->sum_band(rows + kBand);
      for (int line = 0; line < tile.lines(); ++line) {
        const Sum* other = second ? rows[kBand + line] : nullptr;
        finish_(linear(), scaling_, {rows[line], other, tile.in(line), tile.samples()}, tile.out(line));
      }
    }
  }

  std::vector<typename Sums::Plan> plans_;
  Scaling<Sum> scaling_;
  FinishRow<Sum> finish_;
};

template <class Sum>
std::unique_ptr<const Schedule> schedule_in(const Pass& pass) {
  if (std::get<Linear>(pass.operation).terms.front().separable) {
    return std::make_unique<GeneralSchedule<TwoPasses<Sum>>>(pass);
  }
  if constexpr (sizeof(Sum) == sizeof(Pairs::Lane)) {
    if (weights_fit_i16(pass)) return std::make_unique<GeneralSchedule<Grid<Pairs, Sum>>>(pass);
  }
  return std::make_unique<GeneralSchedule<Grid<Products<Sum>, Sum>>>(pass);
}

}  // namespace

std::unique_ptr<const Schedule> general_schedule(const Pass& pass) {
  const Accumulator accumulator = std::get<Linear>(pass.operation).accumulator;
  if (accumulator == Accumulator::i32) return schedule_in<std::int32_t>(pass);
  return accumulator == Accumulator::f32 ? schedule_in<float>(pass) : schedule_in<double>(pass);
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
