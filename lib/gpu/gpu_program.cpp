// Runs a pipeline's passes on a GPU: brings the input there, chains the launches, and delivers the result.
#include <fmt/core.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <mutex>
#include <optional>

#include "kernels/cuda/sampling.hpp"
#include "kernels/cuda/schedule.hpp"
#include "lib/frames/layout.hpp"
#include "lib/gpu/gpu.hpp"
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

class GpuProgram final : public Program {
 public:
  GpuProgram(const Passes& lowered, const GpuInfo& info)
      : Program(lowered, Device::cuda(info.index)),
        gpu_{info.index, kernels::cuda::code_version(info.compute_capability),
             static_cast<int>(info.shared_bytes), info.multiprocessors} {
    const OnDevice current(gpu_.index);
    prepare_scratch();
    note_warm();
    for (const kernels::Pass& pass : passes()) schedules_.push_back(schedule(pass, gpu_, Origin::device));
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
    const int texel_bytes = uploads ? texel_bytes_for(in) : 0;
    const Chain chain = texel_bytes > 0 ? Chain(plan(), in.shape, true, is_direct(out))
                                        : Chain(plan(), in, out, is_direct(in), is_direct(out));
    const std::size_t for_first =
        texel_bytes > 0 ? from_host().scratch_bytes(in.shape.width, in.shape.height) : 0;
    const Scratch scratch(chain.scratch_bytes() + std::max(for_first, pass_scratch_bytes(in.shape)), stream,
                          resources.scratch);
    std::optional<BorrowedTexture> array;
    if (texel_bytes > 0)
      array.emplace(in.shape, texel_bytes, stream, kernels::cuda::filters_texels(passes().front()));

    migration.around([&] { queue(in, out, chain, array ? &*array : nullptr, scratch.data(), stream); });
    if (out.memory == Memory::host) wait(stream);
  }

  std::size_t scratch_bytes(const Shape& input) const override {
    return Chain(plan(), input, true, true).scratch_bytes() + pass_scratch_bytes(input);
  }

  std::string hardware(int /*threads*/) const override {
    const GpuInfo& info = usable_gpu(gpu_.index);
    return fmt::format("{}, sm_{}", info.name, info.compute_capability);
  }

  std::string route(std::size_t pass, const ConstView& caller_in) const override {
    const OnDevice current(gpu_.index);
    Migration migration(gpu_.index, nullptr);
    const ConstView in = as_seen_by_gpu(caller_in, migration);
    if (pass > 0 || in.memory == Memory::device) return "device memory -> " + schedules_[pass]->describe();
    const int texel_bytes = texel_bytes_for(in);
    if (texel_bytes == 0) return "upload -> device memory -> " + schedules_[pass]->describe();
    return fmt::format("upload -> CUDA array -> texture of {}-byte texels -> {}", texel_bytes,
                       from_host().describe());
  }

 private:
  void queue(const ConstView& in, const View& out, const Chain& chain, const BorrowedTexture* array,
             std::byte* scratch, cudaStream_t stream) const {
    if (array != nullptr) {
      array->upload(in);
    } else if (chain.stages_in()) {
      transfer(in, chain.place(0, scratch, Memory::device), stream);
    }
    for (std::size_t pass = 0; pass < schedules_.size(); ++pass) {
      const bool textured = pass == 0 && array != nullptr;
      (textured ? from_host() : *schedules_[pass])
          .launch(chain.job(pass, in, out, scratch),
                  {stream, textured ? array->texture() : 0, scratch + chain.scratch_bytes()});
    }
    if (chain.stages_out()) transfer(chain.result(in, scratch, Memory::device), out, stream);
  }

  /// The first pass for an input that arrives in an array. Many programs never need it.
  const Schedule& from_host() const {
    const std::lock_guard lock(mutex_);
    if (!from_host_) from_host_ = schedule(passes().front(), gpu_, Origin::host);
    return *from_host_;
  }

  /// 0 if a host frame has to land in linear memory instead.
  int texel_bytes_for(const ConstView& in) const {
    if (passes().empty() || plan().input_lifetime() > 0 || !has_plain_rows(in)) return 0;
    const int bytes = from_host().texel_bytes(in.shape.width);
    return bytes > 0 && BorrowedTexture::can_hold(in.shape, bytes, gpu_.index) ? bytes : 0;
  }

  std::size_t pass_scratch_bytes(const Shape& input) const {
    std::size_t most = 0;
    for (std::size_t pass = 0; pass < schedules_.size(); ++pass) {
      const Shape source = shape_after(std::span(passes()).first(passes()[pass].source), input);
      most = std::max(most, schedules_[pass]->scratch_bytes(source.width, source.height));
    }
    return most;
  }

  kernels::cuda::Gpu gpu_;
  std::vector<std::unique_ptr<const Schedule>> schedules_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<const Schedule> from_host_;
};

}  // namespace

std::unique_ptr<const Program> make_program(const Passes& passes, int index) {
  return std::make_unique<GpuProgram>(passes, usable_gpu(index));
}

}  // namespace halotile::gpu
