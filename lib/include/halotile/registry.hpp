// One description of each filter. The command line, help, validation, docs and tests are driven by it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "halotile/filters.hpp"
#include "halotile/view.hpp"

#pragma GCC visibility push(default)
namespace halotile {

struct ParameterInfo {
  std::string name;         ///< The key on the command line.
  std::string placeholder;  ///< "SIGMA", "x|y"; empty for a flag.
  std::string summary;
  std::string rule;           ///< What it may be: "from 0 to 500".
  std::string default_value;  ///< Empty where it is required or has none.
  bool main = false;          ///< Written first and without its key.
  bool required = false;
  std::vector<std::string> choices = {};  ///< The words that it takes, if it takes words.
  bool takes_file = false;                ///< It may be a file's name.
};

struct FilterInfo {
  std::string name;
  std::vector<std::string> aliases;
  std::string summary;
  std::string opencv;     ///< OpenCV's counterpart.
  std::string output;     ///< The output's type and channels, in words.
  std::string tolerance;  ///< How closely it follows OpenCV, in words.
  std::vector<ParameterInfo> parameters;
  std::vector<std::string> examples;  ///< Arguments that parse_step takes; "" for none.

  /// Whether the step is followed by an argument on the command line.
  bool takes_argument() const;
  /// As in "--gaussian SIGMA[,size=SIZE][,sigma-y=S]".
  std::string usage() const;
};

std::span<const FilterInfo> filters();
/// By name or alias; nullptr if there is none.
const FilterInfo* find_filter(std::string_view name);
const FilterInfo& info_of(const Step& step);

/// From the command line's syntax: parse_step("gaussian", "2,size=5"). A step without `border=` takes
/// `border`, or else its own default. The result is valid. Throws InvalidArgument, or FileError for a kernel
/// file that cannot be read.
Step parse_step(std::string_view name, std::string_view argument, const std::optional<Border>& border = {});
/// "reflect101", "constant:255" and so on. Throws InvalidArgument.
Border parse_border(std::string_view text);

/// The step in the command line's syntax, without defaults: "gaussian 2,size=5", "correlate '1 -1'".
std::string to_string(const Step& step);
std::string to_string(const Border& border);

/// Throws InvalidArgument or LimitExceeded with the parameter, its value, the rule and a way forward.
void validate(const Step& step);

/// The most by which a sample may differ from OpenCV's result: 0 where the two agree bit for bit.
/// `magnitude` is the largest absolute value among the input's finite samples.
double tolerance(const Step& step, const Shape& input, double magnitude);

}  // namespace halotile
#pragma GCC visibility pop
