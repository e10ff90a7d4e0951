#pragma once

#include <memory>
#include <string>
#include <vector>

#include "halotile/pipeline.hpp"
#include "kernels/cpu/schedule.hpp"
#include "lib/pipeline/chain.hpp"
#include "lib/pipeline/scratch_shelf.hpp"

namespace halotile {

/// Whether alpha is at its greatest all over `area`.
bool is_opaque(const kernels::Window<const std::byte>& in, kernels::Format format, const Rect& area);

/// Runs several passes as one: all of them on one tile before the next, so that the images between them stay
/// in the cache.
class CpuTiles final : public kernels::cpu::Schedule {
 public:
  /// Whether no pass reaches the far side of the image, as a wrapped border does.
  static bool can_run(const Passes& passes);
  /// Estimates the work that neighbouring tiles both do, for each pixel.
  static double repeated_seconds(const Passes& passes);

  /// Opaque tiles take `if_opaque`, unless it is empty.
  CpuTiles(Passes passes, Passes if_opaque);

  void run(const kernels::Job& job, int threads) const override;
  std::string describe() const override;
  std::string describe(std::size_t pass) const {
    return weighted_.schedules[pass]->describe() + ", " + describe();
  }

 private:
  struct Way {
    Plan plan;
    std::vector<Halo> halos;
    std::vector<std::unique_ptr<const Schedule>> schedules;

    explicit Way(Passes passes);
    /// For windows of up to that shape.
    Chain chain(const Shape& window) const { return {plan, window, true, true}; }
    void run(const kernels::Job& job, const Rect& tile, const Shape& window, std::byte* scratch) const;
  };

  void run_region(const kernels::Job& job, const Rect& region) const;

  Way weighted_;
  Way opaque_;
  Size tile_;
  double pixel_cycles_ = 0;
  mutable ScratchShelf shelf_;
};

}  // namespace halotile
