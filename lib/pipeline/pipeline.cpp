#include "halotile/pipeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include "halotile/error.hpp"
#include "halotile/limits.hpp"
#include "halotile/registry.hpp"
#include "lib/filters/lower.hpp"
#include "lib/frames/layout.hpp"
#include "lib/frames/shortage.hpp"
#include "lib/gpu/gpu.hpp"
#include "lib/pipeline/device_choice.hpp"
#include "lib/pipeline/explain.hpp"
#include "lib/pipeline/program.hpp"

namespace halotile {
namespace {

/// Calls `visit` on each step, and names the step in what it throws.
template <class Visit>
void for_each_step(const std::vector<Step>& steps, Visit visit) {
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto placed = [&](const Error& error) {
      return fmt::format("step {} ({}): {}", i + 1, info_of(steps[i]).name, error.what());
    };
    try {
      with_typed_shortages([&] { visit(steps[i]); });
    } catch (const LimitExceeded& error) {
      throw LimitExceeded(placed(error));
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(placed(error));
    }
  }
}

}  // namespace

/// Plans do not depend on the image's size, so there are few, and they are kept for the pipeline's life.
struct Pipeline::State {
  struct Plans {
    Passes passes;
    std::map<int, std::shared_ptr<const Program>> programs;  ///< By Device::index; the CPU's is kCurrent.
  };

  std::vector<Step> steps;
  std::mutex mutex;
  std::map<std::tuple<Type, int, ChannelOrder>, Plans> plans;

  Plans& plans_for(const Shape& input, ChannelOrder order) {
    validate(input);
    const std::tuple key{input.type, input.channels, order};
    const std::lock_guard lock(mutex);
    if (const auto found = plans.find(key); found != plans.end()) return found->second;

    Passes passes;
    kernels::Format format{input.type, input.channels};
    for_each_step(steps,
                  [&](const Step& step) { format = passes.emplace_back(lower(step, format, order)).out; });
    return plans[key] = {std::move(passes), {}};
  }

  const std::shared_ptr<const Program>& program_on(Plans& planned, Device device) {
    {
      const std::lock_guard lock(mutex);
      if (const auto found = planned.programs.find(device.index); found != planned.programs.end())
        return found->second;
    }
    // Unlocked, since this may wait for the device, and other threads' warm runs must not.
    auto program = with_typed_shortages([&] {
      return device.kind == Device::Kind::cpu ? make_cpu_program(planned.passes)
                                              : gpu::make_program(planned.passes, device.index);
    });
    const std::lock_guard lock(mutex);
    return planned.programs.try_emplace(device.index, std::move(program)).first->second;
  }

  const Program& program_for(Plans& planned, const ConstView& in, const ConstView& out,
                             const RunOptions& options) {
    if (options.threads < 0) {
      throw InvalidArgument(
          fmt::format("threads is {}, but must be positive, or 0 for all", options.threads));
    }
    return *program_on(planned, choose_device(planned.passes, in, out, options));
  }

  const Program& run(const ConstView& in, const View& out, const RunOptions& options) {
    validate_input(in);
    Plans& planned = plans_for(in.shape, in.order);
    validate_output(out, shape_after(planned.passes, in.shape));
    const Program& program = program_for(planned, in, out, options);
    with_typed_shortages([&] { program.run(in, out, {options.stream, options.threads}); });
    return program;
  }
};

Pipeline::Pipeline(std::initializer_list<Step> steps) : Pipeline(std::vector<Step>(steps)) {}

Pipeline::Pipeline(std::vector<Step> steps) : state_(std::make_shared<State>()) {
  if (steps.size() > limits::kSteps) {
    throw LimitExceeded(fmt::format("there are {} steps, but the limit is {}", steps.size(), limits::kSteps));
  }
  for_each_step(steps, [](const Step& step) { validate(step); });
  state_->steps = std::move(steps);
}

const std::vector<Step>& Pipeline::steps() const { return state_->steps; }

Shape Pipeline::output_of(const Shape& input) const {
  return shape_after(state_->plans_for(input, ChannelOrder::rgb).passes, input);
}

Halo Pipeline::halo(const Shape& input) const {
  Halo all;
  for (const kernels::Pass& pass : state_->plans_for(input, ChannelOrder::rgb).passes) {
    const auto* filter = std::get_if<kernels::Linear>(&pass.operation);
    if (filter == nullptr) continue;
    const Halo before = all;
    for (const kernels::Term& term : filter->terms) {
      all.left = std::max(all.left, before.left + term.anchor.x);
      all.top = std::max(all.top, before.top + term.anchor.y);
      all.right = std::max(all.right, before.right + term.size.width - 1 - term.anchor.x);
      all.bottom = std::max(all.bottom, before.bottom + term.size.height - 1 - term.anchor.y);
    }
  }
  return all;
}

Frame Pipeline::operator()(const ConstView& in, const RunOptions& options) const {
  validate_input(in);
  const Shape shape = output_of(in.shape);
  Frame result =
      in.memory == Memory::device ? gpu::frame_beside(in, shape) : Frame(shape, in.memory, in.order);
  const Device device = state_->run(in, result, options).device();
  if (device.kind == Device::Kind::cuda) gpu::wait_on(device.index, options.stream);
  return result;
}

void Pipeline::run(const ConstView& in, const View& out, const RunOptions& options) const {
  state_->run(in, out, options);
}

void Pipeline::run(const ConstView& in, const View& out, Stream stream) const {
  state_->run(in, out, {.stream = stream});
}

PreparedPipeline Pipeline::prepare(const Shape& input, Device device, ChannelOrder order) const {
  State::Plans& planned = state_->plans_for(input, order);
  const bool on_cpu =
      device.kind == Device::Kind::cpu || (device.kind == Device::Kind::automatic && devices().gpus.empty());
  device = on_cpu ? Device::cpu() : Device::cuda(gpu::resolve(device.index, {}, {}));
  return {state_->program_on(planned, device), input, order};
}

std::string Pipeline::explain(const ConstView& in, const RunOptions& options) const {
  validate_input(in);
  const Program& program = state_->program_for(state_->plans_for(in.shape, in.order), in, in, options);
  return halotile::explain(steps(), program, in, options.threads);
}

PreparedPipeline::PreparedPipeline(std::shared_ptr<const Program> program, const Shape& input,
                                   ChannelOrder order)
    : program_(std::move(program)), input_(input), order_(order) {}

Shape PreparedPipeline::output() const { return shape_after(program_->passes(), input_); }
Device PreparedPipeline::device() const { return program_->device(); }
std::size_t PreparedPipeline::scratch_bytes() const { return program_->scratch_bytes(input_); }

void PreparedPipeline::run(const ConstView& in, const View& out, Stream stream,
                           std::span<std::byte> scratch) const {
  validate_input(in);
  if (in.shape != input_) {
    throw InvalidArgument(fmt::format("the input is {}, but the pipeline was prepared for {}",
                                      to_string(in.shape), to_string(input_)));
  }
  if (in.shape.channels >= 3 && in.order != order_) {
    throw InvalidArgument("the input's channel order is not the one that the pipeline was prepared for");
  }
  validate_output(out, output());
  if (device().kind == Device::Kind::cuda) gpu::resolve(device().index, in, out);
  with_typed_shortages([&] { program_->run(in, out, {.stream = stream, .scratch = scratch}); });
}

}  // namespace halotile
