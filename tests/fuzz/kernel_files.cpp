#include "tests/fuzz/fuzz.hpp"

void halotile::fuzz::try_input(std::string_view input) {
  const char* const name = input.size() % 4 == 0 ? "separable" : "correlate";
  run_on_a_tiny_image(parse_step(name, saved(input).string()));
}
