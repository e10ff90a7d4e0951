// Batches and frame streams.
#include <gmock/gmock.h>

#include <atomic>
#include <semaphore>
#include <thread>

#include "halotile/halotile.hpp"
#include "tests/support/compare.hpp"
#include "tests/support/devices.hpp"

namespace halotile::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr RunOptions kOnCpu{.device = Device::cpu()};

/// Of many sizes, types and meanings; one is large.
Frame frame_number(int number) {
  Frame frame(random_image({number == 7 ? 1500 : 1 + 37 * number % 200, number == 7 ? 400 : 1 + number % 50,
                            1 + number % 4, number % 3 == 0 ? Type::u16 : Type::u8},
                           number));
  frame.set_alpha(number % 8 == 3 ? Alpha::straight : Alpha::independent);
  return frame;
}

class ManyFrames : public OnDevice {
 protected:
  Pipeline steps_{Gaussian{1}, Gray{}};
};

TEST_P(ManyFrames, ABatchGivesEachImagesOwnResult) {
  std::vector<Frame> inputs;
  std::vector<Frame> outputs;
  for (int number = 0; number < 40; ++number) {
    const ConstView image = inputs.emplace_back(frame_number(number));
    outputs.emplace_back(steps_.output_of(image.shape, image.alpha));
  }
  const std::vector<ConstView> in(inputs.begin(), inputs.end());
  const std::vector<View> out(outputs.begin(), outputs.end());
  steps_.run(in, out, {.device = device()});
  for (std::size_t i = 0; i < in.size(); ++i) EXPECT_TRUE(same_bytes(out[i], steps_(in[i], kOnCpu))) << i;
}

TEST_P(ManyFrames, ABatchIsCheckedBeforeAnyOfItRuns) {
  const Frame image = random_image({9, 9});
  Frame fitting = flat_image({9, 9}, 7);
  Frame small({8, 9});
  const std::vector<ConstView> in{image, image};
  const std::vector<View> out{fitting, small};
  EXPECT_THAT([&] { steps_.run(in, out, {.device = device()}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("image 2 of the batch")));
  EXPECT_THAT([&] { steps_.run(in, std::span(out).first(1)); },
              ThrowsMessage<InvalidArgument>(HasSubstr("2 inputs, but 1 outputs")));
  EXPECT_TRUE(same_bytes(fitting, flat_image({9, 9}, 7)));
}

TEST_P(ManyFrames, AStreamKeepsTheOrderOverADeviceThatIsNamedTwice) {
  constexpr int kFrames = 60;
  int received = 0;
  {
    FrameStream stream(steps_,
                       [&](const ConstView& result) {
                         EXPECT_TRUE(same_bytes(result, steps_(frame_number(received++), kOnCpu)));
                       },
                       {.devices = {device(), device()}});
    for (int number = 0; number < kFrames; ++number) {
      stream.push(Frame::copy_of(frame_number(number), number % 5 == 0 ? Memory::pinned : Memory::host));
      if (number != kFrames / 2) continue;
      stream.finish();
      EXPECT_EQ(received, number + 1);
    }
  }
  EXPECT_EQ(received, kFrames);
}

TEST_P(ManyFrames, AFullStreamHoldsThePusherBack) {
  constexpr int kDepth = 2;
  std::atomic<int> received = 0;
  std::counting_semaphore<> pushed(0);
  const auto receive = [&](const ConstView& /*result*/) {
    // The first result is held until the stream is full, and a little longer for a push that should not
    // return.
    for (int i = 0; received == 0 && i < kDepth; ++i) pushed.acquire();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    ++received;
  };
  FrameStream stream(steps_, receive, {.devices = {device()}, .depth = kDepth});
  for (int count = 1; count <= 10; ++count) {
    stream.push(frame_number(1));
    EXPECT_LE(count - received, kDepth);
    pushed.release();
  }
}

TEST_P(ManyFrames, AFailureEndsAStreamAfterTheFramesBeforeIt) {
  int received = 0;
  const auto receive = [&](const ConstView& /*result*/) {
    if (++received == 4) throw FileError("the disk is full");
  };
  FrameStream stream(steps_, receive, {.devices = {device()}});
  const auto push_many = [&] {
    for (int number = 0; number < 20; ++number) stream.push(frame_number(number));
  };
  EXPECT_THROW(push_many(), FileError);
  EXPECT_THROW(stream.finish(), FileError);
  EXPECT_EQ(received, 4);
}

TEST_P(ManyFrames, AStreamGoesOnAfterABadFrame) {
  int received = 0;
  FrameStream stream(steps_, [&](const ConstView& /*result*/) { ++received; }, {.devices = {device()}});
  EXPECT_THROW(stream.push(ConstView()), InvalidArgument);
  stream.push(frame_number(1));
  stream.finish();
  EXPECT_EQ(received, 1);
}

HALOTILE_ON_BOTH_DEVICES(ManyFrames);

TEST(FrameStream, RefusesOptionsThatMakeNoSense) {
  const auto ignore = [](const ConstView& /*result*/) {};
  EXPECT_THROW(FrameStream({}, ignore, {.devices = {}}), InvalidArgument);
  EXPECT_THROW(FrameStream({}, ignore, {.depth = 0}), InvalidArgument);
  EXPECT_THROW(FrameStream({}, ignore, {.depth = 1000}), LimitExceeded);
  EXPECT_THROW(FrameStream({}, ignore, {.devices = {Device::cuda(99)}}), DeviceUnavailable);
  EXPECT_THROW(FrameStream({}, nullptr), InvalidArgument);
}

TEST(DeviceList, NamesGpusByNumber) {
  EXPECT_THAT(parse_devices("cuda:2,0,2"),
              testing::ElementsAre(Device::cuda(2), Device::cuda(0), Device::cuda(2)));
  EXPECT_THAT(parse_devices("cpu"), testing::ElementsAre(Device::cpu()));
  for (const char* text : {"cuda:0,", "cuda,1", "cpu,1", "cuda:0,cpu", "cuda:0,,1", ",", "cuda:0,-1"}) {
    EXPECT_THAT([&] { parse_devices(text); }, ThrowsMessage<InvalidArgument>(HasSubstr(text)));
  }
}

}  // namespace
}  // namespace halotile::test
