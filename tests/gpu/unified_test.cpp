// The managed-memory branch, against fake_runtime.cpp.
#include "lib/gpu/unified.hpp"

#include <gmock/gmock.h>

#include <cstdlib>

#include "halotile/error.hpp"
#include "tests/gpu/fake_runtime.hpp"

namespace halotile::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Unified : public testing::Test {
 protected:
  // This program has no CUDA runtime in it, so the setting guards nothing here.
  void SetUp() override {
    fake_ = {};
    unsetenv("HALOTILE_UNIFIED");
  }

  static std::span<const std::byte> bytes_of(const Allocation& frame, std::size_t size) {
    return {static_cast<const std::byte*>(frame.get()), size};
  }

  /// Stands for a run.
  void migrate(std::span<const std::byte> in, std::span<const std::byte> out, bool managed) {
    fake_.calls.clear();
    gpu::Migration migration(FakeRuntime::kDevice, cudaStreamPerThread);
    EXPECT_EQ(migration.add(in), managed);
    EXPECT_EQ(migration.add(out), managed);
    EXPECT_THAT(fake_.calls, IsEmpty());
    migration.around([&] { fake_.calls.emplace_back("kernels"); });
  }

  FakeRuntime& fake_ = fake_runtime();
};

TEST_F(Unified, IsManagedWhereBothSidesCanShareIt) {
  gpu::allocate_unified(100);
  EXPECT_THAT(fake_.calls, ElementsAre("managed A 100", "cudaFree A"));
}

TEST_F(Unified, IsMappedWithoutConcurrentAccess) {
  fake_.concurrent_managed_access = false;
  gpu::allocate_unified(100);
  EXPECT_THAT(fake_.calls, ElementsAre("mapped A 100", "cudaFreeHost A"));
}

TEST_F(Unified, IsMappedWhenTheEnvironmentSaysSo) {
  setenv("HALOTILE_UNIFIED", "mapped", 1);
  gpu::allocate_unified(100);
  EXPECT_THAT(fake_.calls, ElementsAre("mapped A 100", "cudaFreeHost A"));
}

TEST_F(Unified, NeverAsksForMoreThanIsFree) {
  EXPECT_THROW(gpu::allocate_unified(fake_.free_bytes + 1), OutOfMemory);
  EXPECT_THAT(fake_.calls, IsEmpty());
  EXPECT_NO_THROW(gpu::allocate_unified(fake_.free_bytes));
}

TEST_F(Unified, ARefusedAllocationIsOutOfMemory) {
  fake_.allocations_fail = true;
  EXPECT_THROW(gpu::allocate_unified(100), OutOfMemory);
}

TEST_F(Unified, GoesToTheCardAndBackInStreamOrder) {
  const Allocation in = gpu::allocate_unified(100);
  const Allocation out = gpu::allocate_unified(200);
  migrate(bytes_of(in, 100), bytes_of(out, 200), true);
  EXPECT_THAT(
      fake_.calls,
      ElementsAre("prefetch A 100 to gpu 3 on the stream", "prefetch B 200 to gpu 3 on the stream", "kernels",
                  "prefetch A 100 to host on the stream", "prefetch B 200 to host on the stream"));
}

TEST_F(Unified, MovesOnceWhenFilteredInPlace) {
  const Allocation frame = gpu::allocate_unified(100);
  migrate(bytes_of(frame, 100), bytes_of(frame, 100), true);
  EXPECT_THAT(fake_.calls, ElementsAre("prefetch A 100 to gpu 3 on the stream", "kernels",
                                       "prefetch A 100 to host on the stream"));
}

TEST_F(Unified, ARunThatWouldOversubscribeQueuesNothing) {
  const Allocation in = gpu::allocate_unified(100);
  const Allocation out = gpu::allocate_unified(200);
  fake_.free_bytes = 299;
  EXPECT_THROW(migrate(bytes_of(in, 100), bytes_of(out, 200), true), OutOfMemory);
  EXPECT_THAT(fake_.calls, IsEmpty());
}

TEST_F(Unified, MappedFramesAreNotPrefetched) {
  fake_.concurrent_managed_access = false;
  const Allocation frame = gpu::allocate_unified(100);
  migrate(bytes_of(frame, 100), bytes_of(frame, 100), false);
  EXPECT_THAT(fake_.calls, ElementsAre("kernels"));
}

TEST_F(Unified, ACallersManagedFrameIsNotPrefetchedWithoutConcurrentAccess) {
  const Allocation frame = gpu::allocate_unified(100);
  fake_.concurrent_managed_access = false;
  migrate(bytes_of(frame, 100), bytes_of(frame, 100), true);
  EXPECT_THAT(fake_.calls, ElementsAre("kernels"));
}

}  // namespace
}  // namespace halotile::test
