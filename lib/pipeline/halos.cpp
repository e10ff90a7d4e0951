#include "lib/pipeline/halos.hpp"

#include <algorithm>
#include <variant>

namespace halotile {
namespace {

Halo covering(const Halo& a, const Halo& b) {
  return {std::max(a.left, b.left), std::max(a.top, b.top), std::max(a.right, b.right),
          std::max(a.bottom, b.bottom)};
}

Halo halo_of(Size window, Point anchor) {
  return {anchor.x, anchor.y, window.width - 1 - anchor.x, window.height - 1 - anchor.y};
}

Halo halo_of(const kernels::Pass& pass) {
  Halo all;
  if (const auto* filter = std::get_if<kernels::Linear>(&pass.operation)) {
    for (const kernels::Term& term : filter->terms) all = covering(all, halo_of(term.size, term.anchor));
  }
  if (const auto* filter = std::get_if<kernels::Extremum>(&pass.operation))
    all = halo_of(filter->size, filter->anchor);
  if (const auto* rank = std::get_if<kernels::Rank>(&pass.operation))
    all = halo_of({rank->side, rank->side}, {rank->side / 2, rank->side / 2});
  if (const auto* filter = std::get_if<kernels::RangeMean>(&pass.operation))
    all = {filter->radius, filter->radius, filter->radius, filter->radius};
  if (const auto* column = std::get_if<kernels::PairedColumn>(&pass.operation))
    all = {0, column->reach(), 0, column->reach()};
  return all;
}

}  // namespace

bool needs_whole_image(const Passes& passes) {
  return std::ranges::any_of(passes, [](const kernels::Pass& pass) {
    const auto* cut = std::get_if<kernels::Cut>(&pass.operation);
    return (cut != nullptr && cut->otsu) || std::holds_alternative<kernels::EdgeTrace>(pass.operation) ||
           std::holds_alternative<kernels::Stretch>(pass.operation) ||
           std::holds_alternative<kernels::Resample>(pass.operation);
  });
}

std::vector<Halo> halos_of(const Passes& passes, bool mirrored) {
  std::vector<Halo> halos(passes.size() + 1);
  for (std::size_t image = passes.size(); image > 0; --image) {
    const kernels::Pass& pass = passes[image - 1];
    Halo own = halo_of(pass);
    if (mirrored) own = covering(own, {own.right, own.bottom, own.left, own.top});
    const Halo& later = halos[image];
    const Halo both{later.left + own.left, later.top + own.top, later.right + own.right,
                    later.bottom + own.bottom};
    halos[pass.source] = covering(halos[pass.source], both);
    if (pass.second) halos[pass.second->index] = covering(halos[pass.second->index], both);
  }
  return halos;
}

}  // namespace halotile
