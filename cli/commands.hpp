// Each command takes the arguments after its name, and returns the exit code.
#pragma once

#include <vector>

#include "cli/common/command_line.hpp"

namespace halotile::cli {

int run_filter(Arguments arguments);
int run_info(Arguments arguments);
int run_devices(Arguments arguments);
int run_help(Arguments arguments);

std::vector<Option> filter_options();

/// Prints the page of the first step among the arguments, or the overview if there is none.
int print_help(Arguments arguments);

}  // namespace halotile::cli
