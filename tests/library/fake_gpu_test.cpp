// What the library asks of a GPU around the kernels: waits, memory and the choice of device.
#include "tests/library/fake_gpu.hpp"

#include <gmock/gmock.h>

#include "halotile/halotile.hpp"
#include "tests/support/compare.hpp"

namespace halotile::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::size_t kMiB = 1 << 20;

class FakeDevices : public testing::Test {
 protected:
  void SetUp() override {
    for (FakeGpu& gpu : gpus_) gpu.reset(64 * kMiB);
  }
  void TearDown() override { EXPECT_EQ(gpus_[0].used + gpus_[1].used, 0); }

  std::array<FakeGpu, 2>& gpus_ = fake_gpus();
  Pipeline edges_{Gaussian{2}, Gradient{}};
  Frame image_ = random_image({500, 700, 3});
  Frame expected_ = edges_(image_, {.device = Device::cpu()});
};

TEST_F(FakeDevices, AnImageLargerThanTheFreeMemoryGoesThroughInStrips) {
  gpus_[1].reset(2 * kMiB);
  EXPECT_TRUE(same_bytes(edges_(image_, {.device = Device::cuda(1)}), expected_));
  EXPECT_GT(gpus_[1].runs, 4);
  EXPECT_EQ(gpus_[0].peak, 0);
}

TEST_F(FakeDevices, StripsKeepToTheBudget) {
  EXPECT_TRUE(same_bytes(edges_(image_, {.device = Device::cuda(), .memory_budget = kMiB}), expected_));
  EXPECT_THAT(gpus_[0].peak.load(), testing::AllOf(testing::Le(kMiB), testing::Gt(kMiB / 2)));
}

TEST_F(FakeDevices, StripsWaitForWorkThatIsStillWritingTheirInput) {
  const Frame source = Frame::copy_of(image_, Memory::device);
  Frame in(image_.shape(), Memory::pinned);
  Frame out(expected_.shape(), Memory::pinned);
  const Pipeline copying;
  copying.run(source, in);
  edges_.run(in, out, {.memory_budget = kMiB});
  EXPECT_TRUE(same_bytes(out, expected_));
}

TEST_F(FakeDevices, AStepThatNeedsTheWholeImageSaysSoWhenTheMemoryIsShort) {
  gpus_[0].reset(kMiB);
  const Pipeline stretch{Gaussian{1}, Normalize{}};
  EXPECT_THAT([&] { stretch(image_, {.device = Device::cuda()}); },
              ThrowsMessage<OutOfMemory>(HasSubstr("step 2 (normalize) needs the whole image")));
}

TEST_F(FakeDevices, AStreamSpreadsItsFramesAndOverlapsTheirCopies) {
  constexpr int kFrames = 20;
  constexpr int kDepth = 2;
  const auto frame = [](int number) { return random_image({90, 40, 3}, number); };
  int received = 0;
  FrameStream stream(edges_,
                     [&](const ConstView& result) {
                       EXPECT_TRUE(same_bytes(result, edges_(frame(received++), {.device = Device::cpu()})));
                     },
                     {.devices = parse_devices("cuda:0,1"), .depth = kDepth});
  for (int number = 0; number < kFrames; ++number) stream.push(frame(number));
  stream.finish();
  EXPECT_EQ(received, kFrames);
  for (const FakeGpu& gpu : gpus_) {
    EXPECT_EQ(gpu.runs, kFrames / 2);
    EXPECT_EQ(gpu.runs_on_own_streams, kFrames / 2 - kDepth);
  }
}

}  // namespace
}  // namespace halotile::test
