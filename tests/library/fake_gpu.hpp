// Two GPUs that are not there, in place of lib/gpu. They compute with the CPU's schedules, but as late as
// CUDA might: work on a stream is done only when someone waits for it.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>

namespace halotile::test {

struct FakeGpu {
  std::atomic<std::size_t> capacity = 0;
  std::atomic<std::size_t> used = 0;
  std::atomic<std::size_t> peak = 0;
  std::atomic<int> runs = 0;
  std::atomic<int> runs_on_own_streams = 0;  ///< Between frames that CUDA would copy without blocking.

  void reset(std::size_t bytes) {
    capacity = bytes;
    peak = runs = runs_on_own_streams = 0;
  }
};

std::array<FakeGpu, 2>& fake_gpus();

}  // namespace halotile::test
