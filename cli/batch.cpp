// Each thread takes one file at a time from input to output. So decoding, filtering and encoding overlap,
// and memory grows with the threads but not with the files.
#include "cli/batch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <set>

#include "cli/common/messages.hpp"
#include "cli/common/tasks.hpp"
#include "cli/file_filter.hpp"
#include "cli/progress.hpp"
#include "cli/results.hpp"
#include "cli/selection.hpp"
#include "cli/signals.hpp"
#include "halotile/error.hpp"
#include "kernels/cpu/schedule.hpp"
#include "lib/frames/shortage.hpp"

namespace halotile::cli {
namespace {

class Batch {
 public:
  Batch(const CommandLine& line, const Job& job, const Output& output, const std::vector<Task>& tasks)
      : line_(line),
        output_(output),
        tasks_(tasks),
        progress_(tasks.size(), !line.has("quiet") && !line.has("explain")) {
    Job on_one = job;
    for (const Device device : job.devices) {
      on_one.run.device = device;
      filters_.emplace_back(on_one,
                            line.has("explain") ? FileFilter::Explain::under_name : FileFilter::Explain::no);
    }
  }

  /// Returns a result for each task.
  std::vector<Result> run(int workers) {
    std::vector<Result> results(tasks_.size());
    on_threads(workers, [&] {
      FileFilter& on_device = filters_[workers_++ % filters_.size()];
      Lane lane(on_device.options());
      for (std::size_t i = next_++; i < tasks_.size(); i = next_++)
        results[i] = attempt(tasks_[i], on_device, lane);
    });
    return results;
  }

 private:
  Result attempt(const Task& task, FileFilter& on_device, Lane& lane) {
    Result result{task};
    try {
      with_typed_shortages([&] { filter(result, on_device, lane); });
    } catch (const std::exception& error) {
      const std::string name = task.input.string() + ": ";
      result.error = message_of(error);
      progress_.say("error",
                    result.error.starts_with("cannot read " + name) ? result.error : name + result.error);
    }
    progress_.finish_one();
    return result;
  }

  void filter(Result& result, FileFilter& on_device, Lane& lane) {
    const Task& task = result.task;
    make_folder(task.output.parent_path());
    Stopwatch stopwatch;
    result.filtered = on_device.run(task.input, output_.at(task.output), lane, stopwatch);
    result.time = stopwatch.total();
    for (const std::string& note : result.filtered.notes) {
      const std::scoped_lock lock(mutex_);
      if (!line_.has("quiet") && notes_said_.insert(note).second) progress_.say("note", note);
    }
    if (line_.has("time")) progress_.say("time", task.input.string() + ": " + stopwatch.report());
  }

  const CommandLine& line_;
  const Output& output_;
  const std::vector<Task>& tasks_;
  std::deque<FileFilter> filters_;  // One for each device.
  Progress progress_;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<std::size_t> workers_ = 0;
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
  check_results_file(line, selection.tasks);

  const int threads = kernels::cpu::usable_threads(job.run.threads);
  const std::size_t most_workers = std::max<std::size_t>(threads, job.devices.size());
  const int workers = static_cast<int>(std::clamp<std::size_t>(selection.tasks.size(), 1, most_workers));
  job.run.threads = std::max(threads / workers, 1);
  job.run.frames = std::ssize(selection.tasks) / workers;
  std::vector<Result> results = Batch(line, job, output, selection.tasks).run(workers);
  for (const std::string& error : selection.errors) results.push_back({.task = {}, .error = error});
  write_results(line, results);

  const std::size_t written = std::ranges::count(results, "", &Result::error);
  const std::size_t failed = results.size() - written;
  if (failed != 0 || !line.has("quiet")) {
    say("done", fmt::format("{} written, {} failed{}", written, failed, selection.left_out));
  }
  return failed == 0 ? kDone : kFailed;
}

}  // namespace halotile::cli
