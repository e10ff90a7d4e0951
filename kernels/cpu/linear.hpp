// What the schedules of linear passes share. Each works down a tile in bands of rows.
#pragma once

#include <string>

#include "kernels/cpu/rows.hpp"
#include "kernels/cpu/schedule.hpp"
#include "kernels/cpu/tiles.hpp"

namespace halotile::kernels::cpu {

/// One thread's share of a job, and the band of it that is being computed.
class Tile {
 public:
  Tile(const Pass& pass, const Job& job, Rect rect, int sweeps)
      : pass_(pass), job_(job), rect_(rect), top_(rect.y - kBand), sweeps_(sweeps) {}

  /// Moves to the first band, then to each next one; false after the last.
  bool next_band();

  int channels() const { return pass_.in.channels; }
  int top() const { return rect_.y; }
  int width() const { return rect_.width; }
  int row_bytes() const { return rect_.width * pass_.in.pixel_bytes(); }
  int samples() const { return rect_.width * channels(); }                      ///< In a row.
  int lines() const { return std::min(kBand, rect_.y + rect_.height - top_); }  ///< In the band.

  Source source(const Term& term) { return source(term, 0, rect_.width); }
  Source source(const Term& term, int first_column, int columns) {
    const Rect part{rect_.x + first_column, rect_.y, columns, rect_.height};
    return {job_, pass_.in, std::get<Linear>(pass_.operation).border, term.size, term.anchor, part, scratch};
  }
  const std::byte* in(int line) const { return pixel_at(job_.in, pass_.in, rect_.x, top_ + line); }
  std::byte* out(int line) const { return pixel_at(job_.out, pass_.out, rect_.x, top_ + line); }

  /// A whole band of rows: those past the tile's end lead to scratch.
  template <class Sample>
  std::array<Sample*, kBand> out_rows() {
    if (lines() < kBand && spare_row_ == nullptr) spare_row_ = scratch.take<Sample>(samples()).data();
    std::array<Sample*, kBand> rows;
    for (int line = 0; line < kBand; ++line) {
      rows[line] = static_cast<Sample*>(line < lines() ? out(line) : spare_row_);
    }
    return rows;
  }

  /// Tells the prefetching that rows are read this long before their band.
  void read_ahead(int rows) { rows_ahead_ = rows; }

  /// The main loops call this as they go, to bring in what the next band reads and writes.
  void prefetch(std::ptrdiff_t samples) {
    next_in_.advance(samples);
    next_out_.advance(samples);
  }

  /// The same for a loop that does `kStep` samples of each of the band's rows, and has come to `x`.
  template <int kStep>
  void prefetch_at(std::ptrdiff_t x) {
    constexpr std::ptrdiff_t kSpacing = std::max(kLine, 4 * kStep);
    if (x % kSpacing == 0) prefetch(kSpacing * kBand);
  }

  Scratch scratch;

 private:
  const Pass& pass_;
  const Job& job_;
  Rect rect_;
  int top_;
  int sweeps_;
  int rows_ahead_ = 0;
  void* spare_row_ = nullptr;
  Lookahead next_in_;
  Lookahead next_out_;
};

/// Samples in a row of a ring of `rows` that stays in the second-level cache.
int widest_ring(int rows, int lane_bytes);

class LinearSchedule : public Schedule {
 public:
  void run(const Job& job, int threads) const final;
  std::string describe() const final { return description_; }

 protected:
  /// What tiling needs to know of a loop.
  struct Costs {
    int widest_samples = 0;    ///< Of a tile whose working rows stay in the cache.
    Size repeated = {};        ///< The halo, in pixels that cost as much as an output.
    int sweeps = 1;            ///< Loops over a band that prefetch.
    double sample_cycles = 1;  ///< Roughly.
  };

  LinearSchedule(Pass pass, const Costs& costs, const std::string& loop, const char* target);

  const Linear& linear() const { return std::get<Linear>(pass_.operation); }

 private:
  virtual void run_tile(Tile& tile) const = 0;

  Pass pass_;
  Tiling tiling_;
  int sweeps_;
  std::string description_;
};

}  // namespace halotile::kernels::cpu
