// Runs a pipeline's passes on a GPU: brings the input there, chains the launches, and delivers the result.
#include <fmt/core.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <mutex>
#include <optional>

#include "kernels/cuda/fused.hpp"
#include "kernels/cuda/sampling.hpp"
#include "kernels/cuda/schedule.hpp"
#include "lib/frames/layout.hpp"
#include "lib/gpu/callers_array.hpp"
#include "lib/gpu/gpu.hpp"
#include "lib/gpu/launches.hpp"
#include "lib/gpu/runtime.hpp"
#include "lib/gpu/scratch.hpp"
#include "lib/gpu/texture_shelf.hpp"
#include "lib/gpu/transfer.hpp"
#include "lib/gpu/unified.hpp"
#include "lib/pipeline/chain.hpp"

namespace halotile::gpu {
namespace {

using kernels::cuda::Origin;
using kernels::cuda::Schedule;

struct ProfilerRange {
  ProfilerRange() { nvtxRangePushA("halotile::run"); }
  ~ProfilerRange() { nvtxRangePop(); }
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
};

/// Managed memory counts as device memory from here on. Mapped memory stays on the host's side, so that it
/// crosses the bus once and no halo is read over it.
template <class Byte>
BasicView<Byte> as_seen_by_gpu(BasicView<Byte> view, Migration& migration) {
  if (view.memory == Memory::unified && migration.add(extent_of(view))) view.memory = Memory::device;
  return view;
}

bool is_direct(const ConstView& view) { return view.memory == Memory::device && suits_kernels(view); }

bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &status), "inspecting a stream");
  return status != cudaStreamCaptureStatusNone;
}

kernels::cuda::Gpu ready_gpu(const GpuInfo& info) {
  prepare_scratch();
  note_warm();
  return {info.index, kernels::cuda::code_version(info.compute_capability),
          static_cast<int>(info.shared_bytes), info.multiprocessors};
}

/// A texture unit gives fewer samples a clock than the L1 cache does, so most passes are quicker after a
/// copy.
bool is_quicker_from_array(const kernels::Pass& pass) {
  const kernels::Sampling* how = kernels::sampling_of(pass);
  return how != nullptr && how->is_warp() && kernels::warp_taps(how->kernel) <= 2;
}

class GpuProgram final : public Program {
 public:
  /// That GPU must be the current one.
  GpuProgram(const Passes& lowered, const GpuInfo& info)
      : Program(lowered, Device::cuda(info.index)),
        gpu_(ready_gpu(info)),
        launches_(launches_for(passes(), gpu_)) {
    if (passes().empty()) return;
    if (const auto fusion = longest_fusion(passes(), 0, gpu_); fusion && fusion->passes == passes().size())
      for_batches_.emplace(*fusion, gpu_);
  }

  void run(const ConstView& caller_in, const View& caller_out, const Resources& resources) const override {
    const ProfilerRange range;
    const OnDevice current(gpu_.index);
    cudaStream_t stream = resources.stream;
    Migration migration(gpu_.index, stream);
    const ConstView in = as_seen_by_gpu(caller_in, migration);
    const View out = as_seen_by_gpu(caller_out, migration);

    // A graph would keep using an array long after it has been handed on.
    const bool uploads = in.memory != Memory::device && !is_capturing(stream);
    const Texels texels = uploads ? texels_for_upload(in) : Texels{};
    const bool textured = texels.bytes > 0;
    const Chain chain = textured ? Chain(launches_.plan, in.shape, true, is_direct(out))
                                 : Chain(launches_.plan, in, out, is_direct(in), is_direct(out));
    const Scratch scratch(scratch_bytes(chain, in.shape, textured), stream, resources.scratch);
    std::optional<BorrowedTexture> array;
    if (textured) array.emplace(in.shape, texels, stream);

    migration.around([&] {
      if (array) array->upload(in);
      if (chain.stages_in()) transfer(in, chain.place(0, scratch.data(), Memory::device), stream);
      queue(in, out, chain, {stream, array ? array->texture() : 0, scratch.data()});
    });
    if (out.memory == Memory::host) wait(stream);
  }

  void run_from(const CallersArray& array, const View& caller_out, Stream stream) const override {
    const ProfilerRange range;
    const OnDevice current(gpu_.index);
    Migration migration(gpu_.index, stream);
    const View out = as_seen_by_gpu(caller_out, migration);
    const cudaTextureObject_t texture = texture_of(array);
    const Chain chain(launches_.plan, array.shape, texture != 0, is_direct(out));
    const Scratch scratch(scratch_bytes(chain, array.shape, texture != 0), stream);
    migration.around([&] {
      if (chain.stages_in()) array.copy_to(chain.place(0, scratch.data(), Memory::device), stream);
      queue({nullptr, array.shape}, out, chain, {stream, texture, scratch.data()});
    });
    if (out.memory == Memory::host) wait(stream);
  }

