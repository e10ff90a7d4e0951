// The messages of a run over many files, above a line that says how far it is.
#pragma once

#include <chrono>
#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>

namespace halotile::cli {

/// Any number of threads may use one at once.
class Progress {
 public:
  /// The line is drawn only if it is `wanted` and stderr is a terminal.
  Progress(std::size_t total, bool wanted);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  void say(std::string_view label, std::string_view message);
  void finish_one();

 private:
  using Clock = std::chrono::steady_clock;

  void draw();
  void erase();

  std::size_t total_;
  bool shown_;
  std::mutex mutex_;
  std::size_t finished_ = 0;
  std::size_t width_ = 0;  ///< Of what is on the screen.
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_ = start_;
};

}  // namespace halotile::cli
