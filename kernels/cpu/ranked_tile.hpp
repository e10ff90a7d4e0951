// The samples under a tile's windows as levels from 0 to 255, one channel at a time.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/cpu/scratch.hpp"
#include "kernels/plan.hpp"

namespace halotile::kernels::cpu {

/// A u8 sample is its own level. Wider samples are sorted, and each level is an equal share of them.
class RankedTile {
 public:
  /// A share is a multiple of this.
  static constexpr int kShareUnit = 64;

  RankedTile(const Job& job, Format format, const Rank& rank, Rect tile, Scratch& scratch);

  void take_channel(int channel);

  Size size() const { return size_; }
  /// A word may be read from any level.
  const std::uint8_t* levels(int row) const { return &levels_[std::size_t{1} * row * size_.width]; }

  // Where the sorted samples lie.

  int share() const { return share_; }
  const std::uint16_t* columns() const { return columns_.data(); }
  const std::uint16_t* rows() const { return rows_.data(); }

  /// Writes the samples with these indices, or u8 samples with these levels, to one channel of a row.
  void write(std::span<const int> indices, std::byte* first) const;

 private:
  struct Item {
    std::uint32_t key;
    std::uint16_t column;
    std::uint16_t row;
  };

  template <class Sample>
  void sort(int channel);

  Format format_;
  Size size_;
  int share_;
  std::span<std::byte> samples_;
  std::span<std::uint8_t> levels_;
  std::span<Item> items_;
  std::span<Item> spare_;
  std::span<std::uint16_t> columns_;
  std::span<std::uint16_t> rows_;
};

}  // namespace halotile::kernels::cpu
