// Succeeds if a filter runs, and if an error is caught by its type.
#include <array>
#include <halotile/halotile.hpp>

namespace ht = halotile;

int main() {
  using Row = std::array<std::uint8_t, 5>;
  Row row{1, 200, 3, 4, 5};
  const ht::View view(row.data(), {5, 1});
  ht::Pipeline{ht::Median{3}}.run(view, view);
  if (row != Row{1, 3, 4, 4, 5}) return 1;
  try {
    ht::Pipeline{ht::Median{4}}.run(view, view);
  } catch (const ht::InvalidArgument&) {
    return 0;
  }
  return 2;
}
