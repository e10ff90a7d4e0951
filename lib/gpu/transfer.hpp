#pragma once

#include <cuda_runtime_api.h>

#include "halotile/view.hpp"

namespace halotile::gpu {

/// Whether CUDA's 2-D copies can take the view as it is.
bool has_plain_rows(const ConstView& view);
std::size_t pitch_for_copies(const ConstView& view);

/// Queues a copy to or from device memory, between views that do not overlap.
/// It waits only where a view in host memory has to be repacked there.
void transfer(const ConstView& from, const View& to, cudaStream_t stream);

}  // namespace halotile::gpu
