// Medians and percentiles by sorting each window.
#include <algorithm>
#include <cmath>

#include "reference.hpp"

namespace halotile::test {

Samples ranked(const Percentile& step, const Shape& shape, const Samples& samples) {
  const auto before = [](double a, double b) {
    if (std::isnan(a) || std::isnan(b)) return !std::isnan(a);
    return a == b ? std::signbit(a) && !std::signbit(b) : a < b;
  };
  const auto is_odd = [](double sample) {
    return std::isnan(sample) || (sample == 0 && std::signbit(sample));
  };
  const bool ordinary =
      std::ranges::none_of(samples, is_odd);  // Then the plain order, which is quicker, will do.
  const int reach = step.size / 2;
  const int area = step.size * step.size;
  const int rank = step.percent == 100 ? area - 1 : static_cast<int>(std::floor(area * step.percent / 100));
  const double outside = stored(step.border.value, shape.type);
  std::vector<int> columns;
  for (int x = -reach; x < shape.width + reach; ++x)
    columns.push_back(folded(x, shape.width, step.border.mode));

  Samples result;
  Samples window;
  for (int y = 0; y < shape.height; ++y) {
    for (int i = 0; i < shape.width * shape.channels; ++i) {
      window.clear();
      for (int dy = -reach; dy <= reach; ++dy) {
        const int row = folded(y + dy, shape.height, step.border.mode);
        for (int dx = 0; dx < step.size; ++dx) {
          const int column = columns[i / shape.channels + dx];
          const int at = (row * shape.width + column) * shape.channels + i % shape.channels;
          window.push_back(row < 0 || column < 0 ? outside : samples[at]);
        }
      }
      if (ordinary) {
        std::ranges::nth_element(window, window.begin() + rank);
      } else {
        std::ranges::nth_element(window, window.begin() + rank, before);
      }
      result.push_back(std::isnan(window[rank]) ? NAN : window[rank]);
    }
  }
  return result;
}

}  // namespace halotile::test
