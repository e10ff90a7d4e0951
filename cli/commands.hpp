// Each command takes the arguments after its name, and returns the exit code.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/common/command_line.hpp"

namespace halotile::cli {

/// A word that may follow `halotile`. Dispatch, help, completion and the man page read the one table.
struct Command {
  std::string name;
  std::string operands;  ///< As in "INPUT STEP...".
  std::string summary;
  int (*run)(Arguments);
  std::vector<Option> (*options)() = [] { return std::vector<Option>(); };
};

std::span<const Command> commands();
/// nullptr if there is none.
const Command* find_command(std::string_view name);

int run_filter(Arguments arguments);
int run_info(Arguments arguments);
int run_devices(Arguments arguments);
int run_completion(Arguments arguments);
int run_help(Arguments arguments);

std::vector<Option> filter_options();

/// Prints the page of the first step among the arguments, or the overview if there is none.
int print_help(Arguments arguments);

}  // namespace halotile::cli
