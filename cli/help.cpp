// halotile help [STEP...], and docs/filters.md. All that they say of a step comes from the registry.
#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/common/messages.hpp"
#include "cli/manual.hpp"
#include "halotile/error.hpp"
#include "halotile/registry.hpp"

namespace halotile::cli {
namespace {

constexpr std::string_view kOverview = R"({}.

Usage:
{}
Examples:
{}
Steps run from left to right; none converts the file:
{}
Options:
{}
Exit codes: {}
)";

constexpr std::string_view kMarkdownHead = R"(# Filters

<!-- Generated from the registry: build/bin/halotile help --markdown > docs/filters.md -->

A step is `--name MAIN[,key=value|flag...]`, and steps run from left to right. Lengths are in pixels, and angles
in degrees, anticlockwise. [cli.md](cli.md) has the grammar, and [accuracy.md](accuracy.md) the arithmetic.

| Step | What it does | OpenCV |
|---|---|---|
)";

void print_overview() {
  std::string examples;
  for (const std::string_view example : kExamples) examples += fmt::format("  {}\n", example);
  std::string usages;
  for (const std::string_view usage : kUsages) usages += fmt::format("  {}\n", usage);
  for (const Command& command : commands()) {
    usages += fmt::format("  halotile {:<25}  {}\n", command.name + " " + command.operands, command.summary);
  }
  std::string steps;
  for (const FilterInfo& step : filters()) {
    const std::string value = step.takes_argument() ? step.parameters.front().placeholder : "";
    steps += fmt::format("  {:<27}  {}\n", fmt::format("--{} {}", step.name, value), step.summary);
  }
  fmt::print(kOverview, kPurpose, usages, examples, steps, describe(filter_options()), kExitCodes);
}

void print_page(const FilterInfo& step) {
  fmt::print("{}\n\n{}.{}\n\n", step.usage(), step.summary, aliases_of(step, ""));
  for (const ParameterInfo& parameter : step.parameters) {
    fmt::print("  {}\n      {}\n", form_of(parameter), sentences_of(parameter, "\n      "));
  }
  fmt::print("{}Output:    {}\nOpenCV:    {}\nTolerance: {}\n\nExamples:\n",
             step.parameters.empty() ? "" : "\n", step.output, step.opencv, step.tolerance);
  for (const std::string& argument : step.examples) fmt::print("  {}\n", example_of(step, argument));
}

std::string table_cell(std::string_view text) {
  std::string cell;
  for (const char letter : text) cell += letter == '|' ? "\\|" : std::string(1, letter);
  return cell;
}

void print_markdown_section(const FilterInfo& step) {
  fmt::print("\n## {}\n\n`{}`\n\n{}.{}\n\n", step.name, step.usage(), step.summary, aliases_of(step, "`"));
  if (!step.parameters.empty()) fmt::print("| Parameter | Meaning | Values | Default |\n|---|---|---|---|\n");
  for (const ParameterInfo& parameter : step.parameters) {
    fmt::print("| `{}` | {} | {} | {} |\n", table_cell(form_of(parameter)), table_cell(parameter.summary),
               table_cell(parameter.rule), default_of(parameter));
  }
  fmt::print("{}- Output: {}.\n- Beside OpenCV: {}.\n\n```sh\n", step.parameters.empty() ? "" : "\n",
             step.output, step.tolerance);
  for (const std::string& argument : step.examples) fmt::print("{}\n", example_of(step, argument));
  fmt::print("```\n");
}

void print_markdown() {
  fmt::print(kMarkdownHead);
  for (const FilterInfo& step : filters()) {
    fmt::print("| [`--{0}`](#{0}) | {1} | {2} |\n", step.name, table_cell(step.summary),
               table_cell(step.opencv));
  }
  std::ranges::for_each(filters(), print_markdown_section);
}

const FilterInfo& step_named(std::string_view name) {
  if (const FilterInfo* step = find_filter(name)) return *step;
  const std::string guess = nearest(name, step_names());
  throw InvalidArgument(fmt::format("there is no step '{}'{}", name,
                                    guess.empty() ? ". See halotile help" : "; did you mean " + guess + "?"));
}

}  // namespace

int print_help(Arguments arguments) {
  const auto is_step = [](const std::string& word) {
    return word.starts_with("--") && find_filter(word.substr(2)) != nullptr;
  };
  const auto step = std::ranges::find_if(arguments, is_step);
  return run_help(step == arguments.end() ? Arguments() : Arguments(step, 1));
}

int run_help(Arguments arguments) {
  if (arguments.size() > 1) throw InvalidArgument("help takes one step at most. Usage: halotile help [STEP]");
  std::string_view topic = arguments.empty() ? "help" : std::string_view(arguments.front());
  topic.remove_prefix(std::min(topic.find_first_not_of('-'), topic.size()));
  if (topic == "markdown") {
    print_markdown();
  } else if (topic == "man") {
    print_man_page();
  } else if (topic == "help" || topic == "h") {
    print_overview();
  } else {
    print_page(step_named(topic));
  }
  return kDone;
}

}  // namespace halotile::cli
