#include "halotile/device.hpp"

#include <fmt/core.h>

#include <charconv>

#include "halotile/error.hpp"
#include "kernels/cpu/schedule.hpp"
#include "lib/gpu/gpu.hpp"

namespace halotile {

std::string to_string(Device device) {
  if (device.kind == Device::Kind::automatic) return "auto";
  if (device.kind == Device::Kind::cpu) return "cpu";
  return device.index == Device::kCurrent ? "cuda" : fmt::format("cuda:{}", device.index);
}

Device parse_device(std::string_view text) {
  for (const Device device : {Device::automatic(), Device::cpu(), Device::cuda()}) {
    if (text == to_string(device)) return device;
  }
  if (constexpr std::string_view kPrefix = "cuda:"; text.starts_with(kPrefix)) {
    int index = -1;
    const char* const end = text.data() + text.size();
    if (std::from_chars(text.data() + kPrefix.size(), end, index).ptr == end && index >= 0) {
      return Device::cuda(index);
    }
  }
  throw InvalidArgument(fmt::format("the device is '{}', but must be auto, cpu, cuda or cuda:N", text));
}

std::vector<Device> parse_devices(std::string_view text) {
  std::size_t comma = text.find(',');
  if (comma == std::string_view::npos) return {parse_device(text)};
  const auto refusal = [text] {
    return InvalidArgument(
        fmt::format("the devices are '{}', but a list must be of GPUs, as in cuda:0,1", text));
  };
  std::vector<Device> all;
  try {
    all.push_back(parse_device(text.substr(0, comma)));
    while (comma != std::string_view::npos) {
      const std::size_t first = comma + 1;
      comma = text.find(',', first);
      all.push_back(parse_device("cuda:" + std::string(text.substr(first, comma - first))));
    }
  } catch (const InvalidArgument&) {
    throw refusal();
  }
  if (all.front().index == Device::kCurrent) throw refusal();
  return all;
}

const Devices& devices() {
  static const Devices found = [] {
    Devices all = gpu::find_gpus();
    all.cpu = {kernels::cpu::default_threads(), kernels::cpu::simd_target()};
    return all;
  }();
  return found;
}

}  // namespace halotile
