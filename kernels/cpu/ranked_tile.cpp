#include "kernels/cpu/ranked_tile.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "kernels/cpu/rows.hpp"
#include "kernels/order.hpp"

namespace halotile::kernels::cpu {

RankedTile::RankedTile(const Job& job, Format format, const Rank& rank, Rect tile, Scratch& scratch)
    : format_(format),
      size_{tile.width + rank.side - 1, tile.height + rank.side - 1},
      share_(((size_.width * size_.height - 1) / (256 * kShareUnit) + 1) * kShareUnit) {
  const std::size_t count = std::size_t{1} * size_.width * size_.height;
  samples_ = scratch.take<std::byte>(count * format.pixel_bytes());
  Source source(job, format, rank.border, {rank.side, rank.side}, {rank.side / 2, rank.side / 2}, tile,
                scratch);
  for (std::byte* to = samples_.data(); to != samples_.data() + samples_.size();) {
    for (const Source::Piece& piece : source.next_row())
      to = std::copy_n(piece.samples, piece.count * size_of(format.type), to);
  }
  levels_ = scratch.take<std::uint8_t>(count + sizeof(std::uint64_t));
  if (format.type == Type::u8) return;
  items_ = scratch.take<Item>(count);
  spare_ = scratch.take<Item>(count);
  columns_ = scratch.take<std::uint16_t>(count + kShareUnit);
  rows_ = scratch.take<std::uint16_t>(count + kShareUnit);
}

template <class Sample>
void RankedTile::sort(int channel) {
  constexpr int kBits = sizeof(Sample) == 2 ? 8 : 11;
  constexpr int kPasses = sizeof(Sample) == 2 ? 2 : 3;
  const auto digit = [](std::uint32_t key, int pass) { return key >> pass * kBits & ((1U << kBits) - 1); };
  const auto [width, height] = size_;
  const int channels = format_.channels;

  std::array<std::array<std::uint32_t, 1 << kBits>, kPasses> next{};
  const Sample* sample = reinterpret_cast<const Sample*>(samples_.data()) + channel;
  Item* item = items_.data();
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x, sample += channels) {
      const std::uint32_t key = unsigned_key_of(*sample);
      *item++ = {key, static_cast<std::uint16_t>(x), static_cast<std::uint16_t>(y)};
      for (int pass = 0; pass < kPasses; ++pass) ++next[pass][digit(key, pass)];
    }
  }
  for (int pass = 0; pass < kPasses; ++pass) {
    if (next[pass][digit(items_.front().key, pass)] == items_.size()) continue;
    std::exclusive_scan(next[pass].begin(), next[pass].end(), next[pass].begin(), 0U);
    Item* const to = spare_.data();
    for (const Item each : items_) to[next[pass][digit(each.key, pass)]++] = each;
    std::swap(items_, spare_);
  }
}

void RankedTile::take_channel(int channel) {
  // Copies, since a store of a byte could change any member.
  std::uint8_t* const levels = levels_.data();
  const int count = size_.width * size_.height;
  if (format_.type == Type::u8) {
    const std::byte* sample = samples_.data() + channel;
    if (format_.channels == 1) return void(std::memcpy(levels, sample, count));
    for (int i = 0, step = format_.channels; i < count; ++i, sample += step)
      levels[i] = std::to_integer<std::uint8_t>(*sample);
    return;
  }
  with_sample_type(format_.type, [&]<class Sample>(Sample) {
    if constexpr (sizeof(Sample) > 1) sort<Sample>(channel);
  });
  for (int i = 0; i < count; ++i) {
    columns_[i] = items_[i].column;
    rows_[i] = items_[i].row;
  }
  const int width = size_.width;
  for (int first = 0, level = 0; first < count; first += share_, ++level) {
    for (const Item item : items_.subspan(first, std::min(share_, count - first))) {
      levels[item.row * width + item.column] = static_cast<std::uint8_t>(level);
    }
  }
}

void RankedTile::write(std::span<const int> indices, std::byte* first) const {
  with_sample_type(format_.type, [&]<class Sample>(Sample) {
    auto* to = reinterpret_cast<Sample*>(first);
    const int step = format_.channels;
    if (sizeof(Sample) == 1 && step == 1) return void(std::ranges::copy(indices, to));
    for (const int index : indices) {
      *to = sample_of_unsigned<Sample>(sizeof(Sample) == 1 ? index : items_[index].key);
      to += step;
    }
  });
}

}  // namespace halotile::kernels::cpu
