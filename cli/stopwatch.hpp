#pragma once

#include <fmt/core.h>

#include <chrono>
#include <string>
#include <string_view>
#include <utility>

namespace halotile::cli {

class Stopwatch {
 public:
  /// Gives `phase` the time since the last call.
  void lap(std::string_view phase) {
    const Clock::time_point begin = std::exchange(last_, Clock::now());
    laps_ += fmt::format("{} {:.2f} ms, ", phase, Milliseconds(last_ - begin).count());
  }
  std::string report() const {
    return fmt::format("{}total {:.2f} ms", laps_, Milliseconds(last_ - start_).count());
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Milliseconds = std::chrono::duration<double, std::milli>;

  Clock::time_point start_ = Clock::now();
  Clock::time_point last_ = start_;
  std::string laps_;
};

}  // namespace halotile::cli
