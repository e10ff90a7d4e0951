// Erosion and dilation.
//
// Each row becomes keys, and then the greatest of ever longer runs across, each from up to four of the last.
// An output takes two such runs for each run of its mask, or one for each row of a low rectangle. A tall
// rectangle goes down by van Herk's method, at three maxima for any height.
#include "kernels/extremum.hpp"

#include <bit>

#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/tiles.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/extremum.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/keys-inl.hpp"
#include "kernels/cpu/schedules-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
namespace {

constexpr int kMostParts = 4;
constexpr int kMostRowsOneByOne = 5;

/// Appends runs of `unit` cells that together cover `run`.
void cover(const Run& run, int unit, std::vector<Run>& parts) {
  for (int x = 0; x < run.length; x += unit)
    parts.push_back({{run.first.x + std::min(x, run.length - unit), run.first.y}, unit});
}

struct Layout {
  /// The greatest of each run of `length` pixels, for the latest `rows` rows.
  struct Level {
    int length = 1;
    int rows = 1;
    std::vector<Run> parts = {};  ///< In the level before.
    std::vector<Run> taps = {};   ///< That an output takes from this one.
  };

  std::vector<Level> levels{1};
  bool in_blocks;

  explicit Layout(const Extremum& filter)
      : in_blocks(filter.mask.empty() && filter.size.height > kMostRowsOneByOne) {
    std::vector<Run> runs =
        runs_of(filter, {0, 0, filter.size.width, in_blocks ? 1 : filter.size.height}, Along::rows);
    std::ranges::stable_sort(runs, {}, &Run::length);
    const bool alike = runs.front().length == runs.back().length;
    for (const Run& run : runs) {
      const int floor = run.length < kMostParts ? 1 : static_cast<int>(std::bit_floor<unsigned>(run.length));
      const int unit = alike ? run.length : floor;
      while (levels.back().length < unit) {
        const int shorter = levels.back().length;
        Level& level = levels.emplace_back(Level{std::min(unit, kMostParts * shorter)});
        cover({{}, level.length}, shorter, level.parts);
      }
      levels.back().rows = filter.size.height;
      cover(run, unit, levels.back().taps);
    }
  }
};

/// Key is unsigned for integer samples, and i32 for f32.
template <class Key>
class Sweep {
 public:
  using Rows = std::span<const Key* const>;

  Sweep(const Job& job, Format format, const Extremum& filter, const Layout& layout, Rect tile)
      : job_(job),
        format_(format),
        layout_(layout),
        tile_(tile),
        height_(filter.size.height),
        samples_(tile.width * format.channels),
        flipped_(static_cast<Key>(flipped_bits(format.type, filter.least))),
        source_(job, format, outside_of(filter, format.type), filter.size, filter.anchor, tile, scratch_),
        spare_(1, samples_, scratch_),
        first_row_{tile.x - filter.anchor.x, tile.y - filter.anchor.y, tile.width + filter.size.width - 1,
                   1} {
    for (const Layout::Level& level : layout.levels)
      rings_.emplace_back(level.rows, source_.row_samples(), scratch_);
  }

  void run() {
    const Key* block = nullptr;
    for (int row = 0; row < tile_.height + height_ - 1; ++row) {
      const int y = tile_.y + row - (height_ - 1);
      if (row % kBand == 0) look_ahead(row + kRowsAhead);
      read_row();
      if (layout_.in_blocks) block = extend_block(row % height_, block);
      if (y < tile_.y) continue;
      rows_.clear();
      for (std::size_t i = 0; i < rings_.size(); ++i) select(layout_.levels[i].taps, rings_[i].rows());
      if (block != nullptr) rows_.push_back(block);
      write_row(y);
    }
  }

 private:
  using D = ScalableTag<Key>;
  static constexpr int kVectors = 4;
  static constexpr int kStep = kVectors * kLanes<D>;
  static constexpr int kRowsAhead = 2;

  template <int kWide, class Finish>
  static HWY_INLINE void greatest_at(Rows rows, std::ptrdiff_t x, Key* to, Finish finish) {
    Vec<D> best[kWide];
    for (int i = 0; i < kWide; ++i) best[i] = LoadU(D(), rows[0] + x + i * kLanes<D>);
    for (const Key* row : rows.subspan(1)) {
      for (int i = 0; i < kWide; ++i) best[i] = Max(best[i], LoadU(D(), row + x + i * kLanes<D>));
    }
    for (int i = 0; i < kWide; ++i) StoreU(finish(best[i]), D(), to + x + i * kLanes<D>);
  }

  /// No vector begins past `last`.
  template <class Finish>
  HWY_INLINE void sweep(Rows rows, Key* to, int count, int last, Finish finish) {
    // Copies stay in registers, where members might be among the bytes that are stored.
    Lookahead in = next_in_;
    Lookahead out = next_out_;
    int x = 0;
    for (; x + kStep <= count; x += kStep) {
      in.advance(kStep);
      out.advance(kStep);
      greatest_at<kVectors>(rows, x, to, finish);
    }
    in.advance(count - x);
    out.advance(count - x);
    for (; x < count; x += kLanes<D>) greatest_at<1>(rows, std::min(x, last), to, finish);
    next_in_ = in;
    next_out_ = out;
  }

