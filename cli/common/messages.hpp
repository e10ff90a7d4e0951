// What the programs say on stderr, and how they end.
#pragma once

#include <exception>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace halotile::cli {

inline constexpr int kDone = 0;
inline constexpr int kImagesDiffer = 1;
inline constexpr int kBadUsage = 2;
inline constexpr int kFailed = 3;  ///< A file or a device failed, or memory ran out.

/// Returns what `work` returns. If it throws, or stdout fails, prints the cause and returns the exit code.
int run_and_report(const std::function<int()>& work);

/// The cause, with a way forward if memory ran out.
std::string message_of(const std::exception& error);

/// Prints "LABEL: MESSAGE" as one line.
void say(std::string_view label, std::string_view message);

/// With control characters spelt out, so that a file's name cannot steer the terminal or forge a line.
std::string printable(std::string_view text);

/// The name that `word` is a misspelling or the beginning of; empty if none is near.
std::string nearest(std::string_view word, std::span<const std::string> names);

}  // namespace halotile::cli
