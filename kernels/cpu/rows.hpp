// Rows of samples: where they lie, how borders extend them, and a ring that holds the latest.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "kernels/cpu/scratch.hpp"
#include "kernels/plan.hpp"

namespace halotile::kernels::cpu {

inline constexpr int kLine = 64;  ///< Bytes in a cache line.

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

/// The input under a tile and a window's halo, row after row. Only this class knows of borders.
class Source {
 public:
  /// Consecutive samples of a row.
  struct Piece {
    const std::byte* samples = nullptr;
    int count = 0;
    bool overhangs = false;  ///< kOverhang more samples may be read.

    /// How many to take into a scratch row that is written from the left: a part of a vector is slow.
    int to_take(int lanes) const { return overhangs && count > 0 ? std::max(count, lanes) : count; }
  };

  /// What lies left of the image, inside it, and right of it.
  using Row = std::array<Piece, 3>;

  Source(const Job& job, Format format, const Border& border, Size window, Point anchor, Rect tile,
         Scratch& scratch);

  Type type() const { return format_.type; }

  /// Samples in a row, halo included.
  int row_samples() const { return area_.width * format_.channels; }

  bool meets_side() const { return left_ + right_ > 0; }

  /// Valid until the next call. The last row repeats for ever.
  Row next_row();

  /// A row of one value, from at least `row_samples` of it in a scratch row.
  Row pieces_of(const std::byte* samples) const { return row_of(samples, samples, samples); }

 private:
  Row row_of(const std::byte* left, const std::byte* inside, const std::byte* right) const;

  const Job& job_;
  Format format_;
  Border::Mode mode_;
  Rect area_;
  int y_;     // Of the next row.
  int left_;  // Columns outside the image.
  int right_;
  void (*gather_)(const std::byte* row, std::span<const int> columns, std::byte* to);
  std::span<int> outer_columns_;  // Where each of those is read from.
  std::span<std::byte> outer_;
  std::span<std::byte> constant_;
};

/// Prefetches rows a little at a time, so that memory works while the core computes. A burst would be
/// dropped.
class Lookahead {
 public:
  Lookahead() = default;
  /// For the part of `area` that lies in `window`, which `sweeps` loops over its samples share.
  Lookahead(const Window<const std::byte>& window, Format format, Rect area, int sweeps);

  /// Keeps pace with a loop that has done that many more samples.
  void advance(std::ptrdiff_t samples) {
    if (rows_ <= 0) return;
    const std::ptrdiff_t end = std::min(asked_ + (samples * pace_ >> kPaceBits), row_bytes_);
    for (auto at = asked_; at < end; at += kLine) __builtin_prefetch(row_ + at, 0, 3);
    asked_ = end;
    if (end < row_bytes_) return;
    asked_ = 0;
    if (--rows_ > 0) row_ += pitch_;
  }

 private:
  static constexpr int kPaceBits = 3;

  const std::byte* row_ = nullptr;
  std::ptrdiff_t pitch_ = 0;
  std::ptrdiff_t row_bytes_ = 0;
  std::ptrdiff_t asked_ = 0;
  int rows_ = 0;
  int pace_ = 0;  // Bytes per sample, in fixed point.
};

/// The latest rows of a stream, oldest first.
template <class T>
class Ring {
 public:
  Ring(int rows, int samples, Scratch& scratch) : rows_(rows), starts_(scratch.take<T*>(2 * rows_)) {
    // An odd number of cache lines spreads a column over all of the cache's sets.
    const std::size_t stride = (((samples + kOverhang) * sizeof(T) / kLine + 1) | 1U) * kLine / sizeof(T);
    T* memory = scratch.take<T>(stride * rows_).data();
    for (std::size_t row = 0; row < starts_.size(); ++row) starts_[row] = memory + row % rows_ * stride;
  }

  /// Hands the oldest rows over to be written as the latest.
  T* const* push(int count) {
    T* const* oldest = rows();
    oldest_ += count;
    if (oldest_ >= rows_) oldest_ -= rows_;
    return oldest;
  }

  T* const* rows() const { return &starts_[oldest_]; }

 private:
  std::size_t rows_;
  std::span<T*> starts_;  // Twice round, so that the rows are consecutive from any start.
  std::size_t oldest_ = 0;
};

}  // namespace halotile::kernels::cpu
