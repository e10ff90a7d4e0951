#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>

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

/// A copy of a device frame, with a texel for each pixel or, if there are three channels, for each sample.
class ArrayFrame {
 public:
  explicit ArrayFrame(const View& frame) : array_(filled_from(frame)), view_(array_.get(), frame.shape) {}

  const ArrayView& view() const { return view_; }

 private:
  static Owner<cudaArray> filled_from(const View& frame) {
    const Shape& shape = frame.shape;
    const int samples = shape.channels == 3 ? 1 : shape.channels;
    const auto bits = [&](int sample) { return sample < samples ? 8 * size_of(shape.type) : 0; };
    const cudaChannelFormatDesc format{bits(0), bits(1), bits(2), bits(3),
                                       shape.type == Type::f32   ? cudaChannelFormatKindFloat
                                       : shape.type == Type::s16 ? cudaChannelFormatKindSigned
                                                                 : cudaChannelFormatKindUnsigned};
    cudaArray_t array = nullptr;
    check(cudaMallocArray(&array, &format, shape.width * shape.channels / samples, shape.height),
          "allocating a CUDA array");
    Owner<cudaArray> owner(array, cudaFreeArray);
    check(cudaMemcpy2DToArray(array, 0, 0, frame.data, frame.row_stride, shape.row_bytes(), shape.height,
                              cudaMemcpyDefault),
          "filling a CUDA array");
    return owner;
  }

  Owner<cudaArray> array_;
  ArrayView view_;
};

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

  ArrayOf copy_into_arrays(Ring& ring) override {
    const auto arrays = std::make_shared<std::map<const std::byte*, ArrayFrame>>();
    for (std::size_t i = 0; i < ring.slots(); ++i) {
      const View frame = ring.next().in;
      arrays->emplace(frame.data, frame);
    }
    return [arrays](const Slot& slot) -> const ArrayView& { return arrays->at(slot.in.data).view(); };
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
  std::deque<Buffer> peer_scratch_;
};

}  // namespace

std::unique_ptr<Rig> make_gpu_rig(const GpuInfo& gpu, int threads) {
  check(cudaSetDevice(gpu.index), "choosing the GPU");
  return std::make_unique<GpuRig>(gpu, threads);
}

}  // namespace halotile::bench
