#include <fmt/core.h>

#include <cstdlib>
#include <exception>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/common/messages.hpp"
#include "halotile/error.hpp"
#include "halotile/io.hpp"

namespace halotile::cli {
namespace {

int dispatch(Arguments arguments) {
  if (arguments.empty()) {
    throw InvalidArgument("nothing to do. Try halotile photo.jpg --gaussian 2 -o soft.jpg, or halotile help");
  }
  const std::string& first = arguments.front();
  if (first == "help" && arguments.size() == 2 && find_command(arguments[1]) != nullptr) {
    return find_command(arguments[1])->run(std::vector<std::string>{"--help"});
  }
  if (const Command* command = find_command(first)) return command->run(arguments.subspan(1));

  std::vector<std::string> names;
  names.reserve(commands().size());
  for (const Command& command : commands()) names.push_back(command.name);
  const std::string guess = first.find_first_of("-./") == std::string::npos ? nearest(first, names) : "";
  if (!guess.empty() && !std::filesystem::exists(first)) {
    throw InvalidArgument(fmt::format("there is no command or file '{}'; did you mean {}?", first, guess));
  }
  return run_filter(arguments);
}

/// oneTBB's workers start one another, and nothing catches what they throw when memory is short.
[[noreturn]] void on_terminate() {
  abandon_writes();  // Also holds any other thread that ends up here.
  if (!std::current_exception()) std::abort();
  std::_Exit(run_and_report([]() -> int { std::rethrow_exception(std::current_exception()); }));
}

}  // namespace
}  // namespace halotile::cli

int main(int argc, char** argv) {
  namespace cli = halotile::cli;
  std::set_terminate(cli::on_terminate);
  return cli::run_and_report([&] { return cli::dispatch(std::vector<std::string>(argv + 1, argv + argc)); });
}
