// Each thread takes one file at a time from input to output. So decoding, filtering and encoding overlap,
// and memory grows with the threads but not with the files.
#include "cli/batch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>
#include <set>
#include <system_error>
#include <thread>

#include "cli/common/messages.hpp"
#include "cli/file_filter.hpp"
#include "cli/progress.hpp"
#include "cli/selection.hpp"
#include "cli/signals.hpp"
#include "halotile/error.hpp"
#include "kernels/cpu/schedule.hpp"
#include "lib/frames/shortage.hpp"

namespace halotile::cli {
namespace {

namespace fs = std::filesystem;

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) throw FileError(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
}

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

class Batch {
 public:
  Batch(const CommandLine& line, const Job& job, const Output& output, const std::vector<Task>& tasks)
      : line_(line),
        output_(output),
        tasks_(tasks),
        filter_(job, line.has("explain") ? FileFilter::Explain::under_name : FileFilter::Explain::no),
        progress_(tasks.size(), !line.has("quiet") && !line.has("explain")) {}

  /// Returns how many files were written.
  std::size_t run(int workers) {
    on_threads(workers, [this] {
      for (std::size_t i = next_++; i < tasks_.size(); i = next_++) attempt(tasks_[i]);
    });
    return written_;
  }

 private:
  void attempt(const Task& task) {
    try {
      with_typed_shortages([&] { filter(task); });
    } catch (const std::exception& error) {
      const std::string name = task.input.string() + ": ";
      const std::string message = message_of(error);
      progress_.say("error", message.starts_with("cannot read " + name) ? message : name + message);
    }
    progress_.finish_one();
  }

  void filter(const Task& task) {
    make_folder(task.output.parent_path());
    Stopwatch stopwatch;
    const std::vector<std::string> notes = filter_.run(task.input, output_.at(task.output), stopwatch);
    ++written_;
    for (const std::string& note : notes) {
      const std::scoped_lock lock(mutex_);
      if (!line_.has("quiet") && notes_said_.insert(note).second) progress_.say("note", note);
    }
    if (line_.has("time")) progress_.say("time", task.input.string() + ": " + stopwatch.report());
  }

  const CommandLine& line_;
  const Output& output_;
  const std::vector<Task>& tasks_;
  FileFilter filter_;
  Progress progress_;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<std::size_t> written_ = 0;
  std::mutex mutex_;
  std::set<std::string> notes_said_;
};

}  // namespace

int run_batch(const CommandLine& line, Job job) {
  const Output output = Output::for_many(line);
  const Selection selection = select_files(line);
  clean_up_on_signals();
  job.start_device();
  for (const std::string& error : selection.errors) say("error", error);
  if (!selection.tasks.empty()) make_folder(selection.output_folder);

  const int cores = kernels::cpu::default_threads();
  const int threads = job.run.threads == 0 ? cores : std::min(job.run.threads, cores);
  const int workers = static_cast<int>(std::clamp<std::size_t>(selection.tasks.size(), 1, threads));
  job.run.threads = threads / workers;
  const std::size_t written = Batch(line, job, output, selection.tasks).run(workers);

  const std::size_t failed = selection.errors.size() + selection.tasks.size() - written;
  if (failed != 0 || !line.has("quiet")) {
    say("done", fmt::format("{} written, {} failed{}", written, failed, selection.left_out));
  }
  return failed == 0 ? kDone : kFailed;
}

}  // namespace halotile::cli
