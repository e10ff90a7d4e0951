#include "kernels/cuda/status.hpp"

#include <fmt/core.h>

#include "halotile/error.hpp"

namespace halotile::kernels::cuda {

void check(cudaError_t status, std::string_view doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // The caller's own next check must not find our failure.
  if (status == cudaErrorMemoryAllocation) {
    throw OutOfMemory(fmt::format("CUDA ran out of memory while {}. Free some, or use the CPU.", doing));
  }
  if (status == cudaErrorDevicesUnavailable)
    throw DeviceUnavailable("another process has the GPU to itself. Use the CPU.");
  throw DeviceError(fmt::format("CUDA failed while {}: {}", doing, cudaGetErrorString(status)));
}

int current_device() {
  int index = 0;
  check(cudaGetDevice(&index), "looking for the current GPU");
  return index;
}

OnDevice::OnDevice(int index) : before_(current_device()), switched_(before_ != index) {
  if (switched_) check(cudaSetDevice(index), "selecting a GPU");
}

OnDevice::~OnDevice() {
  if (switched_) cudaSetDevice(before_);
}

}  // namespace halotile::kernels::cuda
