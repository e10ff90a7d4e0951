#include "kernels/cuda/schedule.hpp"

#include <variant>

namespace halotile::kernels::cuda {

std::unique_ptr<const Schedule> schedule(const Pass& pass, const Gpu& gpu, Origin origin) {
  if (!std::holds_alternative<Linear>(pass.operation)) return point(pass, gpu);
  if (auto way = banded_separable(pass, gpu)) return way;
  if (auto way = banded_mean(pass, gpu)) return way;
  // Behind an upload the bus sets the pace, and the tiled kernel needs only the weights themselves.
  if (origin == Origin::device) {
    if (auto way = banded_grid(pass, gpu)) return way;
  }
  return tiled(pass, gpu);
}

}  // namespace halotile::kernels::cuda
