#include "lib/pipeline/device_choice.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <random>

#include "halotile/frame.hpp"
#include "kernels/cpu/schedule.hpp"
#include "lib/gpu/gpu.hpp"
#include "lib/pipeline/cpu_cost.hpp"

namespace halotile {
namespace {

// In seconds, on an H100's host.
constexpr double kContext = 0.4;  // With the driver's start, and the end of both.
constexpr double kRoundTrip = 50e-6;
constexpr double kPageableByte = 0.13e-9;
constexpr double kTrial = 3e-3;

double estimated_seconds(const Passes& passes, const Shape& in, int threads) {
  double seconds = 0;
  for (std::size_t i = 0; i < passes.size(); ++i) {
    const Shape source = shape_after(std::span(passes).first(passes[i].source), in);
    const Shape result = shape_after(std::span(passes).first(i + 1), in);
    seconds += static_cast<double>(std::max(source.samples(), result.samples())) *
               core_seconds_per_sample(passes[i]);
  }
  return seconds / threads;
}

/// The time that the CPU takes for noise of this shape, over the estimate.
double slowness_on(const Passes& passes, const Shape& shape, int threads) {
  Frame in(shape);
  Frame out(shape_after(passes, shape));
  std::minstd_rand noise;  // NOLINT(cert-msc32-c,cert-msc51-cpp): any noise will do.
  for (int y = 0; y < shape.height; ++y) {
    // No float is then subnormal, infinite or NaN.
    std::generate_n(in.view().row<std::uint32_t>(y), (shape.row_bytes() + 3) / 4,
                    [&] { return (noise() & 0xBFFFFFFF) | 0x20000000; });
  }
  const auto program = make_cpu_program(passes, {});
  program->run(in, out, {.threads = threads});  // Starts the threads and touches the memory.
  const auto start = std::chrono::steady_clock::now();
  program->run(in, out, {.threads = threads});
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return taken.count() / estimated_seconds(passes, shape, threads);
}

}  // namespace

bool is_free_to_choose(const ConstView& in, const ConstView& out, const RunOptions& options) {
  return options.device.kind == Device::Kind::automatic && options.stream == nullptr &&
         in.memory == Memory::host && out.memory == Memory::host;
}

bool DeviceChoice::repays_gpu(const Passes& passes, const Shape& in, const RunOptions& options) {
  const int cores = kernels::cpu::default_threads();
  const int threads = kernels::cpu::usable_threads(options.threads);
  const auto frames = static_cast<double>(std::max<std::int64_t>(options.frames, 1));
  const Shape out = shape_after(passes, in);
  const auto bytes = static_cast<double>(in.row_bytes() * in.height + out.row_bytes() * out.height);
  // A long job that keeps to a share of the cores is taken to have the same share of the bus.
  const double sharers = frames > 1 ? static_cast<double>(cores) / threads : 1;
  const double on_gpu =
      kRoundTrip + bytes * kPageableByte * sharers + (gpu::is_warm() ? 0 : kContext / frames);
  const double estimate = estimated_seconds(passes, in, threads);

  // CPUs differ too much for an estimate to settle a close and costly choice, so a strip of the image is
  // timed. No strip stands for an image that is resampled.
  constexpr int kNarrowest = 64;
  const int strip = std::max(static_cast<int>(in.width * std::min(kTrial / estimate, 1.0)), kNarrowest);
  const bool close = estimate < on_gpu * kCostError && on_gpu < estimate * kCostError;
  // It runs twice, in under a tenth of the job's time.
  constexpr double kStripsPerJob = 24;
  if (close && !resamples(passes) && strip * kStripsPerJob <= in.width * frames &&
      kTrial * kStripsPerJob <= estimate * frames) {
    std::call_once(trial_, [&] {
      slowness_ = slowness_on(passes, {std::min(strip, in.width), in.height, in.channels, in.type}, threads);
    });
  }
  return estimate * slowness_ > on_gpu;
}

Device DeviceChoice::choose(const Passes& passes, const ConstView& in, const ConstView& out,
                            const RunOptions& options) {
  if (options.device.kind == Device::Kind::cpu) return Device::cpu();
  if (is_free_to_choose(in, out, options) &&
      (passes.empty() || avoids_gpu_ || !repays_gpu(passes, in.shape, options)))
    return Device::cpu();
  const bool needs_gpu = options.device.kind == Device::Kind::cuda || in.memory == Memory::device ||
                         out.memory == Memory::device;
  // Looking for a GPU loads the driver, so it comes last.
  if (!needs_gpu && devices().gpus.empty()) return Device::cpu();
  return Device::cuda(gpu::resolve(options.device.index, in, out));
}

}  // namespace halotile
