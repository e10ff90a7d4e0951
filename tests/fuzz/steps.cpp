// A step's name, a space and its argument.
#include "tests/fuzz/fuzz.hpp"

void halotile::fuzz::try_input(std::string_view input) {
  // An argument may name a file, and must not lead out of the working folder. A fraction does not.
  for (std::size_t i = 0; i < input.size(); ++i) {
    if (input[i] == '/' && (i == 0 || input[i - 1] < '0' || input[i - 1] > '9')) return;
  }
  const std::size_t space = std::min(input.find(' '), input.size());
  const Step step = parse_step(input.substr(0, space), input.substr(std::min(space + 1, input.size())));
  require(!to_string(step).empty(), "a step can be printed");
  run_on_a_tiny_image(step);
}
