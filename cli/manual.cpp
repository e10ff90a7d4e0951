#include "cli/manual.hpp"

#include <fmt/core.h>

#include "halotile/io.hpp"
#include "halotile/pipeline.hpp"

namespace halotile::cli {

std::string example_of(const FilterInfo& step, const std::string& argument) {
  const bool needs_quotes = argument.find_first_of(" ;") != std::string::npos;
  const std::string word = needs_quotes       ? fmt::format(" '{}'", argument)
                           : argument.empty() ? ""
                                              : " " + argument;
  const Type result = Pipeline{parse_step(step.name, argument)}.output_of({1920, 1080}).type;
  return fmt::format("halotile in.png --{}{} -o out.{}", step.name, word,
                     holds(FileFormat::png, result) ? "png" : "npy");
}

std::string form_of(const ParameterInfo& parameter) {
  if (parameter.main) return parameter.placeholder;
  return parameter.placeholder.empty() ? parameter.name : parameter.name + "=" + parameter.placeholder;
}

std::string default_of(const ParameterInfo& parameter) {
  return parameter.required ? "required" : parameter.placeholder.empty() ? "" : parameter.default_value;
}

std::string sentences_of(const ParameterInfo& parameter, std::string_view between) {
  std::string text = parameter.summary + ".";
  if (!parameter.rule.empty()) text += fmt::format("{}Values: {}.", between, parameter.rule);
  if (!parameter.required && !default_of(parameter).empty()) {
    text += fmt::format("{}Default: {}.", between, default_of(parameter));
  }
  return text;
}

std::string aliases_of(const FilterInfo& step, std::string_view quote) {
  std::string text;
  for (const std::string& alias : step.aliases) text += fmt::format(" Also {0}--{1}{0}.", quote, alias);
  return text;
}

}  // namespace halotile::cli
