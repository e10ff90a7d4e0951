// Large float boxes, in the order of Linear::shares_sums, for each SIMD target.
#if defined(HALOTILE_CPU_SHARED_SUMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HALOTILE_CPU_SHARED_SUMS_INL
#undef HALOTILE_CPU_SHARED_SUMS_INL
#else
#define HALOTILE_CPU_SHARED_SUMS_INL
#endif

#include <algorithm>
#include <utility>

#include "kernels/cpu/lanes-inl.hpp"
#include "kernels/cpu/linear.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {

/// The rows under a tile, summed across.
template <class Sum>
class TreesAcross {
 public:
  TreesAcross(const Term& term, Tile& tile)
      : tile_(tile),
        taps_(term.size.width),
        source_(tile.source(term)),
        trees_(3, source_.row_samples(), tile.scratch) {}

  HWY_NOINLINE void read(Sum* out) {
    Sum* const* trees = trees_.rows();
    read_row(source_, trees[0]);
    grow(trees[0], 1, trees[1]);
    grow(trees[1], 4, trees[2]);

    const int channels = tile_.channels();
    for (std::ptrdiff_t x = 0; x < tile_.samples(); x += kVectors * kStep) {
      tile_.prefetch(kVectors * kStep);
      for (int done = 0; done < taps_;) {
        const bool adds = done > 0;
        const int end = std::min(done + kRun, taps_);
        Vec<D> run[kVectors];
        for (auto& sum : run) sum = Zero(D());
        for (int level = 2; level >= 0; --level) {
          for (const int size = 1 << 2 * level; done + size <= end; done += size) {
            const Sum* const from = trees[level] + x + std::ptrdiff_t{done} * channels;
            for (int v = 0; v < kVectors; ++v) run[v] = Add(run[v], LoadU(D(), from + v * kStep));
          }
        }
        for (int v = 0; v < kVectors; ++v) {
          Sum* const to = out + x + v * kStep;
          Store(adds ? Add(Load(D(), to), run[v]) : run[v], D(), to);
        }
      }
    }
  }

 private:
  using D = ScalableTag<Sum>;
  static constexpr std::ptrdiff_t kStep = kLanes<D>;
  static constexpr int kVectors = 8;

  /// Trees of four terms that are `pixels` apart.
  void grow(const Sum* terms, int pixels, Sum* out) const {
    const int apart = pixels * tile_.channels();
    const auto term = [terms](int at) HWY_ATTR { return LoadU(D(), terms + at); };
    for (int x = 0, count = source_.row_samples(); x < count; x += kStep)
      Store(tree(term, x, apart), D(), out + x);
  }

  Tile& tile_;
  int taps_;
  Source source_;
  Ring<Sum> trees_;  // Of 1, 4 and 16 taps, from each sample on.
};

/// Sums a group of rows down at once, and hands them out by the band. A whole run is the same as the next one
/// of the group kRun rows above, so each is summed only once.
template <class Total>
class SharedSums {
 public:
  using Sum = Total;
  struct Plan {};
  static constexpr const char* kName = "sums shared between neighbours";

  static Plan plan_for(const Linear& /*linear*/, const Term& /*term*/, int /*channels*/) { return {}; }

  SharedSums(const Plan& /*plan*/, const Term& term, Tile& tile)
      : tile_(tile),
        taps_(term.size.height),
        repeats_(std::max(taps_ / kRun - 1, 0)),
        next_(tile.top() % kGroup),
        ring_rows_((last_taps() + 2 * kGroup + 2 * kBand) / kBand * kBand),
        across_(term, tile),
        ring_(ring_rows_, tile.samples(), tile.scratch),
        runs_(repeats_ * kRun + kGroup, tile.samples(), tile.scratch),
        // The rows above the tile's first window stay zero; only outputs above the tile would take them.
        ready_(next_) {
    // Reading a group ahead keeps the pace even, a band of input for each band of output.
    while (ready_ < next_ + last_taps() + kGroup - 1) read_band();
    tile.read_ahead(ready_ - next_ - (last_taps() - 1));
    for (int row = 0; row < repeats_ * kRun; row += kGroup) {
      sum_next_run();
      for (int band = 0; band < kGroup; band += kBand) read_band();
    }
    sum_group();
  }

  /// Only a band that lies in two groups is copied to `out`.
  Sum* const* sum_band(Sum* const* out) {
    read_band();
    for (int line = 0; line < tile_.lines(); ++line) {
      if (next_ == kGroup) {
        next_ = 0;
        sum_group();
      }
      if (line == 0 && next_ + kBand <= kGroup) return runs_.rows() + std::exchange(next_, next_ + kBand);
      std::copy_n(runs_.rows()[next_++], tile_.samples(), out[line]);
    }
    return out;
  }

 private:
  void read_band() {
    for (int row = 0; row < kBand; ++row) across_.read(*ring_.push(1));
    ready_ += kBand;
  }

  /// The taps of a window's last whole run and of what follows it.
  int last_taps() const { return taps_ - repeats_ * kRun; }

  /// Returns the rows that it began with.
  Sum* const* sum_next_run() {
    Sum* const* rows = ring_.rows() + (ring_rows_ - ready_);
    ready_ -= kGroup;
    add_run(rows, std::min(kRun, taps_), false, runs_.push(kGroup));
    return rows;
  }

  void sum_group() {
    Sum* const* rows = sum_next_run();
    Sum* const* totals = runs_.rows();
    const ScalableTag<Sum> d;
    for (int i = 0; i < kGroup; ++i) {
      for (int run = 1; run <= repeats_; ++run) {
        Sum* const total = totals[i];
        const Sum* const later = totals[i + run * kRun];
        for (int x = 0, count = tile_.samples(); x < count; x += kLanes<decltype(d)>)
          Store(Add(Load(d, total + x), Load(d, later + x)), d, total + x);
      }
    }
    if (last_taps() > kRun) add_run(rows + kRun, last_taps() - kRun, true, totals);
  }

  HWY_NOINLINE void add_run(Sum* const* rows, int taps, bool adds, Sum* const* totals) {
    const ScalableTag<Sum> d;
    for (std::ptrdiff_t x = 0; x < tile_.samples(); x += kLanes<decltype(d)>) {
      const auto row = [&](int i) HWY_ATTR { return Load(d, rows[i] + x); };
      Vec<decltype(d)> sums[kGroup];
      if (taps >= kGroup) {
        shared_run(d, taps, row, sums);
      } else {
        HWY_UNROLL(16)
        for (int i = 0; i < kGroup; ++i) {
          sums[i] = row(i);
          for (int tap = 1; tap < taps; ++tap) sums[i] = Add(sums[i], row(i + tap));
        }
      }
      HWY_UNROLL(16)
      for (int i = 0; i < kGroup; ++i)
        Store(adds ? Add(Load(d, totals[i] + x), sums[i]) : sums[i], d, totals[i] + x);
    }
  }

  Tile& tile_;
  int taps_;
  int repeats_;  // Whole runs that an earlier group has summed.
  int next_;     // The group's row that is handed out next.
  int ring_rows_;
  TreesAcross<Sum> across_;
  Ring<Sum> ring_;
  Ring<Sum> runs_;  // The oldest group of rows becomes the totals.
  int ready_;       // How many of the ring's latest rows belong to the next group.
};

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
