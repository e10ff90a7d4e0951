#include "lib/pipeline/lanes.hpp"

#include <utility>

#include "lib/frames/shortage.hpp"

namespace halotile {

void Lane::begin_frame() {
  if (options_.device.kind != Device::Kind::cuda) return;
  // Another thread may have another current GPU.
  options_.device.index = gpu::resolve(options_.device.index, {}, {});
  if (!std::exchange(used_, true) || stream_) return;
  stream_ = gpu::make_stream(options_.device.index);
  options_.stream = stream_.get();
}

void Lane::follow_gpu() {
  if (options_.device == Device::automatic() && gpu::is_warm()) options_.device = Device::cuda();
}

ConstView Lane::filter(const Pipeline& pipeline, const ConstView& in) {
  View out = result_.frame(pipeline.output_of(in.shape, in.alpha), memory());
  out.order = in.order;
  out.alpha = in.alpha;
  pipeline.run(in, out, options_);
  if (stream_) gpu::wait_on(options_.device.index, options_.stream);
  return out;
}

Lanes::Lanes(std::span<const Device> devices, int depth, RunOptions options, Work on_failure)
    : on_failure_(std::move(on_failure)) {
  for (int round = 0; round < depth; ++round) {
    for (const Device device : devices) {
      options.device = device;
      lanes_.push_back({Lane(options)});
    }
  }
}

Lanes::~Lanes() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
    changed_.notify_all();
  }
  for (Worker& worker : lanes_) worker.thread = {};  // Joins it, while the other lanes still exist.
}

std::size_t Lanes::next() {
  wait_until_delivered(started_ + 1 - std::ssize(lanes_));
  const std::size_t index = started_ % size();
  lanes_[index].lane.follow_gpu();
  lanes_[index].lane.begin_frame();
  return index;
}

void Lanes::start(Work filter, Work deliver) {
  Worker& worker = lanes_[started_ % size()];
  if (!worker.thread.joinable()) {
    with_typed_shortages([&] { worker.thread = std::jthread([this, frame = started_] { work(frame); }); });
  }
  const std::scoped_lock lock(mutex_);
  worker.filter = std::move(filter);
  worker.deliver = std::move(deliver);
  ++started_;
  changed_.notify_all();
}

void Lanes::finish() { wait_until_delivered(started_); }

void Lanes::wait_until_delivered(std::int64_t frames) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return delivered_ >= frames || failure_; });
  if (failure_) std::rethrow_exception(failure_);
}

void Lanes::work(std::int64_t first_frame) {
  Worker& worker = lanes_[first_frame % size()];
  const auto waited_for = [&](const auto& ready) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return ready() || failure_; });
    return !failure_;
  };
  for (std::int64_t frame = first_frame;; frame += static_cast<std::int64_t>(size())) {
    bool has_frame = false;
    if (!waited_for([&] { return (has_frame = frame < started_) || closing_; }) || !has_frame) return;
    std::exception_ptr failure;
    const auto attempt = [&](const Work& step) {
      try {
        if (!failure) step();
      } catch (...) {
        failure = std::current_exception();
      }
    };
    {
      std::unique_lock turn(cpu_, std::defer_lock);
      if (worker.lane.options().device.kind != Device::Kind::cuda) turn.lock();
      attempt(worker.filter);
    }
    if (!waited_for([&] { return delivered_ == frame; })) return;
    attempt(worker.deliver);

    const std::scoped_lock lock(mutex_);
    ++delivered_;
    failure_ = failure;
    changed_.notify_all();
    if (failure && on_failure_) on_failure_();
  }
}

}  // namespace halotile
