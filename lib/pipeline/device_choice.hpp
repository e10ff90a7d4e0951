#pragma once

#include <atomic>
#include <mutex>

#include "halotile/pipeline.hpp"
#include "lib/pipeline/program.hpp"

namespace halotile {

/// Whether neither the caller nor the frames' memory has a say in where the run goes.
bool is_free_to_choose(const ConstView& in, const ConstView& out, const RunOptions& options);

/// Where one list of passes runs. Any number of threads may ask at once.
class DeviceChoice {
 public:
  /// The CPU or a numbered GPU. Throws DeviceUnavailable if the GPU that the run needs is not there.
  Device choose(const Passes& passes, const ConstView& in, const ConstView& out, const RunOptions& options);

  /// From now on, a free choice is the CPU.
  void avoid_gpu() { avoids_gpu_ = true; }

 private:
  bool repays_gpu(const Passes& passes, const Shape& in, const RunOptions& options);

  std::atomic<bool> avoids_gpu_ = false;
  std::once_flag trial_;
  std::atomic<double> slowness_ = 1;  ///< Of this CPU, over the estimate.
};

}  // namespace halotile
