#pragma once

#include "cli/common/command_line.hpp"
#include "cli/common/job.hpp"

namespace halotile::cli {

/// Filters many files, carries on past those that fail, and returns the exit code.
int run_batch(const CommandLine& line, Job job);

}  // namespace halotile::cli
