// Succeeds if a filtered picture comes back from a file, and if an error is caught by its type.
#include <halotile/halotile.hpp>

namespace ht = halotile;

int main() {
  const ht::Frame card = ht::read("card.png");
  const ht::Frame soft = ht::Pipeline{ht::Gaussian{.sigma = 2}}(card);
  ht::write("soft.png", soft);
  const ht::Frame again = ht::read("soft.png");
  if (!ht::compare(soft, again).passed() || ht::compare(card, again).passed()) return 1;
  try {
    ht::read("absent.png");
  } catch (const ht::FileError&) {
    return 0;
  }
  return 2;
}
