// The 8-bit fixed-point Gaussian: down in 16-bit lanes, then across, two taps at a time.
#include "kernels/cpu/linear.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/traits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/gaussian.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/schedules-inl.hpp"
#include "kernels/cpu/sliding-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
namespace {

constexpr int kUnit = 256;  // What the weights of an axis sum to.
// A column's sum needs all 16 bits and pairs are signed, so it is lowered by this much for the second pass.
constexpr int kBias = 1 << 15;

struct Levels {
  HWY_INLINE auto operator()(Pairs::V sums) const {
    return truncated<std::uint8_t>(ScalableTag<std::int32_t>(), ShiftRight<16>(sums));
  }
};

void sharpen_row(const std::byte* source, const std::uint8_t* blurred, Sharpening mix, int count,
                 std::byte* out) {
  const ScalableTag<float> d;
  map_row(d, reinterpret_cast<const std::uint8_t*>(source), reinterpret_cast<std::uint8_t*>(out), count,
          [=](const std::uint8_t* in, std::ptrdiff_t x) HWY_ATTR {
            return as_sample<std::uint8_t, true>(d,
                                                 sharpened(d, load_as(d, in), load_as(d, blurred + x), mix));
          });
}

class GaussianSchedule final : public LinearSchedule {
 public:
  GaussianSchedule(const Pass& pass, const Term& term)
      : LinearSchedule(pass,
                       {.widest_samples = widest_ring(term.size.height, 2),
                        .repeated = {term.size.width / 2, 1},
                        .sweeps = 2,
                        .sample_cycles = 0.3 + static_cast<double>(term.weights.size()) / 50},
                       "8-bit Gaussian in 16-bit lanes", hwy::TargetName(HWY_TARGET)),
        down_(Products<std::int16_t>::weights_of(term.down(), term.size.height, pass.in.channels)),
        across_(Pairs::weights_of(term.across(), 1, pass.in.channels)) {
    across_.start = kBias * kUnit + kUnit * kUnit / 2;  // Undoes the bias, and rounds ties up.
    down_.start = -kBias;
  }

 private:
  void run_tile(Tile& tile) const override {
    Source source = tile.source(linear().terms.front());
    const int padded = source.row_samples();
    Ring<std::int16_t> ring(down_.size.height + kBand - 1, padded, tile.scratch);
    const Ring<std::int16_t> columns(kBand, padded, tile.scratch);
    const Ring<Pairs::Lane> pairs(kBand, padded, tile.scratch);
    const Ring<std::uint8_t> blurred(kBand, tile.samples(), tile.scratch);

    for (int row = 1; row < down_.size.height; ++row) read_row(source, *ring.push(1));
    while (tile.next_band()) {
      for (int row = 0; row < kBand; ++row) read_row(source, *ring.push(1));
      sum_down<Products<std::int16_t>, std::int16_t>(down_, {ring.rows(), columns.rows(), padded}, tile);
      for (int row = 0; row < kBand; ++row) {
        Pairs::of_samples(columns.rows()[row], tile.channels(), padded, pairs.rows()[row]);
      }
      sum_across<Pairs, std::uint8_t>(across_, {pairs.rows(), blurred.rows(), tile.samples()}, tile,
                                      Levels());
      for (int line = 0; line < tile.lines(); ++line) {
        if (linear().combine == Combine::unsharp) {
          sharpen_row(tile.in(line), blurred.rows()[line], linear().sharpening, tile.samples(),
                      tile.out(line));
        } else {
          std::memcpy(tile.out(line), blurred.rows()[line], tile.samples());
        }
      }
    }
  }

  Weights<std::int16_t> down_;
  Weights<Pairs::Lane> across_;
};

}  // namespace

std::unique_ptr<const Schedule> gaussian_schedule(const Pass& pass) {
  if (!is_8_bit_gaussian(pass)) return nullptr;
  return std::make_unique<GaussianSchedule>(pass, std::get<Linear>(pass.operation).terms.front());
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
