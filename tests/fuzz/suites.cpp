#include <algorithm>
#include <string>

#include "cli/compare/suite.hpp"
#include "tests/fuzz/fuzz.hpp"

void halotile::fuzz::try_input(std::string_view input) {
  std::string text(input);
  std::ranges::replace(text, '/', '_');  // The files that it names stay in the working folder.
  const cli::judging::Suite suite(saved(text), 1 << 16);
  require(!suite.cases.empty(), "a suite has a case");
}
