#pragma once

#include "halotile/pipeline.hpp"
#include "lib/pipeline/program.hpp"

namespace halotile {

/// The CPU or a numbered GPU. Throws DeviceUnavailable if the GPU that the run needs is not there.
Device choose_device(const Passes& passes, const ConstView& in, const ConstView& out,
                     const RunOptions& options);

}  // namespace halotile
