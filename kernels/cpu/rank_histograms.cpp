// Any Rank pass, at a cost that hardly grows with the window.
//
// Each column keeps a histogram of its levels (see RankedTile) under the windows of a row, and a window's
// histogram slides along them (Perreault and Hebert 2007). Histograms are 16 groups of 16 levels, and hold
// running totals, so one comparison finds a rank. A group is only brought up to date when the answer is in
// it. For samples wider than u8, the answer is then counted out among those of its level that lie in the
// window.
#include <algorithm>
#include <bit>

#include "kernels/cpu/rank.hpp"
#include "kernels/cpu/ranked_tile.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/tiles.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/rank_histograms.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.hpp"
#include "kernels/cpu/schedules-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
namespace {

constexpr int kBins = 16;
constexpr int kWord = sizeof(std::uint64_t);

/// The samples in each bin and those before it.
template <class Count>
struct alignas(kBins * sizeof(Count)) Totals {
  using D = CappedTag<Count, kBins>;

  Count counts[kBins];

  HWY_INLINE void add(const Totals& in) {
    for (int i = 0; i < kBins; i += kLanes<D>) Store(Add(part(i), in.part(i)), D(), counts + i);
  }
  HWY_INLINE void remove(const Totals& out) {
    for (int i = 0; i < kBins; i += kLanes<D>) Store(Sub(part(i), out.part(i)), D(), counts + i);
  }
  HWY_INLINE void slide(const Totals& in, const Totals& out) {
    for (int i = 0; i < kBins; i += kLanes<D>)
      Store(Add(part(i), Sub(in.part(i), out.part(i))), D(), counts + i);
  }

  static HWY_INLINE Totals sum(const Totals* first, int count) {
    Totals all;
    for (int i = 0; i < kBins; i += kLanes<D>) {
      Vec<D> total = first->part(i);
      for (int j = 1; j < count; ++j) total = Add(total, first[j].part(i));
      Store(total, D(), all.counts + i);
    }
    return all;
  }

  HWY_INLINE int bin_of(int rank) const {
    int bin = 0;
    for (int i = 0; i < kBins; i += kLanes<D>) bin += CountTrue(D(), Lt(part(i), Set(D(), rank + 1)));
    return bin;
  }

  HWY_INLINE Vec<D> part(int first) const { return Load(D(), counts + first); }
};

/// Reads the total before a bin without a branch for the first.
template <class Count>
struct Before {
  Totals<Count> zeros = {};
  Totals<Count> totals = {};

  HWY_INLINE int operator()(const Totals<Count>& latest, std::ptrdiff_t bin) {
    totals = latest;
    Count total = 0;
    std::memcpy(&total, reinterpret_cast<const std::byte*>(this) + (kBins - 1 + bin) * sizeof total,
                sizeof total);
    return total;
  }
};

template <class Count>
class Columns {
 public:
  Columns(int width, Scratch& scratch)
      : width_((width / kWord + 1) * kWord),
        all_(scratch.take<Totals<Count>>((kBins + 1) * std::size_t(width_))) {}

  void clear() { std::ranges::fill(all_, Totals<Count>{}); }

  /// Counts one row of levels in and, with `kSlides`, another out.
  template <bool kSlides>
  HWY_NOINLINE void count(const std::uint8_t* in, const std::uint8_t* out) {
    const std::size_t width = width_;
    Totals<Count>* groups = all_.data();
    // Loads are the limit, so levels are read a word at a time.
    const auto word_at = [](const std::uint8_t* levels) {
      std::uint64_t word = 0;
      std::memcpy(&word, levels, sizeof word);
      return word;
    };
    for (std::size_t first = 0; first < width; first += kWord) {
      std::uint64_t ins = word_at(in + first);
      std::uint64_t outs = kSlides ? word_at(out + first) : 0;
      HWY_UNROLL(8)
      for (int i = 0; i < kWord; ++i, ++groups, ins >>= 8, outs >>= 8) {
        const std::size_t entering = ins / kBins % kBins;
        const std::size_t leaving = outs / kBins % kBins;
        (groups + width)[entering * width].add(kOne[ins % kBins]);
        if constexpr (kSlides) {
          groups->slide(kOne[entering], kOne[leaving]);
          (groups + width)[leaving * width].remove(kOne[outs % kBins]);
        } else {
          groups->add(kOne[entering]);
        }
      }
    }
  }

