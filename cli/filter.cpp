// halotile INPUT STEP... -o FILE, and the choice between one file and many.
#include <fmt/core.h>

#include <utility>

#include "cli/batch.hpp"
#include "cli/commands.hpp"
#include "cli/common/job.hpp"
#include "cli/common/messages.hpp"
#include "cli/file_filter.hpp"
#include "cli/output.hpp"
#include "cli/results.hpp"
#include "cli/selection.hpp"
#include "cli/signals.hpp"
#include "cli/stream.hpp"

namespace halotile::cli {

std::vector<Option> filter_options() {
  std::vector<Option> options = output_options();
  for (Option& option : selection_options()) options.push_back(std::move(option));
  for (Option& option : stream_options()) options.push_back(std::move(option));
  for (Option& option : meaning_options()) options.push_back(std::move(option));
  for (Option& option : job_options()) options.push_back(std::move(option));
  options.insert(options.end(),
                 {json_option(),
                  {"gpu-jpeg", "", "Decode and encode JPEG on the GPU; its pixels differ slightly"},
                  {"time", "", "Print how long reading, filtering and writing took"},
                  {"explain", "", "Print the device, and each step's coefficients and route"},
                  {"quiet", "", "Print no notes and no progress", "q"},
                  {"version", "", "Print the version"}});
  return options;
}

void filter_one(const CommandLine& line, const Job& job, const Source& input, const Output& output,
                Stopwatch& stopwatch) {
  Result result{{input.name, output.sink().name}};
  check_results_file(line, {&result.task, 1});
  FileFilter filter(job, line.has("explain") ? FileFilter::Explain::plainly : FileFilter::Explain::no);
  try {
    Lane lane(job.run);
    result.filtered = filter.run(input, output, lane, stopwatch);
  } catch (const std::exception& error) {
    result.error = message_of(error);
    write_results(line, {&result, 1});
    throw;
  }
  result.time = stopwatch.total();
  for (const std::string& note : result.filtered.notes) {
    if (!line.has("quiet")) say("note", note);
  }
  if (line.has("time")) say("time", stopwatch.report());
  write_results(line, {&result, 1});
}

int run_filter(Arguments arguments) {
  const CommandLine line(arguments, filter_options());
  if (line.has("help")) return print_help(arguments);
  if (line.has("version")) {
    fmt::print("halotile {}\n", HALOTILE_VERSION);
    return kDone;
  }

  const Job job(line);
  if (is_stream(line)) return run_stream(line, job);
  if (is_batch(line)) return run_batch(line, job);

  const std::filesystem::path input =
      only_input_of(line, "Name the output with -o, or a folder for many with -d");
  const Output output(line, input);
  clean_up_on_signals();
  Stopwatch stopwatch;
  job.start_device();
  if (job.run.device.kind == Device::Kind::cuda) stopwatch.lap("GPU start");
  filter_one(line, job, input, output, stopwatch);
  return kDone;
}

}  // namespace halotile::cli
