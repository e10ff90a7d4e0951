#pragma once

#include <memory>
#include <vector>

#include "kernels/cuda/schedule.hpp"
#include "lib/pipeline/chain.hpp"

namespace halotile::gpu {

/// A pipeline's passes, grouped into launches.
struct Launches {
  /// Has a pass for each launch. One that stands for several has their input and output, and the last one's
  /// operation.
  Plan plan;
  std::vector<std::unique_ptr<const kernels::cuda::Schedule>> schedules;
  std::vector<std::size_t> of_pass;

  bool begins_fused() const { return of_pass.size() > 1 && of_pass[1] == 0; }
};

/// For inputs in the memory of `gpu`, which must be the current one.
Launches launches_for(const Passes& passes, const kernels::cuda::Gpu& gpu);

}  // namespace halotile::gpu