  /// For each window of the row, the answer's group and its rank within that.
  HWY_NOINLINE void find_groups(const Rank& wanted, std::span<int> groups, int* ranks) const {
    const std::ptrdiff_t side = wanted.side;
    const int rank = wanted.rank;
    const Totals<Count>* const columns = all_.data();
    Totals<Count> totals = Totals<Count>::sum(columns, wanted.side);
    Before<Count> before;
    for (std::ptrdiff_t x = 0, windows = std::ssize(groups); x < windows; ++x) {
      const int group = totals.bin_of(rank);
      groups[x] = group;
      ranks[x] = rank - before(totals, group);
      totals.slide(columns[x + side], columns[x]);
    }
  }

  /// Turns groups into levels. With `kRanks`, the ranks become those within the levels.
  template <bool kRanks>
  HWY_NOINLINE void find_levels(int side, std::span<int> levels, int* ranks) const {
    std::array<Totals<Count>, kBins> latest;
    std::array<std::ptrdiff_t, kBins> valid_at;
    valid_at.fill(-side);
    Before<Count> before;
    for (std::ptrdiff_t x = 0, windows = std::ssize(levels); x < windows;) {
      const int group = levels[x];
      const Totals<Count>* const columns = all_.data() + (1 + group) * std::ptrdiff_t{width_};
      Totals<Count> totals;
      if (2 * (x - valid_at[group]) > side) {
        totals = Totals<Count>::sum(columns + x, side);
      } else {
        totals = latest[group];
        for (std::ptrdiff_t i = valid_at[group]; i < x; ++i) totals.slide(columns[i + side], columns[i]);
      }
      for (; x < windows && levels[x] == group; ++x) {
        const int bin = totals.bin_of(ranks[x]);
        levels[x] = group * kBins + bin;
        if constexpr (kRanks) ranks[x] -= before(totals, bin);
        totals.slide(columns[x + side], columns[x]);
      }
      latest[group] = totals;
      valid_at[group] = x;
    }
  }

 private:
  /// One sample in each bin.
  static constexpr std::array<Totals<Count>, kBins> kOne = [] {
    std::array<Totals<Count>, kBins> all{};
    for (int bin = 0; bin < kBins; ++bin) std::fill(all[bin].counts + bin, all[bin].counts + kBins, 1);
    return all;
  }();

  int width_;  // With at least one to spare, into which sums slide.
  // A row for the groups, then one for the levels of each group.
  std::span<Totals<Count>> all_;
};

/// A bit for each of the next kShareUnit sorted samples that lies in the window at `corner`.
HWY_INLINE std::uint64_t inside(const std::uint16_t* columns, const std::uint16_t* rows, Point corner,
                                int side) {
  const ScalableTag<std::uint16_t> d;
  std::uint64_t bits = 0;
  HWY_UNROLL(4)
  for (int i = 0; i < RankedTile::kShareUnit; i += kLanes<decltype(d)>) {
    const auto further =
        Max(Sub(Load(d, columns + i), Set(d, corner.x)), Sub(Load(d, rows + i), Set(d, corner.y)));
    std::array<std::uint8_t, 8> bytes{};
    StoreMaskBits(d, Lt(further, Set(d, side)), bytes.data());
    bits |= std::bit_cast<std::uint64_t>(bytes) << i;
  }
  return bits;
}

constexpr auto kNthBitOfByte = [] {
  std::array<std::array<std::uint8_t, 8>, 256> places{};
  for (unsigned byte = 0; byte < places.size(); ++byte) {
    for (unsigned rest = byte, nth = 0; rest != 0; rest &= rest - 1)
      places[byte][nth++] = std::countr_zero(rest);
  }
  return places;
}();

/// Counts the bits up to each byte's end, all at once, to find the byte.
HWY_INLINE int nth_set_bit(std::uint64_t bits, int rank) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  std::uint64_t counts = bits - (bits >> 1 & kOnes * 0x55);
  counts = (counts & kOnes * 0x33) + (counts >> 2 & kOnes * 0x33);
  const std::uint64_t totals = ((counts + (counts >> 4)) & kOnes * 0x0F) * kOnes;
  const auto skipped = static_cast<int>(8 * hwy::PopCount((kOnes * (0x80 + rank) - totals) & kOnes * 0x80));
  return skipped + kNthBitOfByte[bits >> skipped & 0xFF][rank - (totals << 8 >> skipped & 0xFF)];
}

