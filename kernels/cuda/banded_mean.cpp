// Plans the exact means that outgrow one launch: long 8-bit Gaussians, 16-bit Gaussians, and large boxes.
#include "kernels/cuda/banded_mean.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include "kernels/cuda/band.hpp"

namespace halotile::kernels::cuda {
namespace {

/// The output is cut into strips of columns whose sums take about this much.
constexpr std::size_t kSumBytesAtOnce = std::size_t{256} << 20;

constexpr std::size_t kMostTapsInOneLaunch = 32;

/// Every GPU with these tensor cores has room for it, and the larger ones for two.
constexpr int kMostTileBytes = 96 << 10;

/// One axis's taps, without their common factor, which a mean does not feel.
struct Line {
  std::vector<int> taps;
  std::uint64_t sum = 0;
  int bytes = 1;

  int byte_of(int tap, int plane) const {
    return tap >= 0 && tap < std::ssize(taps) ? taps[tap] >> 8 * plane : 0;
  }
};

std::optional<Line> line_of(std::span<const double> weights, bool keeps_factor) {
  std::int64_t common = 0;
  for (const double weight : weights) {
    if (weight < 0) return std::nullopt;
    common = std::gcd(common, static_cast<std::int64_t>(weight));
  }
  if (common == 0) return std::nullopt;
  if (keeps_factor) common = 1;
  Line line;
  for (const double weight : weights) {
    const std::int64_t tap = static_cast<std::int64_t>(weight) / common;
    if (tap > 0xFFFF) return std::nullopt;
    if (tap > 0xFF) line.bytes = 2;
    line.taps.push_back(static_cast<int>(tap));
    line.sum += tap;
  }
  return line;
}

bool is_mean(const Linear& filter) {
  const Term& term = filter.terms.front();
  const auto sum = [](std::span<const double> taps) {
    return std::accumulate(taps.begin(), taps.end(), 0.0);
  };
  const double gain = sum(term.across()) * sum(term.down()) * filter.finish.scale / filter.finish.divisor;
  return filter.finish.offset == 0 && std::abs(gain - 1) < 0x1p-50;
}

int pairs_for(int terms) { return divide_up(kChunk - 1 + terms, 2 * kChunk); }

class BandedMean final : public Schedule {
 public:
  BandedMean(const Pass& pass, const Gpu& gpu, const Line& across, const Line& down, int sum_bytes)
      : format_(pass.in),
        filter_(std::get<Linear>(pass.operation)),
        overlaps_(gpu.overlaps_launches()),
        across_bytes_(across.bytes),
        down_bytes_(down.bytes),
        sum_bytes_(sum_bytes),
        divisor_((across.sum >> filter_.dropped_bits) * down.sum),
        bands_(std::as_bytes(std::span<const uint4>(bands_of(across, down))), Coefficients::Place::global) {}

  std::size_t scratch_bytes(int width, int rows) const override {
    return sums_for(std::min(width, strip_width(rows)), rows, nullptr).bytes();
  }

  void launch(const Job& job, const Launch& how) const override {
    const Rect& all = job.out.rect;
    const int width = strip_width(job.in.rect.height);
    for (int x = 0; x < all.width; x += width) {
      Job strip = job;
      strip.out.data += std::ptrdiff_t{x} * format_.pixel_bytes();
      strip.out.rect = {all.x + x, all.y, std::min(width, all.width - x), all.height};
      const SumPlanes sums = sums_for(strip.out.rect.width, all.height, how.scratch);
      run_across(strip, sums, how.stream);
      run_down(strip, sums, how.stream);
    }
  }

  std::string describe() const override {
    return "shared tile with halo -> integer tensor cores, a byte at a time, in two launches";
  }

 private:
  const Term& term() const { return filter_.terms.front(); }
  /// Tiles begin on a pixel that begins a vector, which keeps their loads aligned.
  int lead() const {
    return round_up(term().anchor.x, kChunk / std::gcd(kChunk, format_.pixel_bytes())) - term().anchor.x;
  }
  int pairs_across() const { return pairs_for(lead() + term().size.width); }

  /// `most` pairs fit in a tile.
  LongBand band_at(int first, int pairs, int most) const {
    return {static_cast<const uint4*>(bands_.global()) + band_vectors(2 * first), pairs,
            divide_up(pairs, divide_up(pairs, most))};
  }

  Bands bands_of(const Line& across, const Line& down) const {
    Bands bands;
    for (int pair = 0; pair < pairs_across(); ++pair) {
      for (int plane = 0; plane < across.bytes; ++plane) {
        append_band(bands, 2, [&](int row, int index) {
          return across.byte_of(2 * kChunk * pair + index - lead() - row, plane);
        });
      }
    }
    for (int pair = 0; pair < pairs_for(term().size.height); ++pair) {
      for (int plane = 0; plane < down.bytes; ++plane) {
        append_band_down(bands, 2, [&](int tap) { return down.byte_of(2 * kChunk * pair + tap, plane); });
      }
    }
    return bands;
  }

