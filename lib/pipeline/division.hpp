// An image cut into bands of rows, for bands.cpp and strips.cpp.
//
// Each band is filtered as an image of its own, with its halo above and below, and the halo's results are
// thrown away. So only the first and the last band show the effect of a top or bottom border.
#pragma once

#include <cstdint>
#include <functional>

#include "halotile/pipeline.hpp"

namespace halotile {

/// The rows from `top` up to `bottom`.
struct Rows {
  int top = 0;
  int bottom = 0;

  int count() const { return bottom - top; }
};

template <class Byte>
BasicView<Byte> rows_of(const BasicView<Byte>& image, Rows rows) {
  return image.crop({0, rows.top, image.shape.width, rows.count()});
}

/// Windows begin at multiples of kGroup, so that float boxes are summed as in the whole image.
class Division {
 public:
  /// One band.
  explicit Division(int height) : height_(height), step_(height) {}
  /// Bands of about `rows` rows, or fewer until the tallest window `fits` or is as low as the halo allows.
  Division(int height, const Halo& halo, std::int64_t rows, const std::function<bool(int rows)>& fits);

  int count() const { return count_; }
  int tallest_window() const;
  Rows window(int band) const;
  Rows result(int band) const;

 private:
  int height_;
  int step_;
  int count_ = 1;
  Halo halo_;
};

/// Memory for the windows that are under way, which later ones use again.
class WindowRing {
 public:
  /// `slots` has room for a whole number of the tallest window, and sets the number.
  WindowRing(const Division& division, const View& slots) : division_(division), slots_(slots) {}

  /// These rows of the image, in the band's window.
  View rows(int band, Rows rows) const;
  View window(int band) const { return rows(band, division_.window(band)); }
  /// Copies what the band shares with the one before, and returns the rows that it still lacks.
  Rows carry_into(int band) const;

 private:
  const Division& division_;
  View slots_;
};

}  // namespace halotile
