// Plans the general path: tile sizes, the weights' place, and one launch or two.
#include "kernels/cuda/tiled.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "kernels/cuda/coefficients.hpp"
#include "kernels/cuda/schedule.hpp"

namespace halotile::kernels::cuda {
namespace {

/// Rows of input for a separable filter's tile: taller ones have less halo, shorter ones overlap better.
int best_rows(int taps) { return taps <= 9 ? 64 : taps <= 33 ? 128 : 192; }

struct Tiling {
  TiledLayout layout;
  int threads = 0;
  int sums = 0;  ///< In shared memory.
};

/// What a tiling must serve.
struct Demand {
  Size kernel;
  int channels = 1;
  bool two_terms = false;
  int room = 0;  ///< Sums that fit in shared memory.
  bool whole_groups = false;
};

Tiling with_first_term(Tiling tiling, const Demand& demand) {
  const Size tile = tiling.layout.tile;
  tiling.layout.first_term_at = tiling.sums;
  if (demand.two_terms) tiling.sums += kTileWidth * round_up(tile.height, kOutputs);
  return tiling;
}

Tiling grid_tiling(const Demand& demand, int pitch) {
  const int loads = divide_up(demand.kernel.width, (pitch - kTileWidth - kMostLead) / demand.channels + 1);
  Tiling tiling;
  tiling.layout.columns_per_load = divide_up(demand.kernel.width, loads);
  for (int rows = 2 * kOutputs;; rows /= 2) {
    tiling.layout.tile = {kTileWidth, rows};
    tiling.threads = kTileWidth * rows / kOutputs;
    tiling.sums = (rows + std::min(demand.kernel.height, kRun) - 1) * pitch;
    tiling = with_first_term(tiling, demand);
    if (tiling.sums <= demand.room || rows == kOutputs) return tiling;
  }
}

std::optional<Tiling> separable_tiling(const Demand& demand, int most_rows) {
  const int halo = demand.kernel.height - 1;
  const int stretched = demand.channels == 3 ? 3 * kStretch : kStretches * kStretch;
  const auto pitch_for = [](int samples) { return (divide_up(samples, 4) | 1) * 4; };
  Tiling tiling;
  TiledLayout& layout = tiling.layout;
  // A wide kernel is loaded a run at a time, which fits on any GPU.
  const bool in_place = demand.kernel.width <= (halo > 0 ? 2 * kRun : kRun);
  layout.columns_per_load = in_place ? demand.kernel.width : kRun;
  layout.pitch = pitch_for(kMostLead + stretched + (layout.columns_per_load - 1) * demand.channels + 1);
  layout.across_pitch = in_place ? layout.pitch : pitch_for(stretched);

  // A tile that is mostly halo loses to two launches.
  for (int rows = most_rows; rows - halo >= std::max(halo - 2, kOutputs); rows -= kOutputs) {
    // A few rows more would cost the pass down a whole round of outputs.
    const int extra = (rows - halo) % kOutputs;
    layout.tile = {stretched / kStretch * kOutputs,
                   rows - halo - (extra <= kOutputs / 4 || demand.whole_groups ? extra : 0)};
    layout.across_at = in_place ? 0 : rows * layout.pitch;
    tiling.sums = layout.across_at + (round_up(layout.tile.height, kOutputs) + halo) * layout.across_pitch;
    tiling = with_first_term(tiling, demand);
    // Where only two or three blocks fit, each needs more threads.
    tiling.threads = tiling.sums > demand.room * 2 / 3 && rows >= 128 ? 512 : 256;
    if (tiling.sums <= demand.room) return tiling;
  }
  return std::nullopt;
}

/// The result of a line of taps on a flat image, summed in the kernels' order.
template <class Sum>
Sum flat_result(std::span<const double> taps, Sum value, bool in_trees) {
  Sum total = 0;
  for (std::size_t done = 0; done < taps.size();) {
    const std::size_t end = std::min(done + kRun, taps.size());
    Sum run = 0;
    while (done < end) {
      // A tree of equal values is an exact multiple.
      const int count = !in_trees || end - done < 4 ? 1 : end - done < 16 ? 4 : 16;
      run = static_cast<Sum>(std::fma(static_cast<Sum>(count * taps[done]), value, run));
      done += count;
    }
    total += run;
  }
  return total;
}

template <class Sum>
class Tiled final : public Schedule {
 public:
  Tiled(const Pass& pass, const Gpu& gpu)
      : in_(pass.in),
        out_(pass.out),
        filter_(std::get<Linear>(pass.operation)),
        gpu_(gpu),
        weights_(std::as_bytes(std::span<const Sum>(packed_weights())),
                 Coefficients::Place::constant_if_room) {
    Demand demand{{}, in_.channels, filter_.terms.size() == 2, 0, filter_.shares_sums};
    // Two blocks that take turns at loading beat one large one.
    demand.room =
        std::max(gpu.shared_bytes / 2 - 2 * kStaticSharedBytes, std::min(gpu.tile_bytes(), 64 << 10)) /
        kSumBytes;
    for (const Term& term : filter_.terms) {
      demand.kernel = {std::max(demand.kernel.width, term.size.width),
                       std::max(demand.kernel.height, term.size.height)};
    }
    if (!filter_.terms.front().separable) {
      down_ = grid_tiling(demand, kGridPitch<Sum>);
      return;
    }
    across_ = separable_tiling(demand, best_rows(demand.kernel.height));
    if (across_) {
      short_ = separable_tiling(demand, std::min(round_up(2 * demand.kernel.height + kOutputs, 2 * kOutputs),
                                                 best_rows(demand.kernel.height)));
      return;
    }
    across_ = separable_tiling({{demand.kernel.width, 1}, demand.channels, false, demand.room}, best_rows(1));
    demand.kernel.width = 1;
    down_ = grid_tiling(demand, kGridPitch<Sum>);
  }

