#include "cli/common/messages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <numeric>
#include <system_error>
#include <utility>
#include <vector>

#include "halotile/error.hpp"
#include "lib/frames/shortage.hpp"

namespace halotile::cli {
namespace {

constexpr std::string_view kMemoryAdvice = "Free some memory, or filter a smaller image";

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> costs(to.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t i = 1; i < costs.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(costs[i], std::min({replaced, costs[i] + 1, costs[i - 1] + 1}));
    }
  }
  return costs.back();
}

}  // namespace

int run_and_report(const std::function<int()>& work) {
  try {
    const int code = with_typed_shortages(work);
    if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "standard output");
    return code;
  } catch (const InvalidArgument& error) {
    say("error", error.what());
    return kBadUsage;
  } catch (const std::exception& error) {
    say("error", message_of(error));
  }
  return kFailed;
}

std::string message_of(const std::exception& error) {
  const std::string_view cause = error.what();
  const bool needs_advice = dynamic_cast<const OutOfMemory*>(&error) != nullptr && !cause.ends_with('.');
  return needs_advice ? fmt::format("{}. {}", cause, kMemoryAdvice) : std::string(cause);
}

void say(std::string_view label, std::string_view message) {
  std::fflush(stdout);  // Keeps the order where both go to one place.
  std::fputs(fmt::format("{}: {}\n", label, printable(message)).c_str(), stderr);
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    shown += code < 0x20 || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  return shown;
}

std::string nearest(std::string_view word, std::span<const std::string> names) {
  std::string best;
  std::size_t least = word.size() <= 4 ? 2 : 3;
  for (const std::string& name : names) {
    const bool shares_beginning =
        std::min(word.size(), name.size()) >= 3 && (name.starts_with(word) || word.starts_with(name));
    const std::size_t distance = shares_beginning ? 1 : edit_distance(word, name);
    if (distance >= least) continue;
    best = name;
    least = distance;
  }
  return best;
}

}  // namespace halotile::cli
