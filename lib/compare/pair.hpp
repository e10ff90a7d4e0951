// Two images, made ready to be walked row by row.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "halotile/compare.hpp"

namespace halotile::comparing {

/// Calls `work` with a zero of the type's C++ counterpart.
template <class Work>
decltype(auto) with_sample_type(Type type, const Work& work) {
  if (type == Type::u8) return work(std::uint8_t{});
  if (type == Type::u16) return work(std::uint16_t{});
  if (type == Type::s16) return work(std::int16_t{});
  return work(float{});
}

/// Calls `work(first, end)` on runs of rows that together cover the image, on up to `threads` threads.
void for_rows(const Shape& shape, int threads, const std::function<void(int, int)>& work);

/// An image as aligned, interleaved rows that the CPU can read; a copy only if it must be.
class HostImage {
 public:
  HostImage(const ConstView& image, ChannelOrder order);

  const ConstView& view() const { return view_; }
  double sample(Point at, int channel) const;

 private:
  Frame copy_;
  ConstView view_;
};

struct Span {
  double low = 0;
  double high = 0;
};

/// An unsigned type's whole range; otherwise from zero to the furthest finite sample on each side.
/// Never empty.
Span span_of(const HostImage& image);

struct RowSums {
  double squares = 0;
  std::int64_t unequal_samples = 0;
};

/// Two images of one shape, and the pixels that are not compared.
class Pair {
 public:
  /// Throws InvalidArgument for a mask of another size.
  Pair(const ConstView& expected_image, const ConstView& actual_image, const Tolerance& tolerance);

  const Shape& shape() const { return expected.view().shape; }
  bool ignores_any() const { return ignores_any_; }
  /// 1 for each pixel of the row that is ignored, 0 for the others.
  std::span<const std::uint8_t> ignored(int y) const;

  /// Fills `errors` with each pixel's largest, 0 where it is ignored. Only in a row with unequal samples
  /// need they be written.
  RowSums measure_row(int y, std::span<double> errors) const;

  const HostImage expected;
  const HostImage actual;

 private:
  bool ignores_any_;
  Frame ignored_;  ///< One row stands for all where nothing is ignored.
};

}  // namespace halotile::comparing
