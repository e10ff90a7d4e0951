// A suite's file. docs/golden-tests.md describes it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "cli/common/job.hpp"
#include "cli/compare/rules.hpp"

namespace halotile::cli::judging {

struct Case {
  std::size_t line = 0;
  std::string name;             ///< The golden image, as the suite spells it.
  std::string source;           ///< The input and the steps, for reports.
  std::filesystem::path input;  ///< Both from the working folder.
  std::filesystem::path golden;
  Job job;
  Tolerance tolerance;
};

struct Suite {
  std::vector<Case> cases;  ///< At least one. No golden image is another's, an input or a mask.
  Masks masks;

  /// Changes the working folder for a moment, so no other thread may be using it. Throws InvalidArgument and
  /// FileError, with the line.
  Suite(const std::filesystem::path& path, std::int64_t max_pixels);
};

}  // namespace halotile::cli::judging
