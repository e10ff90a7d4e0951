// All that the rest of the library asks of the GPU. absent.cpp answers in builds without CUDA.
// Whatever needs a GPU throws DeviceUnavailable where there is none.
#pragma once

#include <cstddef>
#include <memory>

#include "halotile/device.hpp"
#include "halotile/frame.hpp"
#include "lib/frames/allocation.hpp"
#include "lib/pipeline/program.hpp"

namespace halotile::gpu {

/// Fills in the GPUs, or why there are none.
Devices find_gpus();

/// Whether the library has already paid for a CUDA context.
bool is_warm();

/// The GPU for a run: the one asked for, else the one that holds the views, else the thread's.
/// Throws InvalidArgument if a device view is not in that GPU's memory.
int resolve(int index, const ConstView& in, const ConstView& out);

/// Pinned, device or unified memory.
Allocation allocate(std::size_t bytes, Memory memory);

/// A device frame on that GPU.
Frame frame_on(int index, const Shape& shape, ChannelOrder order = ChannelOrder::rgb,
               Alpha alpha = Alpha::independent);

std::size_t free_bytes(int index);

using OwnedStream = std::unique_ptr<CUstream_st, void (*)(Stream)>;

/// It neither waits for the default stream nor holds it up.
OwnedStream make_stream(int index);

/// Between views that do not overlap; waits.
void copy(const ConstView& from, const View& to);

void wait_on(int index, Stream stream);

/// For ArrayView. Both throw InvalidArgument.
std::shared_ptr<const CallersArray> adopt(cudaArray* array, const Shape& shape);
cudaArray* array_under(unsigned long long texture);
int holder_of(const CallersArray& array);

std::unique_ptr<const Program> make_program(const Passes& passes, int index);

}  // namespace halotile::gpu
