// Splits a command's arguments into files, steps and options.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace halotile::cli {

using Arguments = std::span<const std::string>;

struct Option {
  std::string name;         ///< Without dashes.
  std::string placeholder;  ///< Empty for a flag.
  std::string summary;
  std::string letter = {};  ///< Of the short form, if there is one.
  /// What completion offers, where the placeholder is not FILE, DIR or "one|other".
  std::vector<std::string> choices = {};
  bool repeats = false;  ///< It may be given several values, which `texts` returns.
};

struct StepText {
  std::string name;
  std::string argument;
};

class CommandLine {
 public:
  enum Steps : std::uint8_t { with_steps, without_steps };

  /// Knows `--help` besides `options`. Throws InvalidArgument, with the nearest name for an unknown one.
  CommandLine(Arguments arguments, std::span<const Option> options, Steps steps = with_steps);

  const std::vector<std::string>& files() const { return files_; }
  const std::vector<StepText>& steps() const { return steps_; }

  bool has(const std::string& option) const { return values_.contains(option); }
  std::optional<std::string> text(const std::string& option) const;
  std::vector<std::string> texts(const std::string& option) const;
  /// Throws InvalidArgument unless it is a whole number in the range.
  std::optional<std::int64_t> number(const std::string& option, std::int64_t least, std::int64_t most) const;

 private:
  std::vector<std::string> files_;
  std::vector<StepText> steps_;
  std::map<std::string, std::string> values_;
  std::map<std::string, std::vector<std::string>> repeated_;
};

/// The names and aliases of all steps.
std::vector<std::string> step_names();

std::vector<Option> joined(std::initializer_list<std::vector<Option>> groups);

/// As in "-o, --output FILE".
std::string form_of(const Option& option);
/// The lines that a command's help gives its options.
std::string describe(std::span<const Option> options);

}  // namespace halotile::cli
