#include "lib/filters/term.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace halotile {

using kernels::Term;

Term separable_term(const Taps& across, const Taps& down) {
  const Size size{static_cast<int>(across.size()), static_cast<int>(down.size())};
  Term term{size, {size.width / 2, size.height / 2}, true, across};
  term.weights.insert(term.weights.end(), down.begin(), down.end());
  return term;
}

Term grid_term(const Kernel& kernel) {
  const auto [width, height] = kernel.size;
  Term term{kernel.size, {width / 2, height / 2}, false, {}};
  for (int x = 0; x < width; ++x) {
    for (int y = 0; y < height; ++y) term.weights.push_back(kernel.weights[y * width + x]);
  }
  return term;
}

std::vector<std::span<double>> factors_of(Term& term) {
  const std::span<double> all(term.weights);
  if (!term.separable) return {all};
  return {all.first(term.size.width), all.last(term.size.height)};
}

double sum_of_magnitudes(std::span<const double> weights) {
  double sum = 0;
  for (const double weight : weights) sum += std::abs(weight);
  return sum;
}

double sum_of(const Term& term) {
  const auto sum = [](std::span<const double> weights) {
    return std::accumulate(weights.begin(), weights.end(), 0.0);
  };
  return term.separable ? sum(term.across()) * sum(term.down()) : sum(term.weights);
}

double gain_of(const Term& term) {
  return term.separable ? sum_of_magnitudes(term.across()) * sum_of_magnitudes(term.down())
                        : sum_of_magnitudes(term.weights);
}

bool all_integers(std::span<const double> weights) {
  return std::ranges::all_of(weights, [](double w) { return w == std::rint(w) && std::abs(w) < 0x1p53; });
}

std::optional<Term> factored(const Term& grid) {
  const auto [width, height] = grid.size;
  const auto largest = std::ranges::max_element(grid.weights, {}, [](double w) { return std::abs(w); });
  if (*largest == 0) return std::nullopt;
  const int pivot = static_cast<int>(largest - grid.weights.begin());
  const Point at{pivot / height, pivot % height};

  Taps across(width);
  for (int x = 0; x < width; ++x) across[x] = grid.at(x, at.y);
  const bool integers = all_integers(grid.weights);
  double unit = *largest;
  if (integers) {
    std::int64_t common = 0;
    for (const double tap : across) common = std::gcd(common, static_cast<std::int64_t>(tap));
    unit = std::copysign(static_cast<double>(common), *largest);
  }
  for (double& tap : across) tap /= unit;
  Taps down(height);
  for (int y = 0; y < height; ++y) down[y] = grid.at(at.x, y) / across[at.x];

  double residual = 0;
  for (int x = 0; x < width; ++x) {
    for (int y = 0; y < height; ++y) residual += std::abs(across[x] * down[y] - grid.at(x, y));
  }
  if (integers ? residual != 0 || !all_integers(down) : residual > 1e-14 * gain_of(grid)) return std::nullopt;
  Term term = separable_term(across, down);
  term.anchor = grid.anchor;
  return term;
}

}  // namespace halotile
