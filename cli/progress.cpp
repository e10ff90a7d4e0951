#include "cli/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

#include "cli/common/messages.hpp"

namespace halotile::cli {

Progress::Progress(std::size_t total, bool wanted)
    : total_(total), shown_(wanted && ::isatty(STDERR_FILENO) != 0) {
  draw();
}

void Progress::say(std::string_view label, std::string_view message) {
  const std::scoped_lock lock(mutex_);
  erase();
  cli::say(label, message);
  draw();
}

void Progress::finish_one() {
  constexpr std::chrono::milliseconds kRedraw{100};
  const std::scoped_lock lock(mutex_);
  if (++finished_ == 1 || Clock::now() - drawn_ >= kRedraw) draw();
}

void Progress::draw() {
  if (!shown_) return;
  drawn_ = Clock::now();
  std::string line = fmt::format("{} of {} files", finished_, total_);
  if (finished_ != 0) {
    const double each =
        std::chrono::duration<double>(drawn_ - start_).count() / static_cast<double>(finished_);
    const long left = std::lround(std::ceil(each * static_cast<double>(total_ - finished_)));
    line += fmt::format(", {}:{:02}:{:02} left", left / 3600, left / 60 % 60, left % 60);
  }
  if (line.size() < width_) line.resize(width_, ' ');
  width_ = line.size();
  std::fputs(("\r" + line).c_str(), stderr);
}

void Progress::erase() {
  if (width_ != 0) std::fprintf(stderr, "\r%*s\r", static_cast<int>(width_), "");
  width_ = 0;
}

}  // namespace halotile::cli