  SumPlanes sums_for(int width, int height, std::byte* scratch) const {
    const int rows = round_up(height + term().size.height - 1, MeanAcrossArguments::kTile.height);
    return {reinterpret_cast<uint4*>(scratch), rows / kChunk, sum_bytes_, format_.channels,
            round_up(width, SumPlanes::kWidthUnit)};
  }

  int strip_width(int rows) const {
    constexpr int kUnit = MeanAcrossArguments::kTile.width;
    return kUnit * static_cast<int>(
                       std::max<std::size_t>(kSumBytesAtOnce / sums_for(kUnit, rows, nullptr).bytes(), 1));
  }

  void run_across(const Job& job, const SumPlanes& sums, cudaStream_t stream) const {
    using Arguments = MeanAcrossArguments;
    const Rect& out = job.out.rect;
    const int pixel_bytes = format_.pixel_bytes();
    const int most_pixels = kMostTileBytes / Arguments::kTile.height / pixel_bytes;
    Arguments args;
    args.source = Source::of_bytes(job, format_, filter_.border, 0);
    args.needed = {out.x - term().anchor.x, out.y - term().anchor.y, out.width + term().size.width - 1,
                   out.height + term().size.height - 1};
    args.lead = lead();
    args.taps = term().size.width;
    args.dropped_bits = filter_.dropped_bits;
    args.signed_samples = format_.type == Type::s16;
    args.band = band_at(0, pairs_across(), (most_pixels - Arguments::kTile.width) / (2 * kChunk));
    args.sums = sums;
    const int pitch = conflict_free_pitch(Arguments::pixels_for(args.band.pairs_per_load) * pixel_bytes);
    launch_mean_across(size_of(format_.type), across_bytes_,
                       {tiles_over({out.width, args.needed.height}, Arguments::kTile), kBandedThreads,
                        pitch * Arguments::kTile.height, stream, overlaps_},
                       args);
  }

  void run_down(const Job& job, const SumPlanes& sums, cudaStream_t stream) const {
    using Arguments = MeanDownArguments;
    constexpr int kMostPairs = 16;
    Arguments args;
    args.sums = sums;
    args.band = band_at(pairs_across() * across_bytes_, pairs_for(term().size.height), kMostPairs);
    args.output_at =
        Arguments::chunks_for(args.band.pairs_per_load) * sums.planes * Arguments::kTile.width * kChunk;
    args.shift = std::has_single_bit(divisor_) ? std::countr_zero(divisor_) : 0;
    args.divisor = divisor_;
    args.reciprocal = std::numeric_limits<std::uint64_t>::max() / divisor_ + 1;
    args.ties_to_even = !filter_.finish.half_up && divisor_ % 2 == 0;
    args.unsharp = filter_.combine == Combine::unsharp;
    args.sharpening = filter_.sharpening;
    args.original = Source(job, format_, filter_.border, 0);
    args.target = Target(job, format_);
    launch_mean_down(down_bytes_,
                     {tiles_over(args.target.size(), Arguments::kTile), kBandedThreads,
                      args.output_at + Arguments::kTile.height * Arguments::kOutputPitch, stream, overlaps_},
                     args);
  }

  Format format_;
  Linear filter_;
  bool overlaps_;
  int across_bytes_;
  int down_bytes_;
  int sum_bytes_;
  std::uint64_t divisor_;
  Coefficients bands_;
};

}  // namespace

std::unique_ptr<const Schedule> banded_mean(const Pass& pass, const Gpu& gpu) {
  const auto& filter = std::get<Linear>(pass.operation);
  const Term& term = filter.terms.front();
  const bool fits = gpu.has_tensor_path() && filter.exact && filter.terms.size() == 1 && term.separable &&
                    pass.out.type == pass.in.type && is_mean(filter);
  // Short sums in f32 are quicker than a second trip through memory.
  if (!fits || (filter.accumulator == Accumulator::f32 && term.weights.size() <= kMostTapsInOneLaunch))
    return nullptr;

  const std::optional<Line> across = line_of(term.across(), filter.dropped_bits > 0);
  const std::optional<Line> down = line_of(term.down(), false);
  if (!across || !down) return nullptr;
  const std::uint64_t range = highest_of(pass.in.type) - lowest_of(pass.in.type);
  const std::uint64_t gain_across = across->sum >> filter.dropped_bits;
  const int sum_bytes = std::max(divide_up(static_cast<int>(std::bit_width(range * gain_across)), 8), 2);
  // Multiplying by the reciprocal is exact while total * divisor stays below 2^64.
  const std::uint64_t divisor = gain_across * down->sum;
  if (range * across->sum >> 32 != 0 || divisor == 1 || (!std::has_single_bit(divisor) && divisor > 1 << 24))
    return nullptr;
  return std::make_unique<BandedMean>(pass, gpu, *across, *down, sum_bytes);
}

}  // namespace halotile::kernels::cuda
