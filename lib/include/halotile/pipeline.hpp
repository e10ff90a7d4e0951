#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "halotile/device.hpp"
#include "halotile/filters.hpp"
#include "halotile/frame.hpp"
#include "halotile/view.hpp"

namespace halotile {

struct RunOptions {
  /// `automatic` takes the GPU for frames that are not in host memory, when given a stream, and for
  /// host frames whose work repays the trip; otherwise the CPU.
  Device device = {};
  Stream stream = nullptr;  ///< For the GPU.
  int threads = 0;          ///< The most that the CPU uses; 0 means every core.
};

/// How far from an output pixel the input is read.
struct Halo {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  friend bool operator==(const Halo&, const Halo&) = default;
};

class Program;
class PreparedPipeline;

/// Steps that run from left to right. Immutable and cheap to copy; any number of threads and streams
/// may run one at once.
///
///   const Pipeline edges{Gray{}, Gaussian{.sigma = 1.4}, Gradient{}};
///   Frame result = edges(photo);
class Pipeline {
 public:
  /// Throws InvalidArgument, naming the step. No steps is a copy.
  Pipeline(std::initializer_list<Step> steps = {});
  explicit Pipeline(std::vector<Step> steps);

  const std::vector<Step>& steps() const;
  Shape output_of(const Shape& input) const;
  Halo halo(const Shape& input) const;

  /// Allocates the result in the input's kind of memory, runs and waits.
  Frame operator()(const ConstView& in, const RunOptions& options = {}) const;

  /// `out` must have the shape that `output_of` gives; it may overlap `in`, or be `in`.
  /// The CPU returns when it is done. So does the GPU when `out` is in host memory; otherwise it queues
  /// the work and returns, and both views must outlive that work.
  /// After the first run on a type, device frames cause no wait and no allocation from the driver.
  /// Throws InvalidArgument before anything is queued.
  void run(const ConstView& in, const View& out, const RunOptions& options = {}) const;
  void run(const ConstView& in, const View& out, Stream stream) const;

  /// Plans ahead for one shape; `automatic` takes the GPU if there is one. May wait for the device.
  PreparedPipeline prepare(const Shape& input, Device device = {},
                           ChannelOrder order = ChannelOrder::rgb) const;

  /// What `run` does with such an input: the device, and each step's coefficients, kernel and route.
  std::string explain(const ConstView& in, const RunOptions& options = {}) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// A pipeline that is planned for one shape and device, and holds its coefficients there.
/// Runs on device frames can be captured in a CUDA graph, which this object must outlive.
class PreparedPipeline {
 public:
  const Shape& input() const { return input_; }
  Shape output() const;
  Device device() const;

  /// The device memory that a run between two separate, interleaved device frames works in.
  std::size_t scratch_bytes() const;

  /// As Pipeline::run. `scratch` is device memory, aligned to 256 bytes, that no other run is using;
  /// whatever it cannot hold comes from the library's pool.
  void run(const ConstView& in, const View& out, Stream stream = nullptr,
           std::span<std::byte> scratch = {}) const;

 private:
  friend class Pipeline;
  PreparedPipeline(std::shared_ptr<const Program> program, const Shape& input, ChannelOrder order);

  std::shared_ptr<const Program> program_;
  Shape input_;
  ChannelOrder order_;
};

}  // namespace halotile
