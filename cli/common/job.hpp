// What filtering and `verify` share: inputs, steps, and where to run them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "cli/common/command_line.hpp"
#include "halotile/io.hpp"
#include "halotile/pipeline.hpp"

namespace halotile::cli {

/// --border, --device, --threads and --max-pixels.
std::vector<Option> job_options();

///   const CommandLine line(arguments, job_options());
///   const Job job(line);
///   job.start_device();
///   const Picture picture = job.read(inputs_of(line).front());
struct Job {
  Pipeline pipeline;
  RunOptions run;
  std::int64_t max_pixels;

  /// Throws InvalidArgument, naming the step or option.
  explicit Job(const CommandLine& line);

  /// Starts a GPU that was asked for by name. Throws DeviceUnavailable.
  void start_device() const;
  Picture read(const std::filesystem::path& input) const;
};

/// Throws InvalidArgument if there is none.
const std::vector<std::string>& inputs_of(const CommandLine& line);
/// Throws InvalidArgument, with `advice` if there are several.
std::filesystem::path only_input_of(const CommandLine& line, std::string_view advice);

Option max_pixels_option();
std::int64_t max_pixels_of(const CommandLine& line);

}  // namespace halotile::cli
