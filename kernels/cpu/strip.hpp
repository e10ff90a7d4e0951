// A tile's input as whole rows with their halos, for loops that read it where it lies.
#pragma once

#include <array>
#include <optional>

#include "kernels/cpu/linear.hpp"

namespace halotile::kernels::cpu {

/// Some columns of a tile. Rows are copied only if they meet a side border or are shorter than a vector.
class Strip {
 public:
  Strip(Tile& tile, const Term& term, int first_column, int columns, int lanes);

  int first_sample() const { return first_sample_; }
  int samples() const { return samples_; }

  void next_band() { read(kBand); }

  /// The rows under the band, each from its halo's first sample.
  const std::byte* const* rows() const { return &starts_[oldest_]; }

 private:
  void read(int rows);

  int first_sample_;
  int samples_;
  Source source_;
  std::size_t rows_;
  std::span<const std::byte*> starts_;  // Twice round, as in a Ring.
  std::size_t oldest_ = 0;
  std::optional<Ring<std::byte>> copies_;
};

/// A wide tile's left edge, middle and right edge, or all of a narrow one.
std::array<std::optional<Strip>, 3> strips_of(Tile& tile, const Term& term, int lanes);

}  // namespace halotile::kernels::cpu
