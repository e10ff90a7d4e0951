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
#include "kernels/cpu/shared_sums-inl.hpp"
#include "kernels/cpu/terms-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
namespace {

template <class Sums>
class GeneralSchedule final : public LinearSchedule {
  using Sum = typename Sums::Sum;

 public:
  explicit GeneralSchedule(const Pass& pass)
      : LinearSchedule(pass, costs_of(std::get<Linear>(pass.operation), pass.in.channels), Sums::kName,
                       hwy::TargetName(HWY_TARGET)),
        scaling_(linear().finish),
        finish_(finisher_for<Sum>(pass)) {
    for (const Term& term : linear().terms)
      plans_.push_back(Sums::plan_for(linear(), term, pass.in.channels));
  }

 private:
  static Costs costs_of(const Linear& linear, int channels) {
    const Term& term = linear.terms.front();
    const double taps =
        static_cast<double>(term.weights.size() * linear.terms.size()) / (linear.shares_sums ? 4 : 1);
    const int widest = widest_ring(
        term.size.height * static_cast<int>(linear.terms.size()) + (linear.shares_sums ? 3 * kGroup : 0),
        sizeof(Sum));
    // Shared sums grow their trees over the halo too, which costs more than a ring in the last cache.
    const int least = linear.shares_sums ? std::min(8 * term.size.width * channels, 16 * widest) : 0;
    // A halo is only read again, except that a separable term also sums its rows across.
    return {.widest_samples = std::max(widest, least),
            .repeated = {0, term.separable ? term.size.height / 2 + 1 : 1},
            .sweeps = static_cast<int>(linear.terms.size()) * (term.separable && !linear.shares_sums ? 2 : 1),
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
      Sum* const* sums = first.sum_band(rows);
      Sum* const* others = second ? second->sum_band(rows + kBand) : nullptr;
      for (int line = 0; line < tile.lines(); ++line) {
        const Sum* other = second ? others[line] : nullptr;
        finish_(linear(), scaling_, {sums[line], other, tile.in(line), tile.samples()}, tile.out(line));
      }
    }
  }

  std::vector<typename Sums::Plan> plans_;
  Scaling<Sum> scaling_;
  FinishRow<Sum> finish_;
};

template <class Sum>
std::unique_ptr<const Schedule> schedule_in(const Pass& pass) {
  const auto& linear = std::get<Linear>(pass.operation);
  if constexpr (std::is_floating_point_v<Sum>) {
    if (linear.shares_sums) return std::make_unique<GeneralSchedule<SharedSums<Sum>>>(pass);
  }
  if constexpr (std::is_same_v<Sum, double>) {
    if (linear.dropped_bits > 0)
      return std::make_unique<GeneralSchedule<TwoPasses<Sum, CoarseSumsAcross>>>(pass);
  }
  if (linear.terms.front().separable) return std::make_unique<GeneralSchedule<TwoPasses<Sum>>>(pass);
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
