#include "lib/pipeline/division.hpp"

#include <algorithm>

#include "kernels/plan.hpp"

namespace halotile {

Division::Division(int height, const Halo& halo, std::int64_t rows, const std::function<bool(int rows)>& fits)
    : height_(height), step_(height), halo_(halo) {
  using kernels::kGroup;
  const int overlap = halo.top + halo.bottom;
  const int least = std::max(overlap, 1);
  for (rows = std::min<std::int64_t>(rows, height);; rows = rows * 3 / 4) {
    step_ = (std::max(static_cast<int>(rows), least) + kGroup - 1) / kGroup * kGroup;
    // The last window is more than twice the overlap high, so a mirror at the bottom stays clear of its top.
    count_ = std::max(height - 2 * overlap - 1, 0) / step_ + 1;
    if (rows <= least || fits(tallest_window())) break;
  }
}

int Division::tallest_window() const { return std::max(window(0).count(), window(count_ - 1).count()); }

Rows Division::window(int band) const {
  return {band * step_, band + 1 == count_ ? height_ : (band + 1) * step_ + halo_.top + halo_.bottom};
}

Rows Division::result(int band) const {
  const Rows rows = window(band);
  return {band == 0 ? 0 : rows.top + halo_.top, band + 1 == count_ ? height_ : rows.bottom - halo_.bottom};
}

View WindowRing::rows(int band, Rows rows) const {
  const int height = division_.tallest_window();
  const int top = band % (slots_.shape.height / height) * height + rows.top - division_.window(band).top;
  return rows_of(slots_, {top, top + rows.count()});
}

Rows WindowRing::carry_into(int band) const {
  const Rows window = division_.window(band);
  const Rows known{window.top, band == 0 ? 0 : division_.window(band - 1).bottom};
  if (known.count() > 0) copy(rows(band - 1, known), rows(band, known));
  return {known.bottom, window.bottom};
}

}  // namespace halotile
