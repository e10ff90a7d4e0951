// Cuts images into the fused kernel's tiles.
#include "kernels/cuda/fused.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace halotile::kernels::cuda {
namespace {

constexpr int kTallestTile = 64;

/// The height at which blurs waste the least on their last chunk of rows.
int tile_height_of(const StageList& list) {
  const auto rows_per_row = [&](int height) {
    int rows = height + 2 * list.margin.height;
    for (const Stage& stage : std::span(list.stages).first(list.count))
      rows += round_up(height + 2 * stage.margin.height, stage.kind == Stage::blur ? kChunk : 1);
    return static_cast<double>(rows) / height;
  };
  return std::ranges::min(std::views::iota(kTallestTile - kChunk + 1, kTallestTile + 1), {}, rows_per_row);
}

/// Blurs and medians take whole chunks of rows, and so read and write below what is needed.
int plane_bytes_of(const StageList& list, int tile_height) {
  int rows = tile_height + 2 * list.margin.height;
  for (const Stage& stage : std::span(list.stages).first(list.count)) {
    const int top = list.margin.height - stage.margin.height;
    const int count = tile_height + 2 * stage.margin.height;
    if (stage.kind == Stage::blur)
      rows = std::max(rows, top - stage.ending.anchor_row + round_up(count, kChunk) + kChunk);
    if (stage.kind == Stage::median) rows = std::max(rows, top + round_up(count, kMedianRows) + 1);
  }
  return rows * kPlanePitch;
}

}  // namespace

FusedSchedule::FusedSchedule(const Fusion& fusion, const Gpu& gpu)
    : passes_(fusion.passes), list_(fusion.list), tile_height_(tile_height_of(list_)), gpu_(gpu) {
  if (!fusion.bands.empty())
    bands_.emplace(std::as_bytes(std::span(fusion.bands)), Coefficients::Place::global);
}

template <int kCapacity>
void FusedSchedule::launch_some(std::span<const Job> jobs, cudaStream_t stream) const {
  FusedArguments<kCapacity> args;
  args.list = list_;
  args.bands = bands_ ? static_cast<const uint4*>(bands_->global()) : nullptr;
  args.count = static_cast<int>(jobs.size());
  const auto place_tiles = [&](int height) {
    args.tile_height = height;
    args.plane_bytes = plane_bytes_of(list_, height);
    int tiles = 0;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      const Job& job = jobs[i];
      const Size size{job.image.width * list_.channels, job.image.height};
      args.images.at(i) = {
          job.in.data, job.out.data, static_cast<int>(job.in.pitch), static_cast<int>(job.out.pitch),
          size,        tiles};
      tiles += divide_up(size.width, list_.tile_width()) * divide_up(size.height, height);
    }
    return tiles;
  };
  int tiles = place_tiles(tile_height_);
  while (args.tile_height > kChunk &&
         (tiles < gpu_.multiprocessors || list_.planes * args.plane_bytes > gpu_.tile_bytes()))
    tiles = place_tiles(std::max(args.tile_height - kChunk, kChunk));
  launch_fused(
      {dim3(tiles), kBandedThreads, list_.planes * args.plane_bytes, stream, gpu_.overlaps_launches()}, args);
}

void FusedSchedule::launch(const Job& job, const Launch& how) const { launch_some<1>({&job, 1}, how.stream); }

void FusedSchedule::launch_batch(std::span<const Job> jobs, cudaStream_t stream) const {
  for (std::size_t first = 0; first < jobs.size(); first += kImagesPerLaunch) {
    launch_some<kImagesPerLaunch>(
        jobs.subspan(first, std::min<std::size_t>(kImagesPerLaunch, jobs.size() - first)), stream);
  }
}

std::string FusedSchedule::describe() const {
  return passes_ == 1 ? "shared tile"
                      : fmt::format("shared tile with halo, {} passes in one launch", passes_);
}

}  // namespace halotile::kernels::cuda
