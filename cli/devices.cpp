// halotile devices
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/common/messages.hpp"
#include "halotile/device.hpp"
#include "halotile/error.hpp"

namespace halotile::cli {
namespace {

void print(const GpuInfo& gpu) {
  fmt::print("{}: {}, sm_{}, {} multiprocessors\n", to_string(Device::cuda(gpu.index)), gpu.name,
             gpu.compute_capability, gpu.multiprocessors);
  fmt::print("  memory:          {} MiB\n", gpu.memory_bytes >> 20);
  fmt::print("  shared memory:   {} KiB per block\n", gpu.shared_bytes >> 10);
  fmt::print("  largest texture: {}x{}\n", gpu.largest_texture.width, gpu.largest_texture.height);
  fmt::print("  tensor cores:    {}\n", gpu.tensor_cores ? "used for 8-bit filters" : "not used");
  fmt::print("  unified frames:  {}\n", gpu.managed_memory ? "managed memory" : "mapped pinned memory");
}

}  // namespace

int run_devices(Arguments arguments) {
  const CommandLine line(arguments, {}, CommandLine::without_steps);
  if (line.has("help")) return print_help(arguments);
  if (!line.files().empty()) {
    throw InvalidArgument(fmt::format("devices takes no argument, but is given '{}'", line.files().front()));
  }
  const Devices& all = devices();
  fmt::print("cpu: {} thread{}, {}\n", all.cpu.threads, all.cpu.threads == 1 ? "" : "s", all.cpu.simd);
  for (const GpuInfo& gpu : all.gpus) print(gpu);
  if (all.gpus.empty()) fmt::print("cuda: no usable GPU: {}\n", all.why_no_gpu);
  return kDone;
}

}  // namespace halotile::cli
