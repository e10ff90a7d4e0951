// Which files a run over many takes, and where each result goes.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "cli/common/command_line.hpp"

namespace halotile::cli {

/// -d, -r, --skip-existing and --shard.
std::vector<Option> selection_options();

/// Whether the command is one for many files, even if it finds only one.
bool is_batch(const CommandLine& line);

struct Task {
  std::filesystem::path input;
  std::filesystem::path output;
};

struct Selection {
  std::filesystem::path output_folder;  ///< Empty with --in-place.
  std::vector<Task> tasks;
  std::vector<std::string> errors;  ///< Inputs that are missing, and folders that are unreadable.
  std::string left_out;             ///< Counts for the summary, each after ", ".
};

/// Changes no file. Throws InvalidArgument if there is no image, or if an output would replace an input or
/// another output, in any shard.
Selection select_files(const CommandLine& line);

}  // namespace halotile::cli
