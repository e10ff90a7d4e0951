#include "lib/pipeline/cpu_tiles.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "kernels/cpu/rows.hpp"
#include "kernels/cpu/tiles.hpp"
#include "lib/pipeline/cpu_cost.hpp"
#include "lib/pipeline/halos.hpp"
#include "lib/pipeline/steps.hpp"

namespace halotile {
namespace {

using kernels::Format;
using kernels::Job;
using kernels::Pass;
using kernels::cpu::pixel_at;
using Input = kernels::Window<const std::byte>;

// Tiles are wide, since memory is quickest in long runs and every schedule pays to start a row.
constexpr int kTileRowBytes = 32 << 10;
constexpr int kTileRows = 96;
constexpr int kRowStartPixels = 256;  // What starting a row in every pass costs, roughly.
constexpr int kHalosInTile = 8;       // Across a tile, so that little work is repeated.

Rect grown(const Rect& tile, const Halo& halo, Size image) {
  const Point first{std::max(tile.x - halo.left, 0), std::max(tile.y - halo.top, 0)};
  return {first.x, first.y, std::min(tile.x + tile.width + halo.right, image.width) - first.x,
          std::min(tile.y + tile.height + halo.bottom, image.height) - first.y};
}

Size tile_for(const Passes& passes) {
  const Halo halo = halos_of(passes, true).front();
  int pixel_bytes = sizeof(double);
  for (const Pass& pass : passes) pixel_bytes = std::max(pixel_bytes, pass.out.pixel_bytes());
  return {std::max(kTileRowBytes / pixel_bytes, 2 * kHalosInTile * halo.left),
          std::max(kTileRows, 2 * kHalosInTile * halo.top)};
}

double pixel_seconds(const Pass& pass) { return pass.in.channels * core_seconds_per_sample(pass); }

}  // namespace

bool is_opaque(const Input& in, Format format, const Rect& area) {
  return kernels::cpu::with_sample_type(format.type, [&]<class Sample>(Sample) {
    // Whole blocks of samples are compared, colours too, since that is what compilers vectorise.
    using Bits = std::conditional_t<std::is_same_v<Sample, float>, std::uint32_t, Sample>;
    constexpr int kBlock = 64 / sizeof(Bits);
    const auto opaque = std::bit_cast<Bits>(static_cast<Sample>(kernels::opaque_of(format.type)));
    const int count = area.width * format.channels;
    for (int y = area.y; y < area.y + area.height; ++y) {
      const std::byte* row = pixel_at(in, format, area.x, y);
      std::array<Bits, kBlock> differences{};
      const auto compare = [&](int first, int samples) {
        for (int i = 0; i < samples; ++i) {
          Bits sample;
          std::memcpy(&sample, row + (first + i) * sizeof sample, sizeof sample);
          differences[i] |= sample ^ opaque;
        }
      };
      const int whole = count / kBlock * kBlock;
      for (int first = 0; first < whole; first += kBlock) compare(first, kBlock);
      compare(whole, count - whole);
      for (int i = format.channels - 1; i < kBlock; i += format.channels) {
        if (differences[i] != 0) return false;
      }
    }
    return true;
  });
}

bool CpuTiles::can_run(const Passes& passes) {
  return std::ranges::none_of(passes, wraps, &Pass::operation) && !needs_whole_image(passes);
}

double CpuTiles::repeated_seconds(const Passes& passes) {
  const std::vector<Halo> halos = halos_of(passes, true);
  const Size tile = tile_for(passes);
  double seconds = 0;
  for (std::size_t pass = 0; pass < passes.size(); ++pass) {
    // A pass computes the halo of its result, and does about half its work on the rest of its input's.
    const Halo& in = halos[passes[pass].source];
    const Halo& out = halos[pass + 1];
    seconds += pixel_seconds(passes[pass]) *
               (1.0 * (in.left + out.left) / tile.width + 1.0 * (in.top + out.top) / tile.height);
  }
  return seconds;
}

CpuTiles::Way::Way(Passes passes) : plan(std::move(passes)), halos(halos_of(plan.passes(), true)) {
  for (const Pass& pass : plan.passes()) schedules.push_back(kernels::cpu::schedule(pass));
}

CpuTiles::CpuTiles(Passes passes, Passes if_opaque)
    : weighted_(std::move(passes)), opaque_(std::move(if_opaque)), tile_(tile_for(weighted_.plan.passes())) {
  constexpr double kCyclesPerSecond = 3e9;
  for (const Pass& pass : weighted_.plan.passes()) pixel_cycles_ += kCyclesPerSecond * pixel_seconds(pass);
}

void CpuTiles::run(const Job& job, int threads) const {
  const Halo& halo = weighted_.halos[0];
  const kernels::cpu::Tiling tiling{.widest = job.out.rect.width,
                                    .halo = {2 * halo.left + kRowStartPixels, 2 * halo.top},
                                    .pixel_cycles = pixel_cycles_};
  kernels::cpu::for_each_tile(job.out.rect, tiling, threads, [&](Rect region) { run_region(job, region); });
}

void CpuTiles::run_region(const Job& job, const Rect& region) const {
  const Halo& halo = weighted_.halos[0];
  const Format format = weighted_.plan.passes().front().in;
  const Shape window{std::min(std::min(tile_.width, region.width) + 2 * halo.left, job.image.width),
                     std::min(std::min(tile_.height, region.height) + 2 * halo.top, job.image.height),
                     format.channels, format.type};
  ScratchShelf::Block block =
      shelf_.take(std::max(weighted_.chain(window).scratch_bytes(), opaque_.chain(window).scratch_bytes()));
  for (int y = 0; y < region.height; y += tile_.height) {
    for (int x = 0; x < region.width; x += tile_.width) {
      const Rect tile{region.x + x, region.y + y, std::min(tile_.width, region.width - x),
                      std::min(tile_.height, region.height - y)};
      const bool opaque =
          !opaque_.schedules.empty() && is_opaque(job.in, format, grown(tile, halo, job.image));
      (opaque ? opaque_ : weighted_).run(job, tile, window, static_cast<std::byte*>(block.memory.get()));
    }
  }
  shelf_.put_back(std::move(block));
}

void CpuTiles::Way::run(const Job& job, const Rect& tile, const Shape& window, std::byte* scratch) const {
  const Passes& passes = plan.passes();
  const Chain places = chain(window);
  const auto target = [&](std::size_t image) -> kernels::Window<std::byte> {
    if (image == passes.size())
      return {pixel_at(job.out, passes.back().out, tile.x, tile.y), job.out.pitch, tile};
    const View place = places.place(image, scratch, Memory::host);
    return {place.data, place.row_stride, grown(tile, halos[image], job.image)};
  };
  const auto source = [&](int image) -> Input {
    if (image == 0) return job.in;
    const auto [data, pitch, rect] = target(image);
    return {data, pitch, rect};
  };
  for (std::size_t pass = 0; pass < passes.size(); ++pass) {
    const auto& second = passes[pass].second;
    schedules[pass]->run(
        {source(passes[pass].source), target(pass + 1), job.image, second ? source(second->index) : Input{}},
        1);
  }
}

std::string CpuTiles::describe() const {
  return opaque_.schedules.empty() ? "tile by tile" : "tile by tile; opaque tiles skip the weighting";
}

}  // namespace halotile
