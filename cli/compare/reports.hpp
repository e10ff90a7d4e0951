// Judges pairs of images, and tells of them in the ways that the command line asks for.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/common/command_line.hpp"
#include "cli/compare/gallery.hpp"
#include "cli/compare/result.hpp"

namespace halotile::cli::judging {

/// --ssim, --diff, --json, --junit, --html and --quiet.
std::vector<Option> report_options(const std::string& diff_placeholder, const std::string& diff_summary);

/// The same for any two paths to one file, whether or not it exists yet.
std::string identity_of(const std::filesystem::path& path);

/// Any number of threads may call `judge` at once.
class Reports {
 public:
  enum class Scope : std::uint8_t { one_pair, many };

  /// Makes the reports' folders. Throws if a report cannot be written, or would replace one of `inputs`.
  Reports(const CommandLine& line, Scope scope, const std::vector<std::filesystem::path>& inputs,
          const Gallery::Budget& budget = {});

  /// Adds the figures and pictures to `result`. One whose status is `passed` takes the comparison's verdict;
  /// any other keeps its own, and may lack an image.
  Result judge(Result result, const Frame* expected, const Frame* actual, const Tolerance& tolerance,
               int threads);

  /// Whether an image without a counterpart would be shown.
  bool shows_pictures() const { return line_.has("html"); }

  /// Prints the results, writes the reports and returns the exit code. `remark` ends the summary.
  int finish(const std::string& title, const Results& results, const std::string& remark = "") const;

 private:
  std::filesystem::path diff_path(const Result& result) const;
  void refuse_input(const std::filesystem::path& output) const;
  void print(const Results& results, const std::string& remark) const;

  const CommandLine& line_;
  Scope scope_;
  std::set<std::string> inputs_;
  Gallery gallery_;
};

}  // namespace halotile::cli::judging
