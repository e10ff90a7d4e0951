#include "measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <limits>

#include "halotile/io.hpp"
#include "halotile/registry.hpp"
#include "in_turn.hpp"

namespace halotile::bench {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();
constexpr double kMostCallsInBatch = 100;
constexpr int kBatches = 7;
constexpr int kSlowBatches = 3;
constexpr double kSlowUs = 200'000;

std::string border_name(const Case& run) { return run.border ? to_string(*run.border) : "default"; }

std::unique_ptr<Rig> make_rig(const Setup& setup) {
  const Device device = setup.device;
  const bool needs_gpu = device.kind == Device::Kind::cuda || setup.memory == Memory::device;
  if (device.kind == Device::Kind::cpu) {
    if (needs_gpu) throw InvalidArgument("the CPU cannot read --memory device. Try --device cuda");
    return make_cpu_rig(setup.threads);
  }
  if (devices().gpus.empty()) {
    if (needs_gpu) throw DeviceUnavailable("no usable GPU: " + devices().why_no_gpu);
    return make_cpu_rig(setup.threads);
  }
#ifdef HALOTILE_BENCH_CUDA
  for (const GpuInfo& gpu : devices().gpus) {
    if (device.index == Device::kCurrent || device.index == gpu.index)
      return make_gpu_rig(gpu, setup.threads);
  }
#endif
  throw DeviceUnavailable(
      fmt::format("{} is not a usable GPU. `halotile devices` lists them", to_string(device)));
}

}  // namespace

Bench::Bench(const Setup& setup)
    : rig_(make_rig(setup)),
      memory_(devices().gpus.empty() ? Memory::host
                                     : setup.memory.value_or(on_gpu() ? Memory::device : Memory::host)),
      setup_(setup),
      ring_(memory_) {
  if (!setup.image.empty()) wallpaper_.emplace(read(setup.image));
}

Row Bench::measure(const Case& run) {
  const Pipeline pipeline = pipeline_of(run.name, run.border);
  const RunOptions options = rig_->options();
  ring_.fill(input(input_of(run)), pipeline.output_of(input_of(run)), run.offset);
  const Slot first = ring_.next();
  check(run, pipeline, first);

  Row row;
  row.name = run.name;
  row.type = type_name(run.shape);
  row.size = fmt::format("{}x{}", run.shape.width, run.shape.height);
  row.border = border_name(run);
  row.image = wallpaper_ ? std::filesystem::path(setup_.image).filename().string() : "noise";
  row.offset = run.offset;
  row.device = on_gpu() ? "cuda" : "cpu";
  row.hardware = rig_->hardware();
  row.memory = to_string(memory_);
  row.copy_us = copy_us(first);
  row.us = median_us([&](const Slot& slot) { pipeline.run(slot.in, slot.out, options); }, kNever);
  if (pipeline.steps().size() > 1) {
    const auto alone = [&](const Step& step) {
      return [one = Pipeline{step}, options](const Slot& slot) { one.run(slot.in, slot.out, options); };
    };
    row.stepwise_us = median_us(in_turn(pipeline, first, alone), kNever);
  }
  if (setup_.peer) row.peer = fastest(rig_->peers(pipeline, first));
  if (memory_ == Memory::device) row.target = target_of(run);
  return row;
}

void Bench::check(const Case& run, const Pipeline& pipeline, const Slot& slot) {
  const RunOptions options = rig_->options();
  copy(noise_.frame(slot.out.shape), slot.out);  // So that an earlier result cannot pass for this one.
  pipeline.run(slot.in, slot.out, options);
  if (on_gpu()) wait(options.stream);
  const View result = result_.frame(slot.out.shape);
  copy(slot.out, result);
  if (const auto fault = rig_->fault(pipeline, input(input_of(run)), result)) {
    throw WrongResult(fmt::format("{} on {}, border {}, offset {}: {}", run.name, to_string(run.shape),
                                  border_name(run), run.offset, *fault));
  }
}

double Bench::copy_us(const Slot& slot) {
  double& us = copy_us_[{bytes_of(slot.in.shape), bytes_of(slot.out.shape)}];
  if (us == 0 || setup_.copy_per_row) us = fastest(rig_->copies(slot)).value_or(Peer{}).us;
  return us;
}

// Of batches of calls. A call that takes over `hopeless_us` once it is warm is not repeated.
double Bench::median_us(const Call& call, double hopeless_us) {
  rig_->elapsed_us(call, ring_, 1);
  const double once = rig_->elapsed_us(call, ring_, 1);
  if (once > hopeless_us) return once;
  const auto calls = static_cast<int>(std::clamp(rig_->batch_us() / once, 1.0, kMostCallsInBatch));
  std::vector<double> times(once > kSlowUs ? kSlowBatches : kBatches);
  for (double& time : times) time = rig_->elapsed_us(call, ring_, calls) / calls;
  std::ranges::sort(times);
  return times[times.size() / 2];
}

std::optional<Peer> Bench::fastest(const std::vector<Way>& ways) {
  std::optional<Peer> best;
  for (const Way& way : ways) {
    try {
      const double us = median_us(way.call, best ? 3 * best->us + rig_->batch_us() : kNever);
      if (!best || us < best->us) best = Peer{way.name, us};
    } catch (const Declined&) {
      wait(rig_->options().stream);  // For what it queued before it declined.
    }
  }
  return best;
}

}  // namespace halotile::bench
