#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "halotile/array_view.hpp"
#include "halotile/device.hpp"
#include "halotile/filters.hpp"
#include "halotile/frame.hpp"
#include "halotile/view.hpp"

#pragma GCC visibility push(default)
namespace halotile {

/// The values that a pipeline's steps work on.
enum class Light : std::uint8_t {
  stored,  ///< The samples as they are.
  /// Linear light. u8 and u16 colours are taken as sRGB, and are decoded before the steps and encoded after
  /// them; s16 and f32 colours are linear already. White keeps its number, and alpha is never curved.
  linear,
};

struct RunOptions {
  /// `automatic` takes the GPU for frames that are not in host memory, when given a stream, and for
  /// host frames whose work repays the trip; otherwise the CPU.
  Device device = {};
  Stream stream = nullptr;  ///< For the GPU.
  int threads = 0;          ///< The most that the CPU uses; 0 means every core.
  /// How many such frames the caller expects to run in turn. `automatic` spreads the GPU's start over them.
  std::int64_t frames = 1;
  /// The most bytes that a run takes on its device, beside the caller's frames. A job that needs more than
  /// this, or than its GPU has free, goes through in strips: the bytes are the same, and the call waits.
  std::size_t memory_budget = std::numeric_limits<std::size_t>::max();
};

/// How far from an output pixel the input is read.
struct Halo {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  friend bool operator==(const Halo&, const Halo&) = default;
};

class [[gnu::visibility("hidden")]] Program;
class PreparedPipeline;

/// Steps that run from left to right. Immutable and cheap to copy; any number of threads and streams
/// may run one at once.
///
///   const Pipeline edges{Gray{}, Gaussian{.sigma = 1.4}, Gradient{}};
///   Frame result = edges(photo);
class Pipeline {
 public:
  /// Throws InvalidArgument, naming the step. No steps is a copy.
  Pipeline(std::initializer_list<Step> steps = {}, Light light = Light::stored);
  explicit Pipeline(std::vector<Step> steps, Light light = Light::stored);

  const std::vector<Step>& steps() const;
  Light light() const;
  /// These steps and then `more`, in the same light.
  Pipeline then(std::span<const Step> more) const;

  /// `alpha` matters to Gray, which keeps an alpha channel.
  Shape output_of(const Shape& input, Alpha alpha = Alpha::independent) const;
  /// Reaches across the whole image if a step needs that: Canny, Normalize, Otsu's Threshold, and every
  /// step that moves pixels, such as Resize.
  Halo halo(const Shape& input) const;
  /// The index of the first such step, if there is one.
  std::optional<std::size_t> whole_image_step(const Shape& input) const;

  /// Allocates the result in the input's kind of memory and with its alpha meaning, runs and waits.
  Frame operator()(const ConstView& in, const RunOptions& options = {}) const;

  /// `out` must have the shape that `output_of(in.shape, in.alpha)` gives; it may overlap `in`, or be `in`.
  /// The CPU returns when it is done. So does the GPU when `out` is in host memory; otherwise it queues
  /// the work and returns, and both views must outlive that work.
  /// After the first run on a type, device frames cause no wait and no allocation from the driver.
  /// Throws InvalidArgument before anything is queued.
  void run(const ConstView& in, const View& out, const RunOptions& options = {}) const;
  void run(const ConstView& in, const View& out, Stream stream) const;
  /// The same on the array's GPU. It never goes in strips.
  void run(const ArrayView& in, const View& out, Stream stream = nullptr) const;
  /// A batch: `in[i]` into `out[i]`, as above. The images may differ in shape. An output may share bytes only
  /// with its own input.
  void run(std::span<const ConstView> in, std::span<const View> out, const RunOptions& options = {}) const;

  /// Plans ahead for one shape; `automatic` takes the GPU if there is one. May wait for the device.
  PreparedPipeline prepare(const Shape& input, Device device = {}, ChannelOrder order = ChannelOrder::rgb,
                           Alpha alpha = Alpha::independent) const;

  /// Where `run` works on such an input in host memory.
  Device device_for(const Shape& input, const RunOptions& options = {}) const;

  /// What `run` does with such an input: the device, and each step's coefficients, kernel and route.
  std::string explain(const ConstView& in, const RunOptions& options = {}) const;

 private:
  struct [[gnu::visibility("hidden")]] State;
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
  PreparedPipeline(std::shared_ptr<const Program> program, const Shape& input, ChannelOrder order,
                   Alpha alpha);

  std::shared_ptr<const Program> program_;
  Shape input_;
  ChannelOrder order_;
  Alpha alpha_;
};

}  // namespace halotile
#pragma GCC visibility pop
