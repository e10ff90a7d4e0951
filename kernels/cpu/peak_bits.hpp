// Canny's hysteresis, on bits.
#pragma once

#include <cstdint>
#include <memory>

#include "halotile/pixel.hpp"

namespace halotile::kernels::cpu {

/// The peaks of an image, 64 pixels of a row to a word.
class PeakBits {
 public:
  static constexpr int kWordPixels = 64;

  struct Word {
    std::uint64_t weak;
    std::uint64_t strong;
  };

  /// The words are not cleared.
  explicit PeakBits(Size image);

  /// The words that hold a rectangle of pixels.
  static Rect words_of(Rect pixels) {
    return {pixels.x / kWordPixels, pixels.y, (pixels.width + kWordPixels - 1) / kWordPixels, pixels.height};
  }

  Word& at(int x, int y) { return words_[std::ptrdiff_t{y} * across_ + x]; }

  /// Makes strong every weak peak that is joined, within `bounds`, to a strong one in `seeds`. It touches no
  /// other words. Each peak turns strong once, so the time is linear whatever the curves.
  void spread(Rect seeds, Rect bounds);

 private:
  int across_;
  std::unique_ptr<Word[]> words_;
};

}  // namespace halotile::kernels::cpu
