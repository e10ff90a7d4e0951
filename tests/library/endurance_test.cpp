// Long runs on many threads, and a GPU whose memory runs out.
// HALOTILE_ENDURANCE_FRAMES sets how many frames the threads share.
#include <gmock/gmock.h>
#include <malloc.h>

#include <barrier>
#include <cstdlib>
#include <thread>

#include "halotile/halotile.hpp"
#include "lib/gpu/gpu.hpp"
#include "tests/support/compare.hpp"
#include "tests/support/dense_kernel.hpp"
#include "tests/support/devices.hpp"

namespace halotile::test {
namespace {

constexpr RunOptions kOnCpu{.device = Device::cpu(), .threads = 1};

/// One thread's frames. Its two pipelines have 7.7 KB of weights, so sixteen overfill the constant bank.
class Worker {
 public:
  Worker(int number, Device device) : number_(number), options_{.device = device} {
    if (device != Device::cpu()) stream_ = gpu::make_stream(device.index);
    options_.stream = stream_.get();
    // Half of the threads upload into arrays.
    const Memory memory = device == Device::cpu() ? Memory::host
                          : number % 2 == 0       ? Memory::device
                                                  : Memory::pinned;
    for (int turn = 0; turn < 2; ++turn) {
      const Frame image = random_image({40 + number, 24, 1, Type::f32}, 2 * number + turn);
      expected_.push_back(steps(turn)(image, kOnCpu));
      inputs_.push_back(Frame::copy_of(image, memory));
      pipelines_.push_back(steps(turn));
    }
    result_ = Frame(expected_.front().shape(), memory);
  }

  /// Stops at the first wrong frame.
  void run(int frames) {
    constexpr int kLifetime = 25;  // In frames, after which a pipeline gives its weights' place to a new one.
    for (int frame = 0; frame < frames; ++frame) {
      const int turn = frame % 2;
      if (frame % kLifetime == 0) pipelines_[turn] = steps(turn);
      pipelines_[turn].run(inputs_[turn], result_, options_);
      if (stream_) wait(options_.stream);
      ASSERT_TRUE(same_bytes(result_, expected_[turn])) << "thread " << number_ << ", frame " << frame;
    }
  }

 private:
  Pipeline steps(int turn) const {
    const std::array<Step, 4> others{Median{5}, Gaussian{2}, Dilate{{5, 3}}, Normalize{}};
    return {Correlate{dense_kernel({31, 31}, 2 * number_ + turn)}, others.at(number_ / 2 % others.size())};
  }

  int number_;
  gpu::OwnedStream stream_{nullptr, nullptr};
  RunOptions options_;
  std::vector<Pipeline> pipelines_;
  std::vector<Frame> inputs_;
  std::vector<Frame> expected_;
  Frame result_;
};

/// Free memory is that of the whole GPU, which other tests would change.
bool has_gpu_alone() { return std::getenv("HALOTILE_GPU_ALONE") != nullptr; }

struct Usage {
  std::int64_t host = 0;
  std::int64_t gpu = 0;
};

Usage usage_on(Device device) {
  const struct mallinfo2 heap = ::mallinfo2();
  return {static_cast<std::int64_t>(heap.uordblks + heap.hblkhd),
          device == Device::cpu() || !has_gpu_alone()
              ? 0
              : -static_cast<std::int64_t>(gpu::free_bytes(device.index))};
}

using Endurance = OnDevice;

TEST_P(Endurance, SixteenThreadsGetNoWrongByteAndTakeNoMoreMemory) {
  constexpr int kThreads = 16;
  constexpr int kWarmingFrames = 50;
  const char* const asked = std::getenv("HALOTILE_ENDURANCE_FRAMES");
  const int frames = (asked != nullptr ? std::stoi(asked) : 8000) / kThreads;
  const Device where = device() == Device::cpu() ? device() : Device::cuda(devices().gpus.front().index);

  std::vector<Usage> usage;
  usage.reserve(2);
  std::barrier all_idle(kThreads, [&]() noexcept { usage.push_back(usage_on(where)); });
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int number = 0; number < kThreads; ++number) {
    threads.emplace_back([&, number] {
      Worker worker(number, where);
      for (const int count : {kWarmingFrames, frames}) {
        worker.run(count);
        all_idle.arrive_and_wait();
      }
    });
  }
  threads.clear();
  // The driver's own heap and pools move in steps.
  EXPECT_LT(usage[1].host - usage[0].host, where == Device::cpu() ? 128 << 10 : 4 << 20);
  EXPECT_LE(usage[1].gpu - usage[0].gpu, 32 << 20);
}

HALOTILE_ON_BOTH_DEVICES(Endurance);

/// Takes all of the GPU's memory, so it must not run beside other tests.
class FullGpu : public OnGpu {
 protected:
  void SetUp() override {
    if (!has_gpu_alone()) GTEST_SKIP() << "set HALOTILE_GPU_ALONE, and run nothing else on the GPU";
    OnGpu::SetUp();
  }

  /// Leaves between one and two blocks free.
  static std::vector<Frame> fill() {
    std::vector<Frame> ballast;
    const Frame spared(kBlock, Memory::device);
    const auto take_all = [&] {
      for (;;) ballast.emplace_back(kBlock, Memory::device);
    };
    EXPECT_THROW(take_all(), OutOfMemory);
    return ballast;
  }

  static constexpr Shape kBlock{8192, 8192};
};

TEST_F(FullGpu, GivesStripsOrAClearErrorAndServesAgainOnceThereIsRoom) {
  const RunOptions on_gpu{.device = Device::cuda()};
  const Pipeline local{Convert{Type::f32}, Gaussian{2}, Convert{Type::u8}};
  const Pipeline global{Convert{Type::f32}, Normalize{}, Convert{Type::u8, 255}};
  for (const Pipeline& pipeline : {local, global}) pipeline(random_image({64, 64}), on_gpu);
  const Frame image = random_image(kBlock);

  std::vector<Frame> ballast = fill();
  EXPECT_TRUE(same_bytes(local(image, on_gpu), local(image, kOnCpu)));
  EXPECT_THAT([&] { global(image, on_gpu); },
              testing::ThrowsMessage<OutOfMemory>(testing::HasSubstr("normalize")));
  ballast.clear();
  EXPECT_TRUE(same_bytes(global(image, on_gpu), global(image, kOnCpu)));
}

}  // namespace
}  // namespace halotile::test
