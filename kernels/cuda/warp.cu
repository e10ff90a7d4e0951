// Rotate, affine, perspective and remap.
#include <optional>

#include "kernels/cuda/coefficients.hpp"
#include "kernels/cuda/sampling.cuh"

namespace halotile::kernels::cuda {
namespace {

#include "kernels/cuda/warp_blocks-inl.hpp"

class WarpSchedule final : public Schedule {
 public:
  WarpSchedule(const Pass& pass, const Gpu& gpu, Origin origin)
      : pass_(pass),
        filters_(origin == Origin::host && filters_texels(pass)),
        overlaps_(gpu.overlaps_launches()) {
    if (const auto* map = std::get_if<Mapped>(&sampling_of(pass)->map))
      table_.emplace(std::as_bytes(std::span(*map->positions)), Coefficients::Place::global);
  }

  int texel_bytes(int /*width*/) const override { return texel_bytes_of(pass_.in); }

  void launch(const Job& job, const Launch& how) const override {
    const WarpArguments args = warp_arguments(pass_, job, how.texture,
                                              table_ ? static_cast<const float*>(table_->global()) : nullptr);
    with_warp_block(args, pass_, [&](auto block) { launch_blocks(block, args, how.stream, overlaps_); });
  }

  std::string describe() const override {
    return filters_ ? "the texture unit's filter" : "a window for each thread";
  }

 private:
  Pass pass_;
  bool filters_;
  bool overlaps_;
  std::optional<Coefficients> table_;
};

}  // namespace

std::unique_ptr<const Schedule> warp(const Pass& pass, const Gpu& gpu, Origin origin) {
  const Sampling* how = sampling_of(pass);
  if (how == nullptr || !how->is_warp()) return nullptr;
  return std::make_unique<WarpSchedule>(pass, gpu, origin);
}

}  // namespace halotile::kernels::cuda
