// halotile help --man, from the registry and the tables of commands and options.
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/manual.hpp"

namespace halotile::cli {
namespace {

constexpr std::string_view kDescription[] = {
    "Steps run from left to right, and with none the file is only converted. A step is "
    "--name MAIN[,key=value|flag...]. Lengths are in pixels, and angles in degrees, anticlockwise. A kernel "
    "that "
    "parses as numbers is inline, as in '1 2 1; 2 4 2; 1 2 1'; anything else names a text file.",
    "An input is known by its content, and the output's extension chooses its format. An output is written "
    "beside "
    "its target and renamed, so a failure leaves the old file whole.",
    "An INPUT of - is standard input: one image, or a stream of PNM, PAM, Y4M or raw frames, which are "
    "filtered in "
    "constant memory."};

/// A line that roff prints as it is, so that it can be pasted into a shell.
void print_text(std::string_view text) {
  std::string line = "\\&";
  for (const char letter : text) {
    line += letter == '\\'   ? "\\e"
            : letter == '-'  ? "\\-"
            : letter == '\'' ? "\\(aq"
            : letter == '^'  ? "\\(ha"
            : letter == ','  ? ",\\:"  // A long usage may break here.
                             : std::string(1, letter);
  }
  fmt::print("{}\n", line);
}

void print_item(std::string_view tag, std::string_view text) {
  fmt::print(".TP\n.B\n");
  print_text(tag);
  print_text(text);
}

void print_lines(const auto& lines) {
  for (const std::string_view line : lines) {
    print_text(line);
    fmt::print(".br\n");
  }
}

void print_options(const std::vector<Option>& options) {
  for (const Option& option : options) print_item(form_of(option), option.summary + ".");
}

void print_step(const FilterInfo& step) {
  print_item(step.usage(), fmt::format("{}.{} Output: {}. OpenCV: {}.", step.summary, aliases_of(step, ""),
                                       step.output, step.opencv));
  fmt::print(".RS\n");
  for (const ParameterInfo& parameter : step.parameters) {
    print_item(form_of(parameter), sentences_of(parameter, " "));
  }
  fmt::print(".PP\n");
  print_text(example_of(step, step.examples.front()));
  fmt::print(".RE\n");
}

}  // namespace

void print_man_page() {
  // Without a date, so that builds are reproducible.
  fmt::print(".TH HALOTILE 1 \"\" \"halotile {}\"\n.nh\n.ad l\n", HALOTILE_VERSION);
  fmt::print(".SH NAME\nhalotile \\- {}\n.SH SYNOPSIS\n", kPurpose);
  print_lines(kUsages);
  print_text("halotile COMMAND [ARGUMENT...]");
  fmt::print(".SH DESCRIPTION\n");
  for (const std::string_view paragraph : kDescription) {
    fmt::print(".PP\n");
    print_text(paragraph);
  }
  fmt::print(".SH OPTIONS\n");
  print_options(filter_options());
  fmt::print(".SH STEPS\n");
  for (const FilterInfo& step : filters()) print_step(step);
  fmt::print(".SH COMMANDS\nEach also takes \\-\\-help.\n");
  for (const Command& command : commands()) {
    print_item(fmt::format("halotile {} {}", command.name, command.operands), command.summary + ".");
    fmt::print(".RS\n");
    print_options(command.options());
    fmt::print(".RE\n");
  }
  fmt::print(".SH EXIT STATUS\n{}\n.SH EXAMPLES\n", kExitCodes);
  print_lines(kExamples);
}

}  // namespace halotile::cli
