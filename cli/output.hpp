// Where a result goes, and what it takes to fit there.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/common/command_line.hpp"
#include "halotile/filters.hpp"
#include "halotile/io.hpp"

namespace halotile::cli {

/// -o, --in-place, --format, --quality and --strip.
std::vector<Option> output_options();

/// What -o or --in-place names. Throws InvalidArgument if that is the input by mistake, or a terminal.
std::filesystem::path output_path_of(const CommandLine& line, const std::filesystem::path& input);
/// Standard output for "-".
Sink sink_at(const std::filesystem::path& path);

class Output {
 public:
  /// Throws what can be known before the input is read.
  Output(const CommandLine& line, const std::filesystem::path& input);

  /// The settings that many outputs share. Without --format each has its input's format, and --quality
  /// goes to those that take it.
  static Output for_many(const CommandLine& line);
  /// These settings for one file. Throws FileError if it cannot be written.
  Output at(const std::filesystem::path& path) const;

  /// Standard output for `-o -`.
  Sink sink() const;
  FileFormat format_for(const FileInfo& input) const;
  WriteOptions options_for(const FileInfo& input) const;

 private:
  Output(std::filesystem::path path, const CommandLine& line);

  void check_quality(FileFormat format) const;

  std::filesystem::path path_;
  std::optional<FileFormat> format_;  ///< The input's unless given.
  std::optional<int> quality_;
  bool strips_;
  bool mixed_formats_ = false;
};

struct Fitting {
  std::vector<Step> steps;  ///< To run after the user's.
  std::string note;         ///< What they lose and how to keep it; empty without steps.
};

/// Brings a result to a depth that `format` holds. Throws InvalidArgument where only the user can say how.
Fitting fit_to_format(Type input, Shape result, FileFormat format, int images = 1);

}  // namespace halotile::cli
