// The options that loosen a comparison, for `compare` and for a suite's cases.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <vector>

#include "cli/common/command_line.hpp"
#include "halotile/compare.hpp"

namespace halotile::cli::judging {

std::vector<Option> tolerance_options();

/// By their absolute paths, so that each is read once.
using Masks = std::map<std::filesystem::path, Frame>;

/// The result has views of `masks`, to which it adds. Throws InvalidArgument, or FileError for a mask.
Tolerance tolerance_of(const CommandLine& line, std::int64_t max_pixels, Masks& masks);

}  // namespace halotile::cli::judging
