#include "lib/gpu/launches.hpp"

#include <utility>

#include "kernels/cuda/fused.hpp"

namespace halotile::gpu {

Launches launches_for(const Passes& passes, const kernels::cuda::Gpu& gpu) {
  Passes launched;
  std::vector<std::unique_ptr<const kernels::cuda::Schedule>> schedules;
  std::vector<std::size_t> of_pass;
  const auto renumbered = [&](int image) {
    return image == 0 ? 0 : static_cast<int>(of_pass[image - 1]) + 1;
  };
  while (of_pass.size() < passes.size()) {
    const kernels::Pass& first = passes[of_pass.size()];
    const auto fusion = kernels::cuda::longest_fusion(passes, of_pass.size(), gpu);
    const std::size_t count = fusion ? fusion->passes : 1;
    kernels::Pass& pass = launched.emplace_back(passes[of_pass.size() + count - 1]);
    pass.in = first.in;
    pass.source = renumbered(first.source);
    if (fusion && count > 1) {
      pass.second.reset();
      schedules.push_back(std::make_unique<kernels::cuda::FusedSchedule>(*fusion, gpu));
    } else {
      if (pass.second) pass.second->index = renumbered(pass.second->index);
      schedules.push_back(schedule(first, gpu, kernels::cuda::Origin::device));
    }
    of_pass.insert(of_pass.end(), count, launched.size() - 1);
  }
  return {Plan(std::move(launched)), std::move(schedules), std::move(of_pass)};
}

}  // namespace halotile::gpu
