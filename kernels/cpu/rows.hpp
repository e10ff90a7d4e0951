// Rows of samples: where they lie, how borders extend them, and a ring that holds the latest.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "kernels/cpu/scratch.hpp"
#include "kernels/plan.hpp"

namespace halotile::kernels::cpu {

/// Scratch rows have this many samples to spare, so loops over them need no tail.
inline constexpr int kOverhang = 256;

template <class Byte>
Byte* pixel_at(const Window<Byte>& window, Format format, int x, int y) {
  return window.data + (y - window.rect.y) * window.pitch +
         std::ptrdiff_t{x - window.rect.x} * format.pixel_bytes();
}

/// Calls `use` with a value of the C++ type that holds a sample of `type`.
template <class Use>
auto with_sample_type(Type type, Use use) {
  if (type == Type::u8) return use(std::uint8_t{});
  if (type == Type::u16) return use(std::uint16_t{});
  if (type == Type::s16) return use(std::int16_t{});
  return use(float{});
}

/// The input under a tile and a term's halo, row after row. Only this class knows of borders.
class Source {
 public:
  /// Consecutive samples of a row.
  struct Piece {
    const std::byte* samples = nullptr;
    int first = 0;
    int count = 0;
  };

  Source(const Job& job, const Pass& pass, const Term& term, Rect tile, Scratch& scratch);

  /// Samples in a row, halo included.
  int row_samples() const { return area_.width * format_.channels; }

  /// The next row: what lies left of the image, inside it, and right of it.
  std::array<Piece, 3> next_row();

 private:
  void gather(const std::byte* row, std::span<const int> columns, std::byte* to) const;

  const Job& job_;
  Format format_;
  Border::Mode mode_;
  Rect area_;  // Its y is that of the next row.
  int left_;   // Columns outside the image.
  int right_;
  std::span<int> outer_columns_;  // Where each of those is read from.
  std::span<std::byte> outer_;
  std::span<std::byte> constant_;
};

/// The latest rows of a stream, oldest first.
template <class T>
class Ring {
 public:
  Ring(int rows, int samples, Scratch& scratch) : rows_(rows), starts_(scratch.take<T*>(2 * rows_)) {
    // An odd number of cache lines spreads a column over all of the cache's sets.
    constexpr std::size_t kLine = 64 / sizeof(T);
    const std::size_t stride = ((samples + kOverhang + kLine - 1) / kLine | 1U) * kLine;
    T* memory = scratch.take<T>(stride * rows_).data();
    for (std::size_t row = 0; row < starts_.size(); ++row) starts_[row] = memory + row % rows_ * stride;
  }

  /// Hands the oldest row over to be written as the latest.
  T* push() {
    T* row = starts_[oldest_];
    if (++oldest_ == rows_) oldest_ = 0;
    return row;
  }

  T* const* rows() const { return &starts_[oldest_]; }

 private:
  std::size_t rows_;
  std::span<T*> starts_;  // Twice round, so that the rows are consecutive from any start.
  std::size_t oldest_ = 0;
};

}  // namespace halotile::kernels::cpu
