// The smallest medians, by unrolled networks. Each lane takes a column of windows, from a ring of rows of
// keys.
#include <algorithm>

#include "kernels/cpu/rank.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/tiles.hpp"
#include "kernels/network.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/rank_networks.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/networks-inl.hpp"
#include "kernels/cpu/schedules-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
#if HWY_TARGET < HWY_EMU128
namespace {

constexpr int kMostRows = 8;

constexpr int unrolled_rows(int side) { return side == 3 ? 4 : kMostRows; }

/// The output rows that one network gives.
template <class Key>
struct Band {
  const Key* const* in;
  Key* const* out;
  int samples;  ///< At least a vector.
  std::ptrdiff_t channels;
  Key flipped;
  Lookahead next_in;
  Lookahead next_out;
};

template <class Key, int kSide>
void unrolled_band(Band<Key> band) {
  constexpr int kRows = unrolled_rows(kSide);
  using D = ScalableTag<Key>;
  // Copies, which the stores cannot be taken to change.
  std::array<const Key*, kRows + kSide - 1> in;
  std::array<Key*, kRows> out;
  std::copy_n(band.in, in.size(), in.begin());
  std::copy_n(band.out, out.size(), out.begin());
  for (int next = 0; next < band.samples; next += kLanes<D>) {
    const std::ptrdiff_t x = std::min(next, band.samples - kLanes<D>);
    band.next_in.advance(kRows * kLanes<D>);
    band.next_out.advance(kRows * kLanes<D>);
    const auto read = [&](int column, int row)
                          HWY_ATTR { return LoadU(D(), in[row] + x + column * band.channels); };
    Vec<D> answers[kRows];
    run_network<MedianColumn<kSide, kRows>>(LaneOrder(), read, answers);
    HWY_UNROLL(8)
    for (int y = 0; y < kRows; ++y)
      StoreU(from_keys(D(), answers[y], Set(D(), band.flipped)), D(), out[y] + x);
  }
}

template <class Key>
class NetworkSchedule final : public Schedule {
 public:
  explicit NetworkSchedule(const Pass& pass)
      : format_(pass.in), rank_(std::get<Rank>(pass.operation)), rows_(unrolled_rows(rank_.side)) {
    constexpr std::array kBands{&unrolled_band<Key, 3>, &unrolled_band<Key, 5>, &unrolled_band<Key, 7>};
    band_ = kBands.at(rank_.side / 2 - 1);
  }

  void run(const Job& job, int threads) const override {
    constexpr int kWidestBytes = 16 << 10;
    const Tiling tiling{.widest = kWidestBytes / format_.pixel_bytes(),
                        .halo = {0, rows_ / 2},
                        .pixel_cycles = format_.channels * network_cycles(rank_, format_.type, kVectorBytes)};
    for_each_tile(job.out.rect, tiling, threads, [&](Rect tile) { run_tile(job, tile); });
  }

  std::string describe() const override {
    return std::string("unrolled selection network, ") + hwy::TargetName(HWY_TARGET);
  }

 private:
  void run_tile(const Job& job, Rect tile) const {
    constexpr int kVector = kLanes<ScalableTag<Key>>;
    const int side = rank_.side;
    const int samples = tile.width * format_.channels;
    const auto flipped = flipped_bits<Key>(format_.type);
    Scratch scratch;
    Source source(job, format_, rank_.border, {side, side}, {side / 2, side / 2}, tile, scratch);
    Ring<Key> keys(rows_ + side - 1, source.row_samples(), scratch);
    // For rows below the tile, or shorter than a vector.
    const Ring<Key> spare(samples < kVector ? rows_ : 1, samples, scratch);
    std::array<Key*, kMostRows> out{};

    for (int row = 1; row < side; ++row) read_keys(source, *keys.push(1), flipped);
    for (int top = 0; top < tile.height; top += rows_) {
      const int rows = std::min(rows_, tile.height - top);
      const auto line = [&](int y) {
        return reinterpret_cast<Key*>(pixel_at(job.out, format_, tile.x, tile.y + top + y));
      };
      for (int y = 0; y < rows_; ++y) {
        read_keys(source, *keys.push(1), flipped);
        out[y] = samples < kVector ? spare.rows()[y] : y < rows ? line(y) : *spare.rows();
      }
      const int next = tile.y + top + rows_;
      const Lookahead next_in(job.in, format_, {tile.x, next + side / 2, tile.width, rows_}, 1);
      const Lookahead next_out({job.out.data, job.out.pitch, job.out.rect}, format_,
                               {tile.x, next, tile.width, rows_}, 1);
      band_({keys.rows(), out.data(), std::max(samples, kVector), format_.channels, flipped, next_in,
             next_out});
      for (int y = 0; y < rows && samples < kVector; ++y) std::copy_n(out[y], samples, line(y));
    }
  }

  Format format_;
  Rank rank_;
  int rows_;
  void (*band_)(Band<Key>) = nullptr;
};

}  // namespace

std::unique_ptr<const Schedule> rank_network_schedule(const Pass& pass) {
  const auto* rank = std::get_if<Rank>(&pass.operation);
  return rank != nullptr && is_unrolled(*rank) ? schedule_for_keys<NetworkSchedule>(pass) : nullptr;
}
#else  // The portable targets would take long to compile, for little.
std::unique_ptr<const Schedule> rank_network_schedule(const Pass&) { return nullptr; }
#endif

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
