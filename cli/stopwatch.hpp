#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace halotile::cli {

using Seconds = std::chrono::duration<double>;

template <class Work>
Seconds time_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::steady_clock::now() - start;
}

class Stopwatch {
 public:
  struct Lap {
    std::string_view phase;  ///< A literal.
    Seconds time;
  };

  /// Adds the time since the last call to `phase`.
  void lap(std::string_view phase) {
    const Clock::time_point begin = std::exchange(last_, Clock::now());
    add({phase, last_ - begin});
  }

  /// The same for phases that went on side by side, and timed themselves.
  void overlapping_laps(std::initializer_list<Lap> laps) {
    last_ = Clock::now();
    for (const Lap& part : laps) add(part);
  }

  Seconds total() const { return last_ - start_; }

  std::string report() const {
    std::string text;
    for (const auto& [phase, time] : laps_) text += fmt::format("{} {:.2f} ms, ", phase, 1e3 * time.count());
    return fmt::format("{}total {:.2f} ms", text, 1e3 * total().count());
  }

 private:
  using Clock = std::chrono::steady_clock;

  void add(const Lap& part) {
    const auto known = std::ranges::find(laps_, part.phase, &Lap::phase);
    if (known == laps_.end()) return laps_.push_back(part);
    known->time += part.time;
  }

  Clock::time_point start_ = Clock::now();
  Clock::time_point last_ = start_;
  std::vector<Lap> laps_;
};

}  // namespace halotile::cli
