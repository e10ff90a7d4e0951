// halotile INPUT STEP... -o FILE
#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <utility>

#include "cli/commands.hpp"
#include "cli/common/job.hpp"
#include "cli/common/messages.hpp"
#include "cli/output.hpp"
#include "cli/signals.hpp"

namespace halotile::cli {
namespace {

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

Pipeline followed_by(const Pipeline& pipeline, const std::vector<Step>& more) {
  std::vector<Step> steps = pipeline.steps();
  steps.insert(steps.end(), more.begin(), more.end());
  return Pipeline(std::move(steps));
}

void filter_file(const Job& job, const Output& output, const CommandLine& line, Stopwatch& stopwatch) {
  Picture picture = job.read_input();
  const FileInfo& info = picture.info;
  stopwatch.lap("read");

  const FileFormat format = output.format_for(info);
  const Fitting fitting = fit_to_format(info.shape.type, job.pipeline.output_of(info.shape), format);
  const Pipeline pipeline = followed_by(job.pipeline, fitting.steps);
  if (line.has("explain")) std::fputs(pipeline.explain(picture.frame, job.run).c_str(), stderr);

  // An edge filter would otherwise make an opaque picture invisible. Arrays have no alpha.
  const bool stays_opaque =
      info.format != FileFormat::npy && format != FileFormat::npy && has_opaque_alpha(picture.frame);
  picture.frame = pipeline(picture.frame, job.run);
  if (stays_opaque) make_opaque(picture.frame);
  stopwatch.lap("filter");

  write(output.path(), picture.frame, output.options_for(info));
  stopwatch.lap("write");

  if (line.has("quiet")) return;
  if (!fitting.note.empty()) say("note", fitting.note);
  if (info.attachments) {
    say("note", fmt::format("{} has further pictures or a video attached by its camera; the output has none",
                            job.input.string()));
  }
}

}  // namespace

std::vector<Option> filter_options() {
  std::vector<Option> options = output_options();
  for (Option& option : job_options()) options.push_back(std::move(option));
  options.insert(options.end(), {{"time", "", "Print how long reading, filtering and writing took"},
                                 {"explain", "", "Print the device, and each step's coefficients and route"},
                                 {"quiet", "", "Print no notes", "q"},
                                 {"version", "", "Print the version"}});
  return options;
}

int run_filter(Arguments arguments) {
  const CommandLine line(arguments, filter_options());
  if (line.has("help")) return print_help(arguments);
  if (line.has("version")) {
    fmt::print("halotile {}\n", HALOTILE_VERSION);
    return kDone;
  }

  const Job job(line);
  const Output output(line, job.input);
  clean_up_on_signals();
  Stopwatch stopwatch;
  job.start_device();
  if (job.run.device.kind == Device::Kind::cuda) stopwatch.lap("GPU start");
  filter_file(job, output, line, stopwatch);
  if (line.has("time")) say("time", stopwatch.report());
  return kDone;
}

}  // namespace halotile::cli
