// A pipeline on one frame after another, with several under way at once.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "halotile/pipeline.hpp"

#pragma GCC visibility push(default)
namespace halotile {

struct StreamOptions {
  /// Frames go to each in turn. One may be named twice.
  std::vector<Device> devices = {Device::automatic()};
  int depth = 3;    ///< The frames under way for each entry of `devices`.
  int threads = 0;  ///< The most that the CPU filters with; 0 means every core.
};

/// Overlaps one frame's upload with the filtering and the download of those before it.
/// One thread at a time may call it.
///
///   FrameStream stream(edges, [&](const ConstView& result) { show(result); });
///   while (camera.read(frame)) stream.push(frame);
///   stream.finish();
class FrameStream {
 public:
  /// Is given each result, in the order of the frames, one at a time, on a thread of the stream's.
  /// The view is in the CPU's reach, and valid until it returns. It must not call the stream.
  using Receive = std::function<void(const ConstView& result)>;

  /// Throws InvalidArgument, or DeviceUnavailable for a GPU that is not there.
  FrameStream(Pipeline pipeline, Receive receive, const StreamOptions& options = {});
  FrameStream(FrameStream&& other) noexcept;
  FrameStream& operator=(FrameStream&& other) noexcept;
  /// Waits for the frames that were pushed. Only `finish` reports their errors.
  ~FrameStream();

  /// Returns once `frame` has been copied, and first waits while the stream is full. Frames may differ in
  /// shape; pinned ones are uploaded fastest. A frame that the steps cannot take throws InvalidArgument, and
  /// the stream goes on.
  void push(const ConstView& frame);

  /// Waits until every result has been received. More frames may follow.
  /// If filtering a frame fails or `receive` throws, no later result is received, and from then on this and
  /// `push` throw that error.
  void finish();

 private:
  struct [[gnu::visibility("hidden")]] State;
  std::unique_ptr<State> state_;
};

}  // namespace halotile
#pragma GCC visibility pop
