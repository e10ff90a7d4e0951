// Plans the rolling kernel: its rings, and how many blocks share a strip.
#include "kernels/cuda/rolling.hpp"

#include <algorithm>
#include <cstdint>

#include "kernels/cuda/schedule.hpp"

namespace halotile::kernels::cuda {
namespace {

int shared_bytes_of(const RollingArguments& args) {
  return (args.tile_sums() + args.term_count * args.ring_sums()) * int{sizeof(float)};
}

class Rolling final : public Schedule {
 public:
  Rolling(const Pass& pass, const Gpu& gpu, const RollingArguments& args)
      : in_(pass.in),
        out_(pass.out),
        border_(std::get<Linear>(pass.operation).border),
        gpu_(gpu),
        args_(args) {}

  void launch(const Job& job, const Launch& how) const override {
    RollingArguments args = args_;
    args.original = Source(job, in_, border_, 0);
    args.target = Target(job, out_);
    launch_rolling({grid_for(args.target.size()), dim3(kStripWidth), shared_bytes_of(args), how.stream,
                    gpu_.overlaps_launches()},
                   args);
  }

  std::string describe() const override {
    return "shared tile with halo -> sums across into a ring of rows, and down";
  }

 private:
  /// Long walks fill the rings less often, but share the work out more coarsely. Blocks do not spread evenly
  /// over places to spare, so there are as many as fill every multiprocessor a whole number of times.
  dim3 grid_for(Size output) const {
    constexpr int kLongWalk = 8 * kOutputs;
    const std::int64_t places = std::int64_t{gpu_.multiprocessors} *
                                std::min(kRollingBlocks, gpu_.shared_bytes / shared_bytes_of(args_));
    dim3 grid = tiles_over(output, {kStripWidth, kLongWalk});
    const std::int64_t waves = (std::int64_t{grid.x} * grid.y - 1) / places + 1;
    grid.y = std::min<std::int64_t>(waves * places / grid.x, divide_up(output.height, kOutputs));
    return grid;
  }

  Format in_;
  Format out_;
  Border border_;
  Gpu gpu_;
  RollingArguments args_;
};

/// A warp's 32 samples lie in different banks if each channel's plane begins where the one before ends.
int plane_columns(int pixels, int channels) {
  const int share = divide_up(32, channels) % 32;
  return channels == 1 ? pixels : round_up(pixels - share, 32) + share;
}

/// Tiles load their input once for each term, and a wide halo of several channels makes them short.
bool beats_tiles(const Linear& filter, int channels) {
  const std::size_t taps =
      std::max(filter.terms.front().weights.size(), filter.terms.back().weights.size()) / 2;
  return filter.terms.size() == 2 ? taps > 3 : channels >= 3 && taps > kOutputs + 1;
}

}  // namespace

std::unique_ptr<const Schedule> rolling(const Pass& pass, const Gpu& gpu) {
  const auto& filter = std::get<Linear>(pass.operation);
  if (filter.accumulator != Accumulator::f32 || filter.shares_sums || !filter.terms.front().separable)
    return nullptr;
  if (!beats_tiles(filter, pass.in.channels)) return nullptr;

  RollingArguments args(filter, {}, {});
  args.original.format = pass.in;
  args.term_count = static_cast<int>(filter.terms.size());
  Size beyond;  // From the anchor on.
  for (const Term& term : filter.terms) {
    args.anchor = {std::max(args.anchor.x, term.anchor.x), std::max(args.anchor.y, term.anchor.y)};
    beyond = {std::max(beyond.width, term.size.width - term.anchor.x),
              std::max(beyond.height, term.size.height - term.anchor.y)};
  }
  int weights = 0;
  for (int i = 0; i < args.term_count; ++i) {
    const Term& term = filter.terms[i];
    args.terms[i] = {term.size, {args.anchor.x - term.anchor.x, args.anchor.y - term.anchor.y}, weights};
    if (std::max(term.size.width, term.size.height) > kMostRollingTaps) return nullptr;
    for (const double weight : term.weights) args.weights[weights++] = static_cast<float>(weight);
  }
  const int channels = pass.in.channels;
  const int pixels = kStripWidth / channels + args.anchor.x + beyond.width - 1;
  args.columns = pixels * channels;
  args.plane_columns = plane_columns(pixels, channels);
  args.ring_steps = divide_up(args.anchor.y + beyond.height - 1, kOutputs) + 1;
  if (shared_bytes_of(args) > gpu.tile_bytes()) return nullptr;
  return std::make_unique<Rolling>(pass, gpu, args);
}

}  // namespace halotile::kernels::cuda
