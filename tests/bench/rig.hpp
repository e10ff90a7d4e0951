// What measuring needs from a device.
#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "halotile/pipeline.hpp"
#include "ring.hpp"

namespace halotile::bench {

/// Does, or queues, one frame's work.
using Call = std::function<void(const Slot&)>;

/// Microseconds that the host spends in `count` calls in a row, and then in `finish` if there is one.
inline double host_us(const Call& call, Ring& ring, int count, const std::function<void()>& finish = {}) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < count; ++i) call(ring.next());
  if (finish) finish();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

/// Thrown by a peer's call that does not support the case after all.
struct Declined : std::exception {};

struct Way {
  std::string name;
  Call call;
  std::function<void()> finish = {};  ///< Waits for work that is not on the rig's stream.
};

/// The array that holds a slot's input.
using ArrayOf = std::function<const ArrayView&(const Slot&)>;

class Rig {
 public:
  virtual ~Rig() = default;

  virtual std::string hardware() const = 0;
  virtual RunOptions options() const = 0;

  /// Microseconds from the start of `count` calls in a row to the end of their work.
  virtual double elapsed_us(const Call& call, Ring& ring, int count) = 0;
  /// How long a batch of calls should be for that clock.
  virtual double batch_us() const = 0;

  /// What is wrong with `result`, if anything. Both views are packed, in host memory.
  virtual std::optional<std::string> fault(const Pipeline& pipeline, const ConstView& in,
                                           const ConstView& result) = 0;

  /// Only a GPU's rig is asked.
  virtual ArrayOf copy_into_arrays(Ring& /*ring*/) { return {}; }

  /// Ways to copy the bytes of slots like this one.
  virtual std::vector<Way> copies(const Slot& slot) = 0;
  /// Ways to bring such frames to the device while others come back, and do nothing there.
  virtual std::vector<Way> copies_both_ways(const Slot& slot) { return copies(slot); }
  /// The peer's ways to run the pipeline on slots like this one. Valid until the next call.
  virtual std::vector<Way> peers(const Pipeline& pipeline, const Slot& slot) = 0;
  /// Why `peers` may give nothing.
  virtual std::string why_no_peer() const = 0;
};

std::unique_ptr<Rig> make_cpu_rig(int threads);
/// Only in a build with CUDA. `threads` is for the CPU's check of each result.
std::unique_ptr<Rig> make_gpu_rig(const GpuInfo& gpu, int threads);

}  // namespace halotile::bench
