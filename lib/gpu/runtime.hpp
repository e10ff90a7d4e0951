// What the files of this folder share.
#pragma once

#include <cuda_runtime_api.h>

#include "halotile/device.hpp"
#include "kernels/cuda/status.hpp"

namespace halotile::gpu {

using kernels::cuda::check;
using kernels::cuda::current_device;
using kernels::cuda::OnDevice;

/// See is_warm.
void note_warm();

/// Throws DeviceUnavailable unless that GPU is usable.
const GpuInfo& usable_gpu(int index);

}  // namespace halotile::gpu
