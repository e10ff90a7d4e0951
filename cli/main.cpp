#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <map>
#include <system_error>

#include "cli/commands.hpp"
#include "cli/common/messages.hpp"
#include "halotile/error.hpp"
#include "halotile/io.hpp"

namespace halotile::cli {
namespace {

/// `verify` and `bench` are programs of their own, so that this one starts without loading OpenCV.
int become_sibling(const std::string& command, Arguments arguments) {
  std::string program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("halotile-" + command);
  std::vector<char*> argv = {program.data()};
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);
  ::execv(program.c_str(), argv.data());
  throw FileError(fmt::format("cannot start {}: {}. Build the target halotile-{}", program,
                              std::generic_category().message(errno), command));
}

int dispatch(Arguments arguments) {
  static const std::map<std::string, int (*)(Arguments)> commands = {
      {"bench", [](Arguments rest) { return become_sibling("bench", rest); }},
      {"devices", run_devices},
      {"help", run_help},
      {"info", run_info},
      {"verify", [](Arguments rest) { return become_sibling("verify", rest); }},
  };
  if (arguments.empty()) {
    throw InvalidArgument("nothing to do. Try halotile photo.jpg --gaussian 2 -o soft.jpg, or halotile help");
  }
  const std::string& first = arguments.front();
  if (first == "help" && arguments.size() == 2 && commands.contains(arguments[1])) {
    return commands.at(arguments[1])(std::vector<std::string>{"--help"});
  }
  if (commands.contains(first)) return commands.at(first)(arguments.subspan(1));

  std::vector<std::string> names;
  names.reserve(commands.size());
  for (const auto& command : commands) names.push_back(command.first);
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
