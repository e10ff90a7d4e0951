// Which GPUs there are, and which one a run takes.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <optional>

#include "halotile/error.hpp"
#include "kernels/cuda/schedule.hpp"
#include "lib/gpu/gpu.hpp"
#include "lib/gpu/runtime.hpp"
#include "lib/gpu/unified.hpp"

namespace halotile::gpu {
namespace {

std::atomic<bool> warm{false};

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

std::string why_no_driver(cudaError_t status) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "no NVIDIA driver was found. Install one, or use the CPU.";
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format("the NVIDIA driver supports CUDA {}, but this build needs {}. Update the driver.",
                       version_text(driver), version_text(CUDART_VERSION / 1000 * 1000));
  }
  if (status == cudaErrorNoDevice) return "the NVIDIA driver sees no GPU. Check CUDA_VISIBLE_DEVICES.";
  return fmt::format("CUDA did not start: {}.", cudaGetErrorString(status));
}

GpuInfo describe(int index, const cudaDeviceProp& device) {
  GpuInfo info;
  info.index = index;
  info.name = device.name;
  info.compute_capability = device.major * 10 + device.minor;
  info.multiprocessors = device.multiProcessorCount;
  info.memory_bytes = device.totalGlobalMem;
  info.shared_bytes = device.sharedMemPerBlockOptin;
  info.largest_texture = {device.maxTexture2D[0], device.maxTexture2D[1]};
  info.tensor_cores =
      kernels::cuda::Gpu{index, kernels::cuda::code_version(info.compute_capability)}.has_tensor_path();
  info.managed_memory = unified_is_managed(index);
  return info;
}

void require_any_gpu() {
  if (devices().gpus.empty()) throw DeviceUnavailable("no usable GPU: " + devices().why_no_gpu);
}

/// A wrong pointer would fault on the GPU and take the whole context with it.
std::optional<int> gpu_holding(const ConstView& view) {
  if (view.memory != Memory::device) return std::nullopt;
  cudaPointerAttributes pointer{};
  check(cudaPointerGetAttributes(&pointer, view.data), "inspecting a view");
  if (pointer.type == cudaMemoryTypeUnregistered) {
    throw InvalidArgument("a view claims device memory, but its pointer is to host memory");
  }
  return pointer.type == cudaMemoryTypeDevice ? std::optional(pointer.device) : std::nullopt;
}

}  // namespace

Devices find_gpus() {
  Devices found;
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess || count == 0) {
    found.why_no_gpu = why_no_driver(status == cudaSuccess ? cudaErrorNoDevice : status);
    return found;
  }
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp device{};
    check(cudaGetDeviceProperties(&device, index), "reading a GPU's properties");
    const GpuInfo info = describe(index, device);
    if (device.memoryPoolsSupported == 0) {
      found.why_no_gpu = fmt::format("the driver gives {} no stream-ordered memory pools.", info.name);
    } else if (kernels::cuda::code_version(info.compute_capability) > 0) {
      found.gpus.push_back(info);
    } else {
      found.why_no_gpu =
          fmt::format("{} (sm_{}) is older than this build's code; a default build needs sm_75.", info.name,
                      info.compute_capability);
    }
  }
  if (!found.gpus.empty()) found.why_no_gpu.clear();
  return found;
}

const GpuInfo& usable_gpu(int index) {
  require_any_gpu();
  const std::vector<GpuInfo>& gpus = devices().gpus;
  const auto found = std::ranges::find(gpus, index, &GpuInfo::index);
  if (found == gpus.end()) {
    throw DeviceUnavailable(
        fmt::format("no usable GPU has the number {}. Try cuda:{}.", index, gpus[0].index));
  }
  return *found;
}

bool is_warm() { return warm; }
void note_warm() { warm = true; }

int resolve(int index, const ConstView& in, const ConstView& out) {
  require_any_gpu();
  for (const std::optional<int> holder : {gpu_holding(in), gpu_holding(out)}) {
    if (!holder) continue;
    if (index != Device::kCurrent && index != *holder) {
      throw InvalidArgument(
          fmt::format("a frame is on cuda:{}, but the work runs on cuda:{}. Copy it first.", *holder, index));
    }
    index = *holder;
  }
  index = usable_gpu(index == Device::kCurrent ? current_device() : index).index;
  return index;
}

}  // namespace halotile::gpu
