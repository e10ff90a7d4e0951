// Frames that are under way at the same time, on one device or several.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <thread>

#include "halotile/pipeline.hpp"
#include "lib/frames/buffer.hpp"
#include "lib/gpu/gpu.hpp"

namespace halotile {

/// Takes one frame after another through a device. On a GPU it has a stream of its own and pinned buffers,
/// so that its copies overlap those of other lanes.
class Lane {
 public:
  explicit Lane(const RunOptions& options) : options_(options) {}

  /// Call before each frame. The first goes without pinned memory, which only repays if it is used again.
  void begin_frame();
  /// Leaves `automatic` for the GPU, once that has been started.
  void follow_gpu();

  const RunOptions& options() const { return options_; }
  /// For the frames that the host fills and reads.
  Memory memory() const { return stream_ ? Memory::pinned : Memory::host; }

  /// Room for a frame in that memory, valid until the next call.
  View input(const Shape& shape) { return input_.frame(shape, memory()); }
  /// The same, but where the steps read it.
  View input_on_device(const Shape& shape) {
    return input_.frame(shape, stream_ ? Memory::device : Memory::host, options_.device.index);
  }
  /// Runs and waits. The result is valid until the next call.
  ConstView filter(const Pipeline& pipeline, const ConstView& in);

 private:
  RunOptions options_;
  bool used_ = false;
  gpu::OwnedStream stream_{nullptr, nullptr};
  Buffer input_;
  Buffer result_;
};

/// Lanes that take frames in turn, each on a thread of its own, and deliver them in order.
class Lanes {
 public:
  using Work = std::function<void()>;

  /// `depth` lanes for each device. `on_failure` is called once, to wake a caller who waits elsewhere.
  Lanes(std::span<const Device> devices, int depth, RunOptions options, Work on_failure = {});
  /// Waits for the frames that are under way.
  ~Lanes();

  std::size_t size() const { return lanes_.size(); }
  Lane& operator[](std::size_t index) { return lanes_[index].lane; }

  /// Waits until the lane whose turn it is can take a frame, and returns its index.
  std::size_t next();
  /// Hands that lane its frame. `filter` runs beside other GPU lanes' work, but CPU lanes take turns.
  void start(Work filter, Work deliver);
  /// Waits until every frame is delivered. After a frame has failed, those before it are delivered and no
  /// later one is; this and `next` then throw its error.
  void finish();

 private:
  struct Worker {
    Lane lane;
    Work filter = {};
    Work deliver = {};
    std::jthread thread = {};
  };

  void work(std::int64_t first_frame);
  /// Throws the failure, if there is one.
  void wait_until_delivered(std::int64_t frames);

  Work on_failure_;
  std::mutex cpu_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::int64_t started_ = 0;
  std::int64_t delivered_ = 0;
  bool closing_ = false;
  std::exception_ptr failure_;
  std::deque<Worker> lanes_;
};

}  // namespace halotile
