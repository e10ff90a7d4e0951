#include "lib/pipeline/device_choice.hpp"

#include <variant>

#include "kernels/cpu/schedule.hpp"
#include "lib/gpu/gpu.hpp"

namespace halotile {
namespace {

// Rough costs in seconds; they only have to tell a job that repays the GPU from one that does not.
constexpr double kContext = 0.4;
constexpr double kRoundTrip = 50e-6;
constexpr double kPageableByte = 0.1e-9;
constexpr double kCoreMultiplyAdd = 0.02e-9;
constexpr double kCoreSample = 0.1e-9;

double core_seconds_per_sample(const kernels::Pass& pass) {
  double taps = 0;
  if (const auto* linear = std::get_if<kernels::Linear>(&pass.operation)) {
    for (const kernels::Term& term : linear->terms) taps += static_cast<double>(term.weights.size());
    if (linear->accumulator == kernels::Accumulator::f64) taps *= 2;
  }
  return kCoreSample + taps * kCoreMultiplyAdd;
}

bool repays_gpu(const Passes& passes, const Shape& in, int threads) {
  const double pixels = static_cast<double>(in.width) * in.height;
  double on_cpu = 0;
  for (const kernels::Pass& pass : passes)
    on_cpu += pixels * pass.in.channels * core_seconds_per_sample(pass);
  on_cpu /= threads > 0 ? threads : kernels::cpu::default_threads();

  const double bytes = pixels * static_cast<double>(in.pixel_bytes() + shape_after(passes, in).pixel_bytes());
  return on_cpu > kRoundTrip + bytes * kPageableByte + (gpu::is_warm() ? 0 : kContext);
}

bool prefers_gpu(const Passes& passes, const ConstView& in, const ConstView& out, const RunOptions& options) {
  if (in.memory == Memory::device || out.memory == Memory::device) return true;
  const bool tied_to_gpu =
      options.stream != nullptr || in.memory != Memory::host || out.memory != Memory::host;
  // Looking for a GPU loads the driver, so it comes last.
  return (tied_to_gpu || repays_gpu(passes, in.shape, options.threads)) && !devices().gpus.empty();
}

}  // namespace

Device choose_device(const Passes& passes, const ConstView& in, const ConstView& out,
                     const RunOptions& options) {
  const Device::Kind kind = options.device.kind;
  if (kind == Device::Kind::cpu) return Device::cpu();
  if (kind == Device::Kind::automatic && !prefers_gpu(passes, in, out, options)) return Device::cpu();
  return Device::cuda(gpu::resolve(options.device.index, in, out));
}

}  // namespace halotile
