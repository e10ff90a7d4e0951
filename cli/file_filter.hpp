// One file's way from input to output.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "cli/common/job.hpp"
#include "cli/output.hpp"
#include "cli/stopwatch.hpp"

namespace halotile::cli {

/// Any number of threads may run one at once.
class FileFilter {
 public:
  enum class Explain : std::uint8_t { no, plainly, under_name };

  FileFilter(Job job, Explain explain) : job_(std::move(job)), explain_(explain) {}

  /// Reads, filters and writes. Returns the notes for the user.
  std::vector<std::string> run(const std::filesystem::path& input, const Output& output,
                               Stopwatch& stopwatch);

 private:
  Pipeline pipeline_for(const Fitting& fitting);

  Job job_;
  Explain explain_;
  std::mutex mutex_;
  std::map<std::string, Pipeline> fitted_;  ///< By the fitting's note, which spells out its steps.
};

}  // namespace halotile::cli