  void look_ahead(int row) {
    const int sweeps = rings_.size() > 1 || layout_.in_blocks ? 2 : 1;
    next_in_ = {job_.in, format_, {first_row_.x, first_row_.y + row, first_row_.width, kBand}, sweeps};
    next_out_ = {{job_.out.data, job_.out.pitch, job_.out.rect},
                 format_,
                 {tile_.x, tile_.y + row - (height_ - 1), tile_.width, kBand},
                 sweeps};
  }

  /// Into a row of scratch, which may be one of `rows`.
  HWY_NOINLINE HWY_FLATTEN void greatest(Rows rows, Key* to, int count) {
    sweep(rows, to, count, count, [](Vec<D> keys) HWY_ATTR { return keys; });
  }

  void select(const std::vector<Run>& runs, Key* const* rows) {
    for (const Run& run : runs) rows_.push_back(rows[run.first.y] + run.first.x * format_.channels);
  }

  void read_row() {
    Key* latest = *rings_.front().push(1);
    read_keys(source_, latest, flipped_);
    for (std::size_t i = 1; i < rings_.size(); ++i) {
      const Layout::Level& level = layout_.levels[i];
      rows_.clear();
      select(level.parts, &latest);
      latest = *rings_[i].push(1);
      greatest(rows_, latest, source_.row_samples() - (level.length - 1) * format_.channels);
    }
  }

  /// Rows come in blocks as high as the window. Returns the greatest of the block so far. Once it is whole,
  /// each of its rows becomes the greatest from there to its end, which is what the next block's windows
  /// lack.
  const Key* extend_block(int row, const Key* so_far) {
    Key* const* rows = rings_.back().rows();
    if (row == 0) return rows[height_ - 1];
    if (row < height_ - 1) {
      greatest(std::array<const Key*, 2>{so_far, rows[height_ - 1]}, *spare_.rows(), samples_);
      return *spare_.rows();
    }
    for (int y = height_ - 2; y >= 0; --y) greatest(Rows(rows + y, 2), rows[y], samples_);
    return nullptr;
  }

  HWY_FLATTEN void write_row(int y) {
    Key* const out = reinterpret_cast<Key*>(pixel_at(job_.out, format_, tile_.x, y));
    const Rows rows = rows_;
    const auto finish = [flipped = Set(D(), flipped_)](Vec<D> keys)
                            HWY_ATTR { return from_keys(D(), keys, flipped); };
    if (samples_ < kLanes<D>) {
      std::array<Key, kLanes<D>> whole;
      greatest_at<1>(rows, 0, whole.data(), finish);
      std::memcpy(out, whole.data(), samples_ * sizeof(Key));
      return;
    }
    sweep(rows, out, samples_, samples_ - kLanes<D>, finish);
  }

  const Job& job_;
  Format format_;
  const Layout& layout_;
  Rect tile_;
  int height_;
  int samples_;
  Key flipped_;
  Scratch scratch_;
  Source source_;
  Ring<Key> spare_;
  Rect first_row_;  // Of the input.
  Lookahead next_in_;
  Lookahead next_out_;
  std::vector<Ring<Key>> rings_;
  std::vector<const Key*> rows_;
};

class ExtremumSchedule final : public Schedule {
 public:
  explicit ExtremumSchedule(const Pass& pass)
      : format_(pass.in), filter_(std::get<Extremum>(pass.operation)), layout_(filter_) {
    constexpr int kRingBytes = 512 << 10;
    constexpr int kWidestBytes = (HWY_TARGET == HWY_AVX3 ? 4 : 16) << 10;  // As measured on Zen 5 and Zen 3.
    int rows = 0;
    std::size_t loads = 0;
    for (const Layout::Level& level : layout_.levels) {
      rows += level.rows;
      loads += level.parts.size() + level.taps.size();
    }
    const int bytes = format_.pixel_bytes();
    tiling_ = {.widest = std::max(std::min(kRingBytes / rows, kWidestBytes) / bytes, 4 * filter_.size.width),
               .halo = {filter_.size.width - 1, filter_.size.height - 1},
               .pixel_cycles = bytes * (0.25 + 0.02 * static_cast<double>(loads))};
  }

  void run(const Job& job, int threads) const override {
    for_each_tile(job.out.rect, tiling_, threads, [&](Rect tile) {
      if (format_.type == Type::u8) return Sweep<std::uint8_t>(job, format_, filter_, layout_, tile).run();
      if (format_.type == Type::f32) return Sweep<std::int32_t>(job, format_, filter_, layout_, tile).run();
      Sweep<std::uint16_t>(job, format_, filter_, layout_, tile).run();
    });
  }

  std::string describe() const override {
    return std::string("runs across, then ") +
           (layout_.in_blocks ? "running extremes down, " : "the mask's rows, ") +
           hwy::TargetName(HWY_TARGET);
  }

 private:
  Format format_;
  Extremum filter_;
  Layout layout_;
  Tiling tiling_;
};

}  // namespace

std::unique_ptr<const Schedule> extremum_schedule(const Pass& pass) {
  if (!std::holds_alternative<Extremum>(pass.operation)) return nullptr;
  return std::make_unique<ExtremumSchedule>(pass);
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
