// Runs that are too large for their device's memory.
#pragma once

#include <cstddef>

#include "halotile/pipeline.hpp"
#include "lib/pipeline/program.hpp"

namespace halotile {

/// The most that running `program` on the whole of `in` takes on its device, beside the two views.
std::size_t working_bytes(const Program& program, const ConstView& in, const ConstView& out);

/// Gives the bytes of `program`, which is `pipeline`'s, within the options' budget and the GPU's free memory.
/// Waits. Throws OutOfMemory, before `out` is touched, if no strip is small enough.
void run_in_strips(const Pipeline& pipeline, const Program& program, const ConstView& in, const View& out,
                   const RunOptions& options);

}  // namespace halotile
