// --json: what became of each file, for scripts.
#pragma once

#include <span>
#include <string>

#include "cli/common/command_line.hpp"
#include "cli/file_filter.hpp"
#include "cli/selection.hpp"

namespace halotile::cli {

struct Result {
  Task task;  ///< Empty for an input that could not even be listed.
  Filtered filtered = {};
  Seconds time = {};
  std::string error = {};  ///< Empty if the output was written.
};

Option json_option();

/// Throws if --json names a place that cannot be written, or one of the tasks' files.
void check_results_file(const CommandLine& line, std::span<const Task> tasks);

/// Does nothing without --json.
void write_results(const CommandLine& line, std::span<const Result> results);

}  // namespace halotile::cli
