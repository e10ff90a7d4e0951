#include "halotile/pipeline.hpp"

#include <fmt/core.h>
#include <oneapi/tbb/parallel_for_each.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include "halotile/error.hpp"
#include "halotile/limits.hpp"
#include "halotile/registry.hpp"
#include "kernels/cpu/schedule.hpp"
#include "lib/filters/lower.hpp"
#include "lib/frames/layout.hpp"
#include "lib/frames/shortage.hpp"
#include "lib/gpu/gpu.hpp"
#include "lib/pipeline/device_choice.hpp"
#include "lib/pipeline/explain.hpp"
#include "lib/pipeline/halos.hpp"
#include "lib/pipeline/program.hpp"
#include "lib/pipeline/steps.hpp"
#include "lib/pipeline/strips.hpp"

namespace halotile {
namespace {

/// Calls `visit` on each step, and names the step in what it throws.
template <class Visit>
void for_each_step(const std::vector<Step>& steps, Visit visit) {
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto placed = [&](const Error& error) {
      return fmt::format("{}: {}", place_of(steps, i), error.what());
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

Alpha meaning_for(const Shape& shape, Alpha alpha) {
  return shape.channels % 2 == 0 ? alpha : Alpha::independent;
}

/// Whether two views take the same plans, and lie on the same GPU. Its memory is mapped in pages of 2 MiB,
/// and asking CUDA about a pointer takes longer than filtering a thumbnail.
bool is_beside(const ConstView& a, const ConstView& b) {
  const auto traits = [](const ConstView& view) {
    return std::tuple(view.memory, view.shape.type, view.shape.channels, view.order, view.alpha,
                      reinterpret_cast<std::uintptr_t>(view.data) >> 21);
  };
  return a.memory == Memory::device && traits(a) == traits(b);
}

}  // namespace

/// Plans do not depend on the image's size, so there are few, and they are kept for the pipeline's life.
struct Pipeline::State {
  struct Plans {
    Passes passes;
    Passes if_opaque;                                        ///< Empty, or a shortcut to the same bytes.
    std::map<int, std::shared_ptr<const Program>> programs;  ///< By Device::index; the CPU's is kCurrent.
    DeviceChoice choice;
  };

  std::vector<Step> steps;
  Light light = Light::stored;
  std::mutex mutex;
  std::map<std::tuple<Type, int, ChannelOrder, Alpha>, Plans> plans;

  Plans& plans_for(const Shape& input, ChannelOrder order, Alpha alpha) {
    validate(input);
    alpha = meaning_for(input, alpha);
    const std::tuple key{input.type, input.channels, order, alpha};
    const std::lock_guard lock(mutex);
    if (const auto found = plans.find(key); found != plans.end()) return found->second;

    const kernels::Format format{input.type, input.channels, alpha == Alpha::straight};
    const auto lowered = [&](bool for_opaque) {
      Lowerer lowerer(format, order, light, for_opaque);
      for_each_step(steps, [&](const Step& step) { lowerer.add(step); });
      return std::move(lowerer).finish();
    };
    Passes passes = lowered(false).passes;
    Graph shortcut = format.alpha ? lowered(true) : Graph{};
    if (!shortcut.equals_weighted || shortcut.passes.size() >= passes.size()) shortcut = {};
    Plans& planned = plans[key];
    planned.passes = std::move(passes);
    planned.if_opaque = std::move(shortcut.passes);
    return planned;
  }

  const std::shared_ptr<const Program>& program_on(Plans& planned, Device device) {
    {
      const std::lock_guard lock(mutex);
      if (const auto found = planned.programs.find(device.index); found != planned.programs.end())
        return found->second;
    }
    // Unlocked, since this may wait for the device, and other threads' warm runs must not.
    auto program = with_typed_shortages([&] {
      return device.kind == Device::Kind::cpu ? make_cpu_program(planned.passes, planned.if_opaque)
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
    return *program_on(planned, planned.choice.choose(planned.passes, in, out, options));
  }

  Plans& checked_plans(const ConstView& in, const View& out) {
    validate_input(in);
    Plans& planned = plans_for(in.shape, in.order, in.alpha);
    validate_output(out, shape_after(planned.passes, in.shape));
    return planned;
  }

  /// Returns the device that took the work.
  Device run(const Pipeline& pipeline, const ConstView& in, const View& out, const RunOptions& options) {
    Plans& planned = checked_plans(in, out);
    const Program* program = nullptr;
    const auto ran_whole = [&] {
      program = &program_for(planned, in, out, options);
      const bool has_budget = options.memory_budget < RunOptions{}.memory_budget;
      if (has_budget && working_bytes(*program, in, out) > options.memory_budget) return false;
      try {
        with_typed_shortages([&] { program->run(in, out, {options.stream, options.threads}); });
      } catch (const OutOfMemory&) {
        if (program->device() == Device::cpu() || is_free_to_choose(in, out, options)) throw;
        return false;
      }
      return true;
    };
    if (!leaving_full_gpu(planned, in, out, options, ran_whole)) {
      with_typed_shortages([&] { run_in_strips(pipeline, *program, in, out, options); });
    }
    return program->device();
  }

  template <class Attempt>
  static bool leaving_full_gpu(Plans& planned, const ConstView& in, const View& out,
                               const RunOptions& options, const Attempt& attempt) {
    // A GPU that is full or taken says so before the output is touched.
    const auto may_leave_gpu = [&] {
      return is_free_to_choose(in, out, options) &&
             planned.choice.choose(planned.passes, in, out, options) != Device::cpu();
    };
    try {
      return attempt();
    } catch (const OutOfMemory&) {
      if (!may_leave_gpu()) throw;
    } catch (const DeviceUnavailable&) {
      if (!may_leave_gpu()) throw;
    }
    planned.choice.avoid_gpu();
    return attempt();
  }
};

Pipeline::Pipeline(std::initializer_list<Step> steps, Light light)
    : Pipeline(std::vector<Step>(steps), light) {}

Pipeline::Pipeline(std::vector<Step> steps, Light light) : state_(std::make_shared<State>()) {
  if (steps.size() > limits::kSteps) {
    throw LimitExceeded(fmt::format("there are {} steps, but the limit is {}", steps.size(), limits::kSteps));
  }
  for_each_step(steps, [](const Step& step) { validate(step); });
  state_->steps = std::move(steps);
  state_->light = light;
}

const std::vector<Step>& Pipeline::steps() const { return state_->steps; }
Light Pipeline::light() const { return state_->light; }

Pipeline Pipeline::then(std::span<const Step> more) const {
  std::vector<Step> all = steps();
  all.insert(all.end(), more.begin(), more.end());
  return Pipeline(std::move(all), light());
}

Shape Pipeline::output_of(const Shape& input, Alpha alpha) const {
  return shape_after(state_->plans_for(input, ChannelOrder::rgb, alpha).passes, input);
}

Halo Pipeline::halo(const Shape& input) const {
  const Passes& passes = state_->plans_for(input, ChannelOrder::rgb, Alpha::independent).passes;
  if (needs_whole_image(passes))
    return {input.width - 1, input.height - 1, input.width - 1, input.height - 1};
  return halos_of(passes, false).front();
}

std::optional<std::size_t> Pipeline::whole_image_step(const Shape& input) const {
  const Passes& passes = state_->plans_for(input, ChannelOrder::rgb, Alpha::independent).passes;
  const auto found =
      std::ranges::find_if(passes, [](const kernels::Pass& pass) { return needs_whole_image({pass}); });
  return found == passes.end() ? std::nullopt : std::optional<std::size_t>(found->step);
}

Frame Pipeline::operator()(const ConstView& in, const RunOptions& options) const {
  validate_input(in);
  const Shape shape = output_of(in.shape, in.alpha);
  Frame result = in.memory == Memory::device
                     ? gpu::frame_on(gpu::resolve(Device::kCurrent, in, {}), shape, in.order, in.alpha)
                     : Frame(shape, in.memory, in.order, in.alpha);
  const Device device = state_->run(*this, in, result, options);
  if (device.kind == Device::Kind::cuda) gpu::wait_on(device.index, options.stream);
  return result;
}

void Pipeline::run(const ConstView& in, const View& out, const RunOptions& options) const {
  state_->run(*this, in, out, options);
}

void Pipeline::run(const ConstView& in, const View& out, Stream stream) const {
  state_->run(*this, in, out, {.stream = stream});
}

void Pipeline::run(const ArrayView& in, const View& out, Stream stream) const {
  State::Plans& planned = state_->plans_for(in.shape_, in.order_, in.alpha_);
  validate_output(out, shape_after(planned.passes, in.shape_));
  const Device device = Device::cuda(gpu::resolve(gpu::holder_of(*in.array_), {}, out));
  with_typed_shortages([&] { state_->program_on(planned, device)->run_from(*in.array_, out, stream); });
}

void Pipeline::run(std::span<const ConstView> in, std::span<const View> out,
                   const RunOptions& options) const {
  if (in.size() != out.size()) {
    throw InvalidArgument(fmt::format("the batch has {} inputs, but {} outputs", in.size(), out.size()));
  }
  // Small images share a launch, or a thread takes each whole: dividing one would cost more than it gains.
  constexpr std::int64_t kLargeSamples = 1 << 20;
  const int threads = kernels::cpu::usable_threads(options.threads);
  RunOptions each = options;
  each.frames = std::max(options.frames, std::ssize(in));
  std::vector<std::size_t> side_by_side;
  std::vector<std::size_t> in_turn;
  std::map<const Program*, std::vector<kernels::Job>> together;
  const Program* program = nullptr;
  for (std::size_t i = 0; i < in.size(); ++i) {
    try {
      if (i > 0 && is_beside(in[i], in[i - 1]) && is_beside(out[i], out[i - 1])) {
        validate_input(in[i]);
        validate_output(out[i], shape_after(program->passes(), in[i].shape));
      } else {
        program = &state_->program_for(state_->checked_plans(in[i], out[i]), in[i], out[i], each);
      }
      const bool small = in[i].shape.samples() < kLargeSamples;
      if (small && program->shares_launches(in[i], out[i])) {
        together[program].push_back(whole_job(in[i], out[i]));
      } else {
        const bool spreads = program->device() == Device::cpu() && threads > 1 && std::ssize(in) >= threads;
        (small && spreads ? side_by_side : in_turn).push_back(i);
      }
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("image {} of the batch: {}", i + 1, error.what()));
    }
  }
  for (const auto& [shared, jobs] : together) shared->run_together(jobs, options.stream);
  for (const std::size_t i : in_turn) run(in[i], out[i], each);
  if (side_by_side.empty()) return;
  const RunOptions alone{Device::cpu(), options.stream, 1, 1, options.memory_budget / threads};
  with_typed_shortages([&] {
    kernels::cpu::with_threads(threads, [&] {
      tbb::parallel_for_each(side_by_side, [&](std::size_t i) { run(in[i], out[i], alone); });
    });
  });
}

PreparedPipeline Pipeline::prepare(const Shape& input, Device device, ChannelOrder order, Alpha alpha) const {
  State::Plans& planned = state_->plans_for(input, order, alpha);
  const bool on_cpu =
      device.kind == Device::Kind::cpu || (device.kind == Device::Kind::automatic && devices().gpus.empty());
  device = on_cpu ? Device::cpu() : Device::cuda(gpu::resolve(device.index, {}, {}));
  return {state_->program_on(planned, device), input, order, meaning_for(input, alpha)};
}

Device Pipeline::device_for(const Shape& input, const RunOptions& options) const {
  const ConstView host(nullptr, input);
  State::Plans& planned = state_->plans_for(input, ChannelOrder::rgb, Alpha::independent);
  return planned.choice.choose(planned.passes, host, host, options);
}

std::string Pipeline::explain(const ConstView& in, const RunOptions& options) const {
  validate_input(in);
  const Program& program =
      state_->program_for(state_->plans_for(in.shape, in.order, in.alpha), in, in, options);
  return halotile::explain(steps(), program, in, options.threads);
}

PreparedPipeline::PreparedPipeline(std::shared_ptr<const Program> program, const Shape& input,
                                   ChannelOrder order, Alpha alpha)
    : program_(std::move(program)), input_(input), order_(order), alpha_(alpha) {}

Shape PreparedPipeline::output() const { return shape_after(program_->passes(), input_); }
Device PreparedPipeline::device() const { return program_->device(); }
std::size_t PreparedPipeline::scratch_bytes() const {
  return device() == Device::cpu() ? 0 : program_->scratch_bytes(input_);
}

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
  if (meaning_for(in.shape, in.alpha) != alpha_) {
    throw InvalidArgument("the input's alpha meaning is not the one that the pipeline was prepared for");
  }
  validate_output(out, output());
  if (device().kind == Device::Kind::cuda) gpu::resolve(device().index, in, out);
  with_typed_shortages([&] { program_->run(in, out, {.stream = stream, .scratch = scratch}); });
}

}  // namespace halotile
