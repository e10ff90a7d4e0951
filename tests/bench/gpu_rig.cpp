#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "cuda.hpp"
#include "npp.hpp"
#include "rig.hpp"

namespace halotile::bench {
namespace {

template <class Object>
using Owner = std::unique_ptr<Object, cudaError_t (*)(Object*)>;

template <class Object>
Owner<Object> create(cudaError_t (*make)(Object**), cudaError_t (*destroy)(Object*)) {
  Object* object = nullptr;
  check(make(&object), "creating a stream or an event");
  return {object, destroy};
}

class GpuRig final : public Rig {
 public:
  GpuRig(GpuInfo gpu, int threads) : gpu_(std::move(gpu)), threads_(threads) {}

  std::string hardware() const override { return gpu_.name; }

  RunOptions options() const override {
    return {.device = Device::cuda(gpu_.index), .stream = stream_.get()};
  }

  double elapsed_us(const Call& call, Ring& ring, int count) override {
    // On an idle stream, the wait for the first launch would be counted.
    if (count > 1) call(ring.next());
    check(cudaEventRecord(start_.get(), stream_.get()), "recording an event");
    for (int i = 0; i < count; ++i) call(ring.next());
    check(cudaEventRecord(stop_.get(), stream_.get()), "recording an event");
    check(cudaEventSynchronize(stop_.get()), "waiting for the timed calls");
    float ms = 0;
    check(cudaEventElapsedTime(&ms, start_.get(), stop_.get()), "reading the events");
    return 1000.0 * ms;
  }

  double batch_us() const override { return 2000; }

  std::optional<std::string> fault(const Pipeline& pipeline, const ConstView& in,
                                   const ConstView& result) override {
    const View expected = expected_.frame(result.shape);
    pipeline.run(in, expected, {.device = Device::cpu(), .threads = threads_});
    const std::size_t bytes = bytes_of(result.shape);
    if (std::memcmp(result.data, expected.data, bytes) == 0) return std::nullopt;
    const auto first = std::mismatch(result.data, result.data + bytes, expected.data).first - result.data;
    return fmt::format("its bytes differ from the CPU's, first at x = {}, y = {}",
                       first % result.row_stride / result.pixel_stride, first / result.row_stride);
  }

  std::vector<Way> copies(const Slot& like) override {
    if (like.in.memory != Memory::device) {
      return {{"there and back", whole_trip(like, [](const Slot& /*on_device*/) {})}};
    }
    // The yardstick is the same for an unaligned view.
    const auto by_kernel = [this](const Slot& slot) {
      queue_copy_kernel(slot.in.data - slot.offset, slot.out.data - slot.offset, slot.copy_bytes(),
                        stream_.get());
    };
    const auto by_driver = [this](const Slot& slot) {
      queue_memcpy(slot.in.data - slot.offset, slot.out.data - slot.offset, slot.copy_bytes());
    };
    return {{"kernel", by_kernel}, {"cudaMemcpyAsync", by_driver}};
  }

  std::vector<Way> copies_both_ways(const Slot& like) override {
    const auto both = [this, on_device = staged(like)](const Slot& slot) {
      queue_memcpy(slot.in.data, on_device.in.data, bytes_of(slot.in.shape));
      check(cudaMemcpyAsync(slot.out.data, on_device.out.data, bytes_of(slot.out.shape), cudaMemcpyDefault,
                            downloads_.get()),
            "queueing a copy");
    };
    return {{"both ways at once", both, [] { check(cudaDeviceSynchronize(), "waiting for the copies"); }}};
  }

  std::vector<Way> peers(const Pipeline& pipeline, const Slot& like) override {
    if (like.in.memory == Memory::device) return npp_ways(pipeline, like, stream_.get(), peer_scratch_);
    std::vector<Way> ways = npp_ways(pipeline, staged(like), stream_.get(), peer_scratch_);
    for (Way& way : ways) way.call = whole_trip(like, way.call);
    return ways;
  }

  std::string why_no_peer() const override { return why_no_npp(); }

 private:
  void queue_memcpy(const void* from, void* to, std::size_t bytes) const {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_.get()), "queueing a copy");
  }

  Slot staged(const Slot& like) {
    return {staged_in_.frame(like.in.shape), staged_out_.frame(like.out.shape)};
  }

  // Uploads, calls and downloads.
  Call whole_trip(const Slot& like, const Call& call) {
    return [this, call, on_device = staged(like)](const Slot& slot) {
      queue_memcpy(slot.in.data, on_device.in.data, bytes_of(slot.in.shape));
      call(on_device);
      queue_memcpy(on_device.out.data, slot.out.data, bytes_of(slot.out.shape));
    };
  }

  GpuInfo gpu_;
  int threads_;
  Owner<CUstream_st> stream_ = create(cudaStreamCreate, cudaStreamDestroy);
  Owner<CUstream_st> downloads_ = create(cudaStreamCreate, cudaStreamDestroy);
  Owner<CUevent_st> start_ = create(cudaEventCreate, cudaEventDestroy);
  Owner<CUevent_st> stop_ = create(cudaEventCreate, cudaEventDestroy);
  Buffer expected_{Memory::host};
  Buffer staged_in_{Memory::device};
  Buffer staged_out_{Memory::device};
  Buffer peer_scratch_{Memory::device};
};

}  // namespace

std::unique_ptr<Rig> make_gpu_rig(const GpuInfo& gpu, int threads) {
  check(cudaSetDevice(gpu.index), "choosing the GPU");
  return std::make_unique<GpuRig>(gpu, threads);
}

}  // namespace halotile::bench
