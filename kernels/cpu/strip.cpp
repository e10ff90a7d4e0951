#include "kernels/cpu/strip.hpp"

#include <algorithm>

namespace halotile::kernels::cpu {

Strip::Strip(Tile& tile, const Term& term, int first_column, int columns, int lanes)
    : first_sample_(first_column * tile.channels()),
      samples_(columns * tile.channels()),
      source_(tile.source(term, first_column, columns)),
      rows_(term.size.height + kBand - 1),
      starts_(tile.scratch.take<const std::byte*>(2 * rows_)) {
  if (source_.meets_side() || samples_ < lanes) {
    copies_.emplace(rows_, source_.row_samples() * size_of(source_.type()), tile.scratch);
  }
  read(term.size.height - 1);
}

void Strip::read(int rows) {
  for (int row = 0; row < rows; ++row) {
    const Source::Row pieces = source_.next_row();
    const std::byte* start = pieces[1].samples;
    if (copies_) {
      std::byte* copy = *copies_->push(1);
      start = copy;
      for (const Source::Piece& piece : pieces) {
        copy = std::copy_n(piece.samples, piece.count * size_of(source_.type()), copy);
      }
    }
    starts_[oldest_] = starts_[oldest_ + rows_] = start;
    if (++oldest_ == rows_) oldest_ = 0;
  }
}

std::array<std::optional<Strip>, 3> strips_of(Tile& tile, const Term& term, int lanes) {
  constexpr int kLeastBytes = 1024;  // Copying a shorter row costs less than two more strips.
  const int edge = std::max(lanes, term.size.width - 1);
  const int width = tile.width();
  if (width < 3 * edge || tile.row_bytes() < kLeastBytes) return {Strip(tile, term, 0, width, lanes)};
  return {Strip(tile, term, 0, edge, lanes), Strip(tile, term, edge, width - 2 * edge, lanes),
          Strip(tile, term, width - edge, edge, lanes)};
}

}  // namespace halotile::kernels::cpu