  bool shares_launches(const ConstView& in, const View& out) const override {
    return for_batches_ && is_direct(in) && is_direct(out) && !may_overlap(in, out);
  }

  void run_together(std::span<const kernels::Job> jobs, Stream stream) const override {
    const ProfilerRange range;
    const OnDevice current(gpu_.index);
    if (for_batches_) for_batches_->launch_batch(jobs, stream);
  }

  std::size_t scratch_bytes(const Shape& input) const override {
    return scratch_bytes(Chain(launches_.plan, input, true, true), input, false);
  }

  std::string hardware(int /*threads*/) const override {
    const GpuInfo& info = usable_gpu(gpu_.index);
    return fmt::format("{}, sm_{}", info.name, info.compute_capability);
  }

  std::string route(std::size_t pass, const ConstView& caller_in) const override {
    const OnDevice current(gpu_.index);
    Migration migration(gpu_.index, nullptr);
    const ConstView in = as_seen_by_gpu(caller_in, migration);
    const std::size_t launch = launches_.of_pass[pass];
    const std::string way = launches_.schedules[launch]->describe();
    if (pass > 0 && launches_.of_pass[pass - 1] == launch) return "stays in the shared tile";
    if (pass > 0 || in.memory == Memory::device) return "device memory -> " + way;
    const int texel_bytes = texels_for_upload(in).bytes;
    if (texel_bytes == 0) return "upload -> device memory -> " + way;
    return fmt::format("upload -> CUDA array -> texture of {}-byte texels -> {}", texel_bytes,
                       from_host().describe());
  }

 private:
  /// The texture, if any, is the first launch's. The scratch begins with the chain's.
  void queue(const ConstView& in, const View& out, const Chain& chain,
             const kernels::cuda::Launch& how) const {
    for (std::size_t launch = 0; launch < launches_.schedules.size(); ++launch) {
      const bool textured = launch == 0 && how.texture != 0;
      (textured ? from_host() : *launches_.schedules[launch])
          .launch(chain.job(launch, in, out, how.scratch),
                  {how.stream, textured ? how.texture : 0, how.scratch + chain.scratch_bytes()});
    }
    if (chain.stages_out()) transfer(chain.result(in, how.scratch, Memory::device), out, how.stream);
  }

  /// The first pass for an input that arrives in an array. Many programs never need it.
  const Schedule& from_host() const {
    const std::lock_guard lock(mutex_);
    if (!from_host_) from_host_ = schedule(passes().front(), gpu_, Origin::host);
    return *from_host_;
  }

  /// Of no bytes if the input has to be in linear memory.
  Texels texels_for(const Shape& input) const {
    if (passes().empty() || launches_.begins_fused() || launches_.plan.input_lifetime() > 0) return {};
    const int bytes = from_host().texel_bytes(input.width);
    const bool are_words = bytes == 16 && kernels::sampling_of(passes().front()) == nullptr;
    return {bytes, are_words ? 4 : size_of(input.type), kernels::cuda::filters_texels(passes().front())};
  }

  Texels texels_for_upload(const ConstView& in) const {
    const Texels texels = has_plain_rows(in) ? texels_for(in.shape) : Texels{};
    return texels.bytes > 0 && BorrowedTexture::can_hold(in.shape, texels.bytes, gpu_.index) ? texels
                                                                                             : Texels{};
  }

  /// 0 if the array is to be copied into linear memory first.
  cudaTextureObject_t texture_of(const CallersArray& array) const {
    if (passes().empty() || !is_quicker_from_array(passes().front())) return 0;
    const Texels texels = texels_for(array.shape);
    const int sample_bytes = size_of(array.shape.type);
    if (texels.part_bytes != sample_bytes || texels.bytes != array.texel_samples * sample_bytes) return 0;
    return (texels.filtered && array.filtered ? *array.filtered : array.plain).object();
  }

  /// The chain's images, and the most that any launch needs beside them.
  std::size_t scratch_bytes(const Chain& chain, const Shape& input, bool textured) const {
    const std::span launched(launches_.plan.passes());
    std::size_t most = textured ? from_host().scratch_bytes(input.width, input.height) : 0;
    for (std::size_t launch = 0; launch < launched.size(); ++launch) {
      const Shape source = shape_after(launched.first(launched[launch].source), input);
      most = std::max(most, launches_.schedules[launch]->scratch_bytes(source.width, source.height));
    }
    return chain.scratch_bytes() + most;
  }

  kernels::cuda::Gpu gpu_;
  Launches launches_;
  std::optional<kernels::cuda::FusedSchedule> for_batches_;  ///< If one launch can take all the passes.
  mutable std::mutex mutex_;
  mutable std::unique_ptr<const Schedule> from_host_;
};

}  // namespace

std::unique_ptr<const Program> make_program(const Passes& passes, int index) {
  const GpuInfo& info = usable_gpu(index);
  const OnDevice current(index);
  return std::make_unique<GpuProgram>(passes, info);
}

}  // namespace halotile::gpu
