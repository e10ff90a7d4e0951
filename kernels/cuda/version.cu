#include "kernels/cuda/schedule.hpp"

namespace halotile::kernels::cuda {

int code_version(int compute_capability) {
  int newest = 0;
  for (const int architecture : {__CUDA_ARCH_LIST__}) {
    if (architecture / 10 <= compute_capability) newest = architecture / 10;
  }
  return newest;
}

}  // namespace halotile::kernels::cuda
