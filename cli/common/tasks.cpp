#include "cli/common/tasks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

#include "halotile/error.hpp"
#include "kernels/cpu/schedule.hpp"

namespace halotile::cli {

namespace fs = std::filesystem;

void on_threads(int count, const std::function<void()>& work) {
  std::vector<std::jthread> others;
  for (int i = 1; i < count; ++i) {
    try {
      others.emplace_back(work);
    } catch (const std::system_error&) {
      break;  // Those that did start do it all.
    }
  }
  work();
}

void for_each_task(std::size_t count, int threads, const std::function<void(std::size_t, int)>& work) {
  threads = kernels::cpu::usable_threads(threads);
  const int workers = static_cast<int>(std::clamp<std::size_t>(count, 1, threads));
  std::vector<std::exception_ptr> errors(count);
  std::atomic<std::size_t> next = 0;
  on_threads(workers, [&] {
    for (std::size_t i = next++; i < count; i = next++) {
      try {
        work(i, threads / workers);
      } catch (...) {
        errors[i] = std::current_exception();
      }
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

fs::path destination_of(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int link = 0; link < kMostLinks && fs::is_symlink(path, error); ++link) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
  if (error) return path;  // The write will fail, and say why.
  return resolved;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) throw FileError(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
}

}  // namespace halotile::cli
