#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "halotile/pipeline.hpp"
#include "lib/pipeline/chain.hpp"

namespace halotile {

struct Resources {
  Stream stream = nullptr;
  int threads = 0;
  std::span<std::byte> scratch = {};
};

/// A pipeline's passes for one pixel format, ready to run on one device at any image size.
class Program {
 public:
  Program(Passes passes, Device device) : plan_(std::move(passes)), device_(device) {}
  virtual ~Program() = default;

  const Plan& plan() const { return plan_; }
  const Passes& passes() const { return plan_.passes(); }
  Device device() const { return device_; }

  /// The views are valid and of the right shapes.
  virtual void run(const ConstView& in, const View& out, const Resources& resources) const = 0;
  /// Only a GPU's program is asked.
  virtual void run_from(const gpu::CallersArray& /*in*/, const View& /*out*/, Stream /*stream*/) const {}

  /// Whether `run_together` takes such a job. It then needs no scratch.
  virtual bool shares_launches(const ConstView& /*in*/, const View& /*out*/) const { return false; }
  virtual void run_together(std::span<const kernels::Job> /*jobs*/, Stream /*stream*/) const {}

  /// For the images between passes, when both views can be used as they are.
  virtual std::size_t scratch_bytes(const Shape& input) const = 0;

  /// For explain(): the hardware, and the way that a pass takes when the pipeline is given `in`.
  virtual std::string hardware(int threads) const = 0;
  virtual std::string route(std::size_t pass, const ConstView& in) const = 0;

 private:
  Plan plan_;
  Device device_;
};

/// `if_opaque`, unless it is empty, gives the same bytes where the input is opaque.
std::unique_ptr<const Program> make_cpu_program(Passes passes, const Passes& if_opaque);

}  // namespace halotile