  int texel_bytes(int /*width*/) const override { return size_of(in_.type); }

  std::size_t scratch_bytes(int width, int rows) const override {
    return across_ && down_ ? filter_.terms.size() * rows * sums_pitch(width) : 0;
  }

  void launch(const Job& job, const Launch& how) const override {
    TiledArguments<Sum> args = arguments(job, how);
    if (across_ && down_) {
      for (int i = 0; i < args.term_count; ++i) args.terms[i] = run_across(job, how, i, args);
      args.reads_sums = true;
    }
    if (args.shares_sums) {
      args.rows_above = args.target.rect.y % kGroup;
      args.target.data = args.target.line(-args.rows_above);
      args.target.rect.y -= args.rows_above;
      args.target.rect.height += args.rows_above;
    }
    if (down_) {
      const TiledTerm& first = args.terms[0];
      args.one_tile = !across_ && first.size == args.terms[1].size && first.anchor == args.terms[1].anchor &&
                      first.size.height <= kRun && first.size.width <= down_->layout.columns_per_load;
      run(false, *down_, how, args);
    } else if (across_) {
      const bool small = short_ && gpu_.is_underfilled(args.target.size(), across_->layout.tile);
      run(true, small ? *short_ : *across_, how, args);
    }
  }

  std::string describe() const override {
    return fmt::format("shared tile with halo -> {} with coefficients in {} memory",
                       !across_ ? "2-D sums"
                       : down_  ? "two launches, across and down,"
                                : "sums across and down",
                       weights_.bank_offset() ? "__constant__" : "global");
  }

 private:
  static constexpr int kSumBytes = sizeof(Sum);

  std::vector<Sum> packed_weights() const {
    std::vector<Sum> packed;
    for (const Term& term : filter_.terms) {
      for (const double weight : term.weights) packed.push_back(static_cast<Sum>(weight));
    }
    return packed;
  }

  std::ptrdiff_t sums_pitch(int width) const { return round_up(width * in_.channels * kSumBytes, 256); }

  TiledArguments<Sum> arguments(const Job& job, const Launch& how) const {
    TiledArguments<Sum> args(filter_, Source(job, in_, filter_.border, how.texture), Target(job, out_));
    args.term_count = static_cast<int>(filter_.terms.size());
    int first_weight = static_cast<int>(weights_.bank_offset().value_or(0)) / kSumBytes;
    for (int i = 0; i < args.term_count; ++i) {
      const Term& term = filter_.terms[i];
      args.terms[i] = {args.original, term.size, term.anchor, first_weight};
      first_weight += static_cast<int>(term.weights.size());
    }
    args.global_weights = static_cast<const Sum*>(weights_.global());
    args.shares_sums = filter_.shares_sums;
    args.dropped_bits = filter_.dropped_bits;
    return args;
  }

  /// Filters the input's rows into scratch, and returns what remains of the term: a column over those sums.
  TiledTerm run_across(const Job& job, const Launch& how, int index, TiledArguments<Sum> args) const {
    const TiledTerm whole = args.terms[index];
    const Rect rect{job.out.rect.x, job.in.rect.y, job.out.rect.width, job.in.rect.height};
    const std::ptrdiff_t pitch = sums_pitch(rect.width);
    std::byte* const sums = how.scratch + pitch * rect.height * index;

    args.terms[0] = {whole.source, {whole.size.width, 1}, {whole.anchor.x, 0}, whole.weights};
    args.term_count = 1;
    args.writes_sums = true;
    args.target = Target({{}, {sums, pitch, rect}, job.image}, in_);
    if (across_) run(true, *across_, how, args);

    Border border = filter_.border;
    border.value =
        flat_result(filter_.terms[index].across(), static_cast<Sum>(border.value), filter_.shares_sums);
    return {Source({{sums, pitch, rect}, {}, job.image}, {Type::f32, in_.channels}, border, 0),
            {1, whole.size.height},
            {0, whole.anchor.y},
            whole.weights + whole.size.width};
  }

  void run(bool separable, const Tiling& tiling, const Launch& how, TiledArguments<Sum>& args) const {
    args.layout = tiling.layout;
    launch_tiled(separable,
                 {tiles_over(args.target.size(), tiling.layout.tile), dim3(tiling.threads),
                  tiling.sums * kSumBytes, how.stream, gpu_.overlaps_launches()},
                 args);
  }

  Format in_;
  Format out_;
  Linear filter_;
  Gpu gpu_;
  Coefficients weights_;
  std::optional<Tiling> across_;  ///< For the separable kernel.
  std::optional<Tiling> short_;   ///< The same for small images.
  std::optional<Tiling> down_;    ///< For the grid kernel. With both, they share a separable filter.
};

}  // namespace

std::unique_ptr<const Schedule> tiled(const Pass& pass, const Gpu& gpu) {
  const Accumulator accumulator = std::get<Linear>(pass.operation).accumulator;
  if (accumulator == Accumulator::i32) return std::make_unique<Tiled<int>>(pass, gpu);
  if (accumulator == Accumulator::f32) return std::make_unique<Tiled<float>>(pass, gpu);
  return std::make_unique<Tiled<double>>(pass, gpu);
}

}  // namespace halotile::kernels::cuda
