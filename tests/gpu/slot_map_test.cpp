#include "kernels/cuda/slot_map.hpp"

#include <gtest/gtest.h>

namespace halotile::kernels::cuda {
namespace {

constexpr std::size_t kUnit = SlotMap::kUnit;

TEST(SlotMap, HandsOutSeparateRangesUntilItIsFull) {
  SlotMap slots(4 * kUnit);
  EXPECT_EQ(slots.take(1), 0U);
  EXPECT_EQ(slots.take(kUnit + 1), kUnit);
  EXPECT_EQ(slots.take(kUnit + 1), std::nullopt);
  EXPECT_FALSE(slots.fits_after_reclaim(kUnit + 1));
  EXPECT_EQ(slots.take(kUnit), 3 * kUnit);
}

TEST(SlotMap, ARetiredRangeComesBackOnlyAfterAReclaim) {
  SlotMap slots(2 * kUnit);
  ASSERT_EQ(slots.take(kUnit), 0U);
  ASSERT_EQ(slots.take(kUnit), kUnit);
  slots.retire(0, kUnit);
  EXPECT_EQ(slots.take(1), std::nullopt);
  EXPECT_TRUE(slots.fits_after_reclaim(1));
  slots.reclaim();
  EXPECT_EQ(slots.take(1), 0U);
  EXPECT_EQ(slots.take(1), std::nullopt);
}

}  // namespace
}  // namespace halotile::kernels::cuda
