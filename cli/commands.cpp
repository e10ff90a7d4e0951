#include "cli/commands.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "cli/common/job.hpp"
#include "cli/compare/commands.hpp"
#include "halotile/error.hpp"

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

}  // namespace

std::span<const Command> commands() {
  static const std::vector<Command> table = {
      {"compare", "EXPECTED ACTUAL", "Two images or two folders, with reports", judging::run_compare,
       judging::compare_options},
      {"golden", "SUITE", "A suite's cases against their golden images", judging::run_golden,
       judging::golden_options},
      {"verify", "INPUT STEP...", "Each device beside OpenCV: differences and times",
       [](Arguments rest) { return become_sibling("verify", rest); }, job_options},
      {"bench", "", "Speed beside a plain copy and other libraries",
       [](Arguments rest) { return become_sibling("bench", rest); }},
      {"info", "FILE...", "Format, size and type", run_info, [] { return std::vector{max_pixels_option()}; }},
      {"devices", "", "What each GPU offers, or why none is usable", run_devices},
      {"completion", "bash|zsh|fish", "The script that completes commands in that shell", run_completion},
      {"help", "[STEP]", "The overview, or a step's parameters and examples", run_help},
  };
  return table;
}

const Command* find_command(std::string_view name) {
  const auto found = std::ranges::find(commands(), name, &Command::name);
  return found == commands().end() ? nullptr : &*found;
}

}  // namespace halotile::cli
