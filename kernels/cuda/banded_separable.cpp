// Plans separable filters with 8-bit weights, such as Gaussians and boxes, for the tensor cores.
#include <algorithm>
#include <numeric>
#include <vector>

#include "kernels/cuda/band.hpp"

namespace halotile::kernels::cuda {
namespace {

constexpr int kTileHeight = 64;

using ByteTaps = std::vector<int>;

/// A Gaussian that leaves an axis alone has a single weight of 256, which `finish` takes over.
ByteTaps byte_taps(std::span<const double> taps, Finish& finish) {
  const bool alone = std::ranges::all_of(taps, [](double tap) { return tap == 0 || tap == 256; });
  const int unit = alone && finish.half_up ? 256 : 1;
  finish.scale *= unit;
  ByteTaps bytes;
  for (const double tap : taps) bytes.push_back(static_cast<int>(tap) / unit);
  return bytes;
}

int sum_of(const ByteTaps& taps) { return std::accumulate(taps.begin(), taps.end(), 0); }

bool fit_bytes(const ByteTaps& taps) {
  return std::ranges::all_of(taps, [](int tap) { return tap >= 0 && tap <= 255; });
}

Bands bands_of(const ByteTaps& across, const ByteTaps& down, int anchor, int channels, BandSpan span) {
  Bands bands;
  append_band(bands, span.across, [&](int row, int term) {
    // This order of the columns leaves each lane with four neighbouring results after the pass down.
    const int column = row % 8 / 2 * 4 + row / 8 * 2 + row % 2;
    const int offset = term - span.halo() - column + anchor * channels;
    const bool on_tap = offset >= 0 && offset % channels == 0 && offset / channels < std::ssize(across);
    return on_tap ? across[offset / channels] : 0;
  });
  append_band_down(bands, span.down,
                   [&](int tap) { return tap >= 0 && tap < std::ssize(down) ? down[tap] : 0; });
  return bands;
}

int shared_bytes_of(const SeparableArguments& args, BandSpan span) {
  return args.input_bytes(span) + args.tile.height * SeparableArguments::kOutputPitch;
}

class BandedSeparable final : public BandedSchedule {
 public:
  BandedSeparable(const Pass& pass, const Gpu& gpu, const BandWalk& walk)
      : BandedSchedule(pass, gpu, walk.bands), span_(walk.span) {
    args_.ending = walk.ending;
    args_.tile = {SeparableArguments::kWidth, kTileHeight};
    while (shared_bytes_of(args_, kBandSpans.at(span_)) > gpu.tile_bytes()) args_.tile.height -= kChunk;
  }

  /// Rows are copied into an array in whole texels.
  int texel_bytes(int width) const override { return width * channels() % 16 == 0 ? 16 : 0; }

  void launch(const Job& job, const Launch& how) const override {
    SeparableArguments args = args_;
    while (args.tile.height > kChunk && too_few(job, args.tile)) args.tile.height -= kChunk;
    Geometry geometry = bind(args, job, how);
    geometry.shared_bytes = shared_bytes_of(args, kBandSpans.at(span_));
    launch_banded_separable(span_, geometry, args);
  }

  std::string describe() const override {
    return "shared tile with halo -> integer tensor cores, across and down";
  }

 private:
  std::size_t span_;
  SeparableArguments args_;
};

}  // namespace

std::optional<BandWalk> band_walk_of(const Pass& pass, const Gpu& gpu) {
  const Linear* filter = banded_candidate(pass, gpu);
  if (filter == nullptr || filter->terms.size() > 1 || !filter->terms.front().separable ||
      pass.out.type != Type::u8)
    return std::nullopt;
  const Term& term = filter->terms.front();
  Finish finish = filter->finish;
  const ByteTaps across = byte_taps(term.across(), finish);
  const ByteTaps down = byte_taps(term.down(), finish);
  // The sums across must fit the two bytes that go through the pass down.
  if (!fit_bytes(across) || !fit_bytes(down) || 255 * sum_of(across) > 0xFFFF) return std::nullopt;

  const int reach = std::max(term.anchor.x, term.size.width - 1 - term.anchor.x) * pass.in.channels;
  const auto* const span = std::ranges::find_if(kBandSpans, [&](BandSpan candidate) {
    return candidate.halo() >= reach && candidate.down >= chunks_down(term.size.height);
  });
  if (span == kBandSpans.end()) return std::nullopt;

  const bool top_byte = finish.half_up && finish.scale == 0x1p-16 && finish.divisor == 1 &&
                        finish.offset == 0 && sum_of(across) * sum_of(down) <= 0x10000;
  const bool unsharp = filter->combine == Combine::unsharp;
  if (!top_byte && (unsharp || filter->accumulator != Accumulator::f32)) return std::nullopt;
  const Ending plain = top_byte ? Ending::top_byte : Ending::scaled;
  return BandWalk{
      static_cast<std::size_t>(span - kBandSpans.begin()),
      bands_of(across, down, term.anchor.x, pass.in.channels, *span),
      {unsharp ? Ending::unsharp : plain, term.anchor.y, Scaling<float>(finish), filter->sharpening}};
}

std::unique_ptr<const Schedule> banded_separable(const Pass& pass, const Gpu& gpu) {
  const std::optional<BandWalk> walk = band_walk_of(pass, gpu);
  return walk ? std::make_unique<BandedSeparable>(pass, gpu, *walk) : nullptr;
}

}  // namespace halotile::kernels::cuda
