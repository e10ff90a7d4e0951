#include "kernels/cpu/peak_bits.hpp"

#include <algorithm>
#include <vector>

namespace halotile::kernels::cpu {
namespace {

constexpr std::uint64_t widened(std::uint64_t bits) { return bits | bits << 1 | bits >> 1; }

}  // namespace

PeakBits::PeakBits(Size image)
    : across_(words_of({0, 0, image.width, image.height}).width),
      words_(std::make_unique_for_overwrite<Word[]>(static_cast<std::size_t>(across_) * image.height)) {}

void PeakBits::spread(Rect seeds, Rect bounds) {
  struct Front {
    int x;
    int y;
    std::uint64_t bits;
  };
  std::vector<Front> fronts;
  const auto reach = [&](int x, int y, std::uint64_t bits) {
    Word& word = at(x, y);
    bits &= word.weak;
    if (bits == 0) return;
    for (std::uint64_t before = 0; bits != before; bits = widened(bits) & word.weak) before = bits;
    word = {word.weak & ~bits, word.strong | bits};
    fronts.push_back({x, y, bits});
  };
  const auto advance = [&](Front front) {
    const int end = std::min(front.y + 2, bounds.y + bounds.height);
    const int top = std::max(front.y - 1, bounds.y);
    for (int y = top; y < end; ++y) reach(front.x, y, widened(front.bits));
    if ((front.bits & 1) != 0 && front.x > bounds.x) {
      for (int y = top; y < end; ++y) reach(front.x - 1, y, front.bits << 63);
    }
    if (front.bits >> 63 != 0 && front.x + 1 < bounds.x + bounds.width) {
      for (int y = top; y < end; ++y) reach(front.x + 1, y, 1);
    }
  };
  for (int y = seeds.y; y < seeds.y + seeds.height; ++y) {
    for (int x = seeds.x; x < seeds.x + seeds.width; ++x) {
      if (at(x, y).strong == 0) continue;
      advance({x, y, at(x, y).strong});
      while (!fronts.empty()) {
        const Front front = fronts.back();
        fronts.pop_back();
        advance(front);
      }
    }
  }
}

}  // namespace halotile::kernels::cpu
