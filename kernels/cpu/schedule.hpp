// The CPU's way to run a pass.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "kernels/plan.hpp"

namespace halotile::kernels::cpu {

/// A pass with its weights laid out for the vector loops. Immutable, so threads may share it.
class Schedule {
 public:
  virtual ~Schedule() = default;

  /// Returns when `job.out` is written. `threads` is the most to use; 0 means every core.
  virtual void run(const Job& job, int threads) const = 0;

  /// The loop and the instruction set that `run` takes, in a few words.
  virtual std::string describe() const = 0;
};

std::unique_ptr<const Schedule> schedule(const Pass& pass);

/// The instruction set in use, such as "AVX2".
std::string simd_target();

/// How many threads "every core" is.
int default_threads();
/// How many threads work when at most `threads` are asked for; 0 asks for every core.
int usable_threads(int threads);

/// Calls `work`, whose oneTBB algorithms then use at most `threads` threads. Nested calls share theirs.
void with_threads(int threads, const std::function<void()>& work);

}  // namespace halotile::kernels::cpu
