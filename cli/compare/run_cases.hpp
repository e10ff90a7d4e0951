#pragma once

#include <cstddef>
#include <functional>

#include "cli/common/command_line.hpp"
#include "cli/compare/result.hpp"

namespace halotile::cli::judging {

/// Takes a case's index and its share of the threads, and adds to the case's results.
using CaseWork = std::function<void(std::size_t, int, Results&)>;

/// Runs the cases side by side, and joins their results in order. What `work` throws becomes one more result.
Results run_cases(const CommandLine& line, const Results& cases, const CaseWork& work);

}  // namespace halotile::cli::judging
