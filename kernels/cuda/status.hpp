#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

namespace halotile::kernels::cuda {

/// Throws OutOfMemory or DeviceError for a failed call. `doing` reads as in "allocating a frame".
void check(cudaError_t status, std::string_view doing);

/// Makes a GPU the thread's current one for a while.
class OnDevice {
 public:
  explicit OnDevice(int index);
  ~OnDevice();
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;

 private:
  int before_ = 0;
  bool switched_ = false;
};

int current_device();

}  // namespace halotile::kernels::cuda
