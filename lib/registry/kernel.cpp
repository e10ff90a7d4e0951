#include <fmt/core.h>

#include <utility>

#include "halotile/error.hpp"
#include "halotile/filters.hpp"

namespace halotile {

Kernel::Kernel(Size grid, std::vector<double> values) : size(grid), weights(std::move(values)) {
  if (size.width < 0 || size.height < 0 ||
      std::cmp_not_equal(std::int64_t{size.width} * size.height, weights.size())) {
    throw InvalidArgument(fmt::format("a {}x{} kernel was given {} weights, but needs one for each place.",
                                      size.width, size.height, weights.size()));
  }
}

Kernel::Kernel(std::initializer_list<std::initializer_list<double>> rows) {
  for (const auto& row : rows) {
    if (++size.height == 1) size.width = static_cast<int>(row.size());
    if (std::cmp_not_equal(row.size(), size.width)) {
      throw InvalidArgument(
          fmt::format("row {} of the kernel has {} weights, but must have {}, as row 1 has.", size.height,
                      row.size(), size.width));
    }
    weights.insert(weights.end(), row);
  }
}

}  // namespace halotile
