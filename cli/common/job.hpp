// What filtering and `verify` share: inputs, steps, and where to run them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "cli/common/command_line.hpp"
#include "halotile/error.hpp"
#include "halotile/io.hpp"
#include "halotile/pipeline.hpp"

namespace halotile::cli {

/// --alpha and --linear, which `verify` lacks, as OpenCV does.
std::vector<Option> meaning_options();
/// --border, --device, --threads and --max-pixels.
std::vector<Option> job_options();

///   const CommandLine line(arguments, job_options());
///   const Job job(line);
///   job.start_device();
///   const Picture picture = job.read(inputs_of(line).front());
struct Job {
  Pipeline pipeline;
  std::vector<Device> devices;  ///< That files or frames are spread over.
  RunOptions run;               ///< On the first of them.
  std::int64_t max_pixels;
  bool heeds_alpha;  ///< False under `--alpha independent`.
  bool gpu_jpeg;
  bool quiet;

  /// Throws InvalidArgument, naming the step or option.
  explicit Job(const CommandLine& line);

  /// Starts each GPU that was asked for by name. Throws DeviceUnavailable.
  void start_device() const;
  /// The meaning to give the views of an input that has `own` by its format.
  Alpha alpha_for(Alpha own) const { return heeds_alpha ? own : Alpha::independent; }
  /// Its frame has the meaning that alpha_for gives.
  Picture read(const Source& input) const;
};

/// Returns what `reading` does. A file that is past a limit is at fault, not the command.
template <class Reading>
auto blaming_file(const Reading& reading) {
  try {
    return reading();
  } catch (const LimitExceeded& error) {
    throw FileError(error.what());
  }
}

/// Throws InvalidArgument if there is none.
const std::vector<std::string>& inputs_of(const CommandLine& line);
/// Throws InvalidArgument, with `advice` if there are several.
std::filesystem::path only_input_of(const CommandLine& line, std::string_view advice);

/// Starts a GPU that is asked for by name. Throws DeviceUnavailable.
void start_device(Device device);

Option threads_option();
/// 0 stands for every core.
int threads_of(const CommandLine& line);

Option max_pixels_option();
std::int64_t max_pixels_of(const CommandLine& line);

}  // namespace halotile::cli
