// Input that is read once, from front to back: a pipe, a Y4M file or raw frames.
#pragma once

#include <vector>

#include "cli/common/command_line.hpp"
#include "cli/common/job.hpp"

namespace halotile::cli {

/// --raw.
std::vector<Option> stream_options();

bool is_stream(const CommandLine& line);
int run_stream(const CommandLine& line, const Job& job);

}  // namespace halotile::cli