/// Turns each answer's level into its index among the sorted samples.
HWY_NOINLINE void count_out(const RankedTile& tile, int y, int side, std::span<int> answers,
                            const int* ranks) {
  const int share = tile.share();
  for (int x = 0; x < std::ssize(answers); ++x) {
    int rank = ranks[x];
    for (int first = answers[x] * share;; first += RankedTile::kShareUnit) {
      const std::uint64_t bits = inside(tile.columns() + first, tile.rows() + first, {x, y}, side);
      const auto count = static_cast<int>(hwy::PopCount(bits));
      if (rank < count) {
        answers[x] = first + nth_set_bit(bits, rank);
        break;
      }
      rank -= count;
    }
  }
}

template <class Count>
void filter_tile(const Job& job, Format format, const Rank& rank, Rect tile) {
  Scratch scratch;
  RankedTile input(job, format, rank, tile, scratch);
  Columns<Count> columns(input.size().width, scratch);
  const std::span<int> answers = scratch.take<int>(tile.width);
  const std::span<int> ranks = scratch.take<int>(tile.width);
  for (int channel = 0; channel < format.channels; ++channel) {
    input.take_channel(channel);
    if (channel > 0) columns.clear();
    for (int y = 0; y < rank.side; ++y) columns.template count<false>(input.levels(y), nullptr);
    for (int y = 0; y < tile.height; ++y) {
      if (y > 0) columns.template count<true>(input.levels(y + rank.side - 1), input.levels(y - 1));
      columns.find_groups(rank, answers, ranks.data());
      if (format.type == Type::u8) {
        columns.template find_levels<false>(rank.side, answers, ranks.data());
      } else {
        columns.template find_levels<true>(rank.side, answers, ranks.data());
        count_out(input, y, rank.side, answers, ranks.data());
      }
      input.write(answers, pixel_at(job.out, format, tile.x, tile.y + y) +
                               std::ptrdiff_t{channel} * size_of(format.type));
    }
  }
}

class HistogramSchedule final : public Schedule {
 public:
  explicit HistogramSchedule(const Pass& pass) : format_(pass.in), rank_(std::get<Rank>(pass.operation)) {}

  void run(const Job& job, int threads) const override {
    const int side = rank_.side;
    // Larger tiles share more of their sorting, but have more samples in a level.
    const int most = format_.type == Type::u8 ? 512
                     : side <= 41             ? 129 - side
                                              : std::clamp(3 * side / 2, 128, 512);
    const auto filter = side * side <= UINT16_MAX ? &filter_tile<std::uint16_t> : &filter_tile<std::uint32_t>;
    const Tiling tiling{.widest = job.out.rect.width,
                        .halo = {side / 2, side / 2},
                        .pixel_cycles = format_.channels * histogram_cycles(rank_, format_.type)};
    for_each_tile(job.out.rect, tiling, threads, [&](Rect region) {
      const auto even_part = [most](int length) { return (length - 1) / ((length - 1) / most + 1) + 1; };
      const Size tile{even_part(region.width), even_part(region.height)};
      for (int y = 0; y < region.height; y += tile.height) {
        for (int x = 0; x < region.width; x += tile.width) {
          filter(job, format_, rank_,
                 {region.x + x, region.y + y, std::min(tile.width, region.width - x),
                  std::min(tile.height, region.height - y)});
        }
      }
    });
  }

  std::string describe() const override {
    return std::string(format_.type == Type::u8 ? "" : "sorted tiles, ") + "column histograms, " +
           hwy::TargetName(HWY_TARGET);
  }

 private:
  Format format_;
  Rank rank_;
};

}  // namespace

std::unique_ptr<const Schedule> rank_histogram_schedule(const Pass& pass) {
  if (!std::holds_alternative<Rank>(pass.operation)) return nullptr;
  return std::make_unique<HistogramSchedule>(pass);
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
