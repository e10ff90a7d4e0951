#include "kernels/cuda/schedule.hpp"

#include <variant>

#include "kernels/cuda/rank.hpp"

namespace halotile::kernels::cuda {

std::unique_ptr<const Schedule> schedule(const Pass& pass, const Gpu& gpu, Origin origin) {
  if (auto way = bilateral(pass, gpu)) return way;
  if (auto way = canny(pass, gpu)) return way;
  if (auto way = levels(pass, gpu)) return way;
  if (auto way = resize(pass, gpu)) return way;
  if (auto way = warp(pass, gpu, origin)) return way;
  if (auto way = point(pass, gpu)) return way;
  if (auto way = tones(pass, gpu)) return way;
  if (auto way = extremum(pass, gpu)) return way;
  if (std::holds_alternative<Rank>(pass.operation)) {
    if (auto way = rank_columns(pass, gpu)) return way;
    if (auto way = rank_patches(pass, gpu)) return way;
    return rank_counts(pass, gpu);
  }
  if (auto way = banded_separable(pass, gpu)) return way;
  if (auto way = banded_mean(pass, gpu)) return way;
  // Behind an upload the bus sets the pace, and the tiled kernel needs only the weights themselves.
  if (origin == Origin::device) {
    if (auto way = banded_grid(pass, gpu)) return way;
    if (auto way = rolling(pass, gpu)) return way;
  }
  return tiled(pass, gpu);
}

}  // namespace halotile::kernels::cuda
