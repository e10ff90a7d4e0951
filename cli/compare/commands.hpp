// halotile compare and halotile golden.
#pragma once

#include <vector>

#include "cli/common/command_line.hpp"

namespace halotile::cli::judging {

int run_compare(Arguments arguments);
int run_golden(Arguments arguments);

std::vector<Option> compare_options();
std::vector<Option> golden_options();

}  // namespace halotile::cli::judging
