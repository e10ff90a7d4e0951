#pragma once

#include <optional>
#include <span>

#include "kernels/cuda/stage_list.hpp"

namespace halotile::kernels::cuda {

/// Its jobs are whole images.
class FusedSchedule final : public Schedule {
 public:
  FusedSchedule(const Fusion& fusion, const Gpu& gpu);

  void launch(const Job& job, const Launch& how) const override;
  /// No job's output may overlap any job's input.
  void launch_batch(std::span<const Job> jobs, cudaStream_t stream) const;

  std::string describe() const override;

 private:
  template <int kCapacity>
  void launch_some(std::span<const Job> jobs, cudaStream_t stream) const;

  std::size_t passes_;
  StageList list_;
  int tile_height_;
  Gpu gpu_;
  std::optional<Coefficients> bands_;
};

}  // namespace halotile::kernels::cuda
