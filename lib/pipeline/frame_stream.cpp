#include "halotile/frame_stream.hpp"

#include <fmt/core.h>

#include <limits>
#include <utility>

#include "halotile/error.hpp"
#include "lib/frames/layout.hpp"
#include "lib/pipeline/lanes.hpp"

namespace halotile {
namespace {

constexpr std::size_t kMostLanes = 256;

StreamOptions checked(const StreamOptions& options) {
  if (options.devices.empty()) throw InvalidArgument("a frame stream needs a device, but the list is empty");
  if (options.depth < 1)
    throw InvalidArgument(fmt::format("depth is {}, but must be at least 1", options.depth));
  if (const std::size_t lanes = options.devices.size() * options.depth; lanes > kMostLanes) {
    throw LimitExceeded(fmt::format("{} frames would be under way, but the limit is {}", lanes, kMostLanes));
  }
  for (const Device device : options.devices) {
    if (device.kind == Device::Kind::cuda) gpu::resolve(device.index, {}, {});
  }
  return options;
}

}  // namespace

struct FrameStream::State {
  State(Pipeline steps, Receive receiver, const StreamOptions& options)
      : pipeline(std::move(steps)),
        receive(std::move(receiver)),
        results(options.devices.size() * options.depth),
        lanes(options.devices, options.depth,
              {.threads = options.threads, .frames = std::numeric_limits<int>::max()}) {}

  Pipeline pipeline;
  Receive receive;
  std::vector<ConstView> results;  // Of each lane.
  Lanes lanes;
};

FrameStream::FrameStream(Pipeline pipeline, Receive receive, const StreamOptions& options) {
  if (!receive) throw InvalidArgument("a frame stream needs a function to receive its results");
  state_ = std::make_unique<State>(std::move(pipeline), std::move(receive), checked(options));
}

FrameStream::FrameStream(FrameStream&& other) noexcept = default;
FrameStream& FrameStream::operator=(FrameStream&& other) noexcept = default;
FrameStream::~FrameStream() = default;

void FrameStream::push(const ConstView& frame) {
  State& state = *state_;
  validate_input(frame);
  validate(state.pipeline.output_of(frame.shape, frame.alpha));
  const std::size_t index = state.lanes.next();
  Lane& lane = state.lanes[index];
  View in = lane.input_on_device(frame.shape);
  in.order = frame.order;
  in.alpha = frame.alpha;
  copy(frame, in);
  ConstView& result = state.results[index];
  state.lanes.start([&, in] { result = lane.filter(state.pipeline, in); }, [&] { state.receive(result); });
}

void FrameStream::finish() { state_->lanes.finish(); }

}  // namespace halotile
