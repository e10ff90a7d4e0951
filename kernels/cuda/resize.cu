// Resize, pyramids, crop and flip.
#include "kernels/cuda/sampling.cuh"

namespace halotile::kernels::cuda {
namespace {

#include "kernels/cuda/resize_blocks-inl.hpp"

class ResizeSchedule final : public Schedule {
 public:
  ResizeSchedule(const Pass& pass, const Gpu& gpu) : pass_(pass), overlaps_(gpu.overlaps_launches()) {}

  int texel_bytes(int /*width*/) const override { return texel_bytes_of(pass_.in); }

  void launch(const Job& job, const Launch& how) const override {
    const ResizeArguments args = resize_arguments(pass_, job, how.texture);
    with_resize_block(args, pass_.in.type,
                      [&](auto block) { launch_blocks(block, args, how.stream, overlaps_); });
  }

  std::string describe() const override { return "a column of samples for each thread"; }

 private:
  Pass pass_;
  bool overlaps_;
};

}  // namespace

std::unique_ptr<const Schedule> resize(const Pass& pass, const Gpu& gpu) {
  const Sampling* how = sampling_of(pass);
  if (how == nullptr || how->is_warp()) return nullptr;
  return std::make_unique<ResizeSchedule>(pass, gpu);
}

}  // namespace halotile::kernels::cuda
