#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "halotile/device.hpp"
#include "halotile/view.hpp"
#include "kernels/plan.hpp"

namespace halotile {

using Passes = std::vector<kernels::Pass>;

/// The shape that `passes` make of `input`.
inline Shape shape_after(std::span<const kernels::Pass> passes, const Shape& input) {
  if (passes.empty()) return input;
  return {input.width, input.height, passes.back().out.channels, passes.back().out.type};
}

struct Resources {
  Stream stream = nullptr;
  int threads = 0;
  std::span<std::byte> scratch = {};
};

/// A pipeline's passes for one pixel format, ready to run on one device at any image size.
class Program {
 public:
  Program(Passes passes, Device device) : passes_(std::move(passes)), device_(device) {}
  virtual ~Program() = default;

  const Passes& passes() const { return passes_; }
  Device device() const { return device_; }

  /// The views are valid and of the right shapes.
  virtual void run(const ConstView& in, const View& out, const Resources& resources) const = 0;
  virtual std::size_t scratch_bytes(const Shape& input) const = 0;

  /// For explain(): the hardware, and the way that a pass takes when the pipeline is given `in`.
  virtual std::string hardware(int threads) const = 0;
  virtual std::string route(std::size_t pass, const ConstView& in) const = 0;

 private:
  Passes passes_;
  Device device_;
};

std::unique_ptr<const Program> make_cpu_program(Passes passes);

}  // namespace halotile
