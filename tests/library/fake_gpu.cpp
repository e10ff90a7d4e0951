#include "tests/library/fake_gpu.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "halotile/error.hpp"
#include "lib/gpu/gpu.hpp"
#include "lib/pipeline/strips.hpp"

struct CUstream_st {
  std::mutex mutex;
  std::vector<std::function<void()>> queued;
};

namespace halotile {

std::array<test::FakeGpu, 2>& test::fake_gpus() {
  static std::array<FakeGpu, 2> gpus;
  return gpus;
}

namespace {

thread_local int current = 0;
std::mutex blocks_mutex;

struct Block {
  Allocation memory;
  std::size_t bytes;
  int gpu;
};

/// Device memory, by its address.
std::map<const void*, Block, std::greater<>>& blocks() {
  static std::map<const void*, Block, std::greater<>> all;
  return all;
}

CUstream_st& queue_of(Stream stream) {
  static CUstream_st default_stream;
  return stream != nullptr ? *stream : default_stream;
}

void take(int index, std::size_t bytes) {
  test::FakeGpu& gpu = test::fake_gpus().at(index);
  if (gpu.used + bytes > gpu.capacity) throw OutOfMemory("the GPU is full");
  gpu.peak = std::max<std::size_t>(gpu.peak, gpu.used += bytes);
}

template <class Byte>
BasicView<Byte> on_host(BasicView<Byte> view) {
  view.memory = Memory::host;
  return view;
}

class FakeProgram final : public Program {
 public:
  FakeProgram(const Passes& lowered, int index)
      : Program(lowered, Device::cuda(index)), cpu_(make_cpu_program(lowered, {})) {}

  void run(const ConstView& in, const View& out, const Resources& resources) const override {
    test::FakeGpu& gpu = test::fake_gpus().at(device().index);
    const std::size_t bytes = working_bytes(*this, in, out);
    take(device().index, bytes);
    gpu.used -= bytes;
    ++gpu.runs;
    if (resources.stream != nullptr && in.memory != Memory::host && out.memory != Memory::host)
      ++gpu.runs_on_own_streams;
    {
      CUstream_st& stream = queue_of(resources.stream);
      const std::scoped_lock lock(stream.mutex);
      stream.queued.emplace_back(
          [cpu = cpu_, in, out] { cpu->run(on_host(in), on_host(out), {.threads = 1}); });
    }
    if (out.memory == Memory::host) wait(resources.stream);
  }

  std::size_t scratch_bytes(const Shape& input) const override {
    return Chain(plan(), input, true, true).scratch_bytes();
  }
  std::string hardware(int /*threads*/) const override { return "a fake"; }
  std::string route(std::size_t /*pass*/, const ConstView& /*in*/) const override { return "none"; }

 private:
  std::shared_ptr<const Program> cpu_;
};

}  // namespace

void wait(Stream stream) {
  CUstream_st& queue = queue_of(stream);
  const std::scoped_lock lock(queue.mutex);
  for (const auto& work : std::exchange(queue.queued, {})) work();
}

namespace gpu {

Devices find_gpus() {
  Devices found;
  found.gpus.resize(test::fake_gpus().size());
  found.gpus[1].index = 1;
  return found;
}

bool is_warm() { return false; }

int resolve(int index, const ConstView& in, const ConstView& out) {
  for (const ConstView& view : {in, out}) {
    if (view.memory != Memory::device) continue;
    const std::scoped_lock lock(blocks_mutex);
    const int holder = blocks().lower_bound(view.data)->second.gpu;
    if (index != Device::kCurrent && index != holder) throw InvalidArgument("a frame is on another GPU");
    index = holder;
  }
  if (index >= std::ssize(test::fake_gpus())) throw DeviceUnavailable("no such GPU");
  return index == Device::kCurrent ? current : index;
}

Allocation allocate(std::size_t bytes, Memory memory) {
  if (memory != Memory::device) return allocate_host(bytes);
  take(current, bytes);
  Block block{allocate_host(bytes), bytes, current};
  void* const pixels = block.memory.get();
  const std::scoped_lock lock(blocks_mutex);
  blocks().emplace(pixels, std::move(block));
  return {pixels, [](void* freed) {
            const std::scoped_lock freeing(blocks_mutex);
            const auto node = blocks().extract(freed);
            test::fake_gpus().at(node.mapped().gpu).used -= node.mapped().bytes;
          }};
}

Frame frame_on(int index, const Shape& shape, ChannelOrder order, Alpha alpha) {
  const int before = std::exchange(current, index);
  Frame frame(shape, Memory::device, order, alpha);
  current = before;
  return frame;
}

std::size_t free_bytes(int index) {
  return test::fake_gpus().at(index).capacity - test::fake_gpus().at(index).used;
}

OwnedStream make_stream(int /*index*/) {
  return {new CUstream_st, [](Stream stream) { delete stream; }};
}

void copy(const ConstView& from, const View& to) {
  wait(nullptr);
  halotile::copy(on_host(from), on_host(to));
}

void wait_on(int /*index*/, Stream stream) { wait(stream); }

std::shared_ptr<const CallersArray> adopt(cudaArray* /*array*/, const Shape& /*shape*/) {
  throw DeviceUnavailable("the fakes have no arrays");
}
cudaArray* array_under(unsigned long long /*texture*/) { return nullptr; }
int holder_of(const CallersArray& /*array*/) { return 0; }

std::unique_ptr<const Program> make_program(const Passes& passes, int index) {
  return std::make_unique<FakeProgram>(passes, index);
}

}  // namespace gpu
}  // namespace halotile
