#include "halotile/frame.hpp"

#include <cstdint>
#include <utility>

#include "halotile/error.hpp"
#include "halotile/limits.hpp"
#include "tests/support/compare.hpp"
#include "tests/support/devices.hpp"

namespace halotile::test {
namespace {

TEST(Frame, AlignsEveryRow) {
  const Frame frame({33, 5, 3, Type::u16});
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(frame.view().data) % 64, 0U);
  EXPECT_EQ(frame.view().row_stride, 256);
}

TEST(Frame, MovingTakesThePixelsAlong) {
  Frame first = random_image({7, 3});
  const std::byte* const pixels = first.view().data;
  const Frame second = std::move(first);
  EXPECT_EQ(second.view().data, pixels);
  EXPECT_TRUE(same_bytes(second, random_image({7, 3})));
}

TEST(Frame, RefusesShapesThatMakeNoSense) {
  EXPECT_THROW(Frame({0, 4}), InvalidArgument);
  EXPECT_THROW(Frame({4, -1}), InvalidArgument);
  EXPECT_THROW(Frame({4, 4, 5}), InvalidArgument);
  EXPECT_THROW(Frame({limits::kSide + 1, 1}), LimitExceeded);
}

TEST(Frame, PinnedAndUnifiedWorkWithOrWithoutAGraphicsCard) {
  const Frame image = random_image({19, 4, 2});
  for (const Memory memory : {Memory::pinned, Memory::unified}) {
    const Frame frame = Frame::copy_of(image, memory);
    EXPECT_EQ(frame.memory(), devices().gpus.empty() ? Memory::host : memory);
    EXPECT_TRUE(same_bytes(frame, image));
  }
}

TEST(View, CropsWithoutCopying) {
  const Frame image = drawn_image({5, 4}, [](int x, int y, int /*channel*/) { return 10 * y + x; });
  const ConstView part = image.view().crop({3, 1, 2, 2});
  EXPECT_EQ(part.data, image.view().address(3, 1));
  EXPECT_EQ(samples_of(part), (Samples{13, 14, 23, 24}));
  EXPECT_THROW(image.view().crop({4, 0, 2, 1}), InvalidArgument);
  EXPECT_THROW(image.view().crop({-1, 0, 2, 1}), InvalidArgument);
}

TEST(Copy, HandlesOverlappingViews) {
  Frame image = image_of({1, 4}, {1, 2, 3, 4});
  copy(image.view().crop({0, 0, 1, 3}), image.view().crop({0, 1, 1, 3}));
  EXPECT_EQ(samples_of(image), (Samples{1, 1, 2, 3}));
}

TEST(Copy, RefusesAnotherShape) {
  Frame target({4, 4});
  EXPECT_THROW(copy(random_image({4, 5}), target), InvalidArgument);
}

using GpuFrame = OnGpu;

TEST_F(GpuFrame, TooLargeAFrameIsOutOfMemoryAndTheNextOneWorks) {
  EXPECT_THROW(Frame({limits::kSide, limits::kSide, 4, Type::f32}, Memory::device), OutOfMemory);
  const Frame image = random_image({9, 9});
  EXPECT_TRUE(same_bytes(Frame::copy_of(image, Memory::device), image));
}

}  // namespace
}  // namespace halotile::test
