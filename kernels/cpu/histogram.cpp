#include "kernels/cpu/histogram.hpp"

#include <mutex>

#include "kernels/cpu/rows.hpp"
#include "kernels/cpu/tiles.hpp"

namespace halotile::kernels::cpu {
namespace {

/// Neighbouring samples count in different histograms, or equal ones would wait for each other. For bytes,
/// 12 of them suit any number of channels.
template <class Sample>
void count_tile(const Job& job, Format format, Rect tile, std::span<std::uint64_t> totals,
                std::mutex& mutex) {
  constexpr std::size_t kBins = std::size_t{1} << 8 * sizeof(Sample);
  constexpr int kByteWays = 12;
  constexpr std::size_t kStride = kBins + 8;  // Equal bins then lie in different sets of the cache.
  const int channels = format.channels;
  const int ways = sizeof(Sample) == 1 ? kByteWays : channels;
  const int samples = tile.width * channels;
  std::vector<std::uint64_t> counts(ways * kStride);
  std::uint64_t* const bins = counts.data() - std::numeric_limits<Sample>::lowest();
  for (int y = tile.y; y < tile.y + tile.height; ++y) {
    const auto* row = reinterpret_cast<const Sample*>(pixel_at(job.in, format, tile.x, y));
    int x = 0;
    for (; sizeof(Sample) == 1 && !format.alpha && x + kByteWays <= samples; x += kByteWays) {
#pragma GCC unroll 12
      for (int way = 0; way < kByteWays; ++way) ++(bins + way * kStride)[row[x + way]];
    }
    for (; x < samples; x += channels) {
      if (format.alpha && row[x + channels - 1] == 0) continue;
      for (int c = 0; c < channels; ++c) ++(bins + c * kStride)[row[x + c]];
    }
  }
  const std::lock_guard lock(mutex);
  for (int way = 0; way < ways; ++way) {
    for (std::size_t bin = 0; bin < kBins; ++bin)
      totals[way % channels * kBins + bin] += counts[way * kStride + bin];
  }
}

}  // namespace

std::vector<int> otsu_thresholds(const Job& job, Format format, int threads) {
  const int bins = format.type == Type::u8 ? 1 << 8 : 1 << 16;
  std::vector<std::uint64_t> totals(static_cast<std::size_t>(bins) * format.channels);
  std::mutex mutex;
  const auto count = format.type == Type::u8    ? count_tile<std::uint8_t>
                     : format.type == Type::u16 ? count_tile<std::uint16_t>
                                                : count_tile<std::int16_t>;
  const Tiling tiling{
      .widest = job.image.width, .halo = {0, bins / job.image.width}, .pixel_cycles = 1.0 * format.channels};
  for_each_tile(job.out.rect, tiling, threads, [&](Rect tile) { count(job, format, tile, totals, mutex); });

  std::vector<int> thresholds;
  for (std::size_t first = 0; first < totals.size(); first += bins) {
    const std::uint64_t* const histogram = &totals[first];
    const int bin = format.type == Type::u8
                        ? best_byte_split(histogram)
                        : best_split(histogram, 0, bins, {}, tally_of(histogram, 0, bins)).bin;
    thresholds.push_back(bin + lowest_of(format.type));
  }
  return thresholds;
}

}  // namespace halotile::kernels::cpu
