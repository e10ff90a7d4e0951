#include "cli/common/command_line.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "cli/common/messages.hpp"
#include "halotile/error.hpp"
#include "halotile/registry.hpp"

namespace halotile::cli {
namespace {

/// A number or a kernel may begin with a minus; an option goes on with a letter or another.
bool looks_like_option(std::string_view word) {
  return word.starts_with("--") ||
         (word.size() == 2 && word[0] == '-' && std::isalpha(word[1], std::locale::classic()));
}

/// CLI11 takes a flag's text only after "=", and would keep the "=" of "-o=FILE" in the name.
std::string respelled(std::string word) {
  if (word.starts_with("-o=")) return "--output" + word.substr(2);
  const std::size_t comma = word.find(',');
  if (comma == std::string::npos || !word.starts_with("--")) return word;
  const FilterInfo* step = find_filter(word.substr(2, comma - 2));
  if (step != nullptr && !step->takes_argument()) word[comma] = '=';
  return word;
}

[[noreturn]] void refuse_unknown(const std::string& word, std::span<const Option> known,
                                 std::span<const StepText> steps) {
  const std::string name = word.substr(0, word.find('='));
  const std::string bare = name.substr(std::min(name.find_first_not_of('-'), name.size()));
  for (const StepText& step : steps) {
    const FilterInfo& info = *find_filter(step.name);
    const auto key = std::ranges::find(info.parameters, bare, &ParameterInfo::name);
    if (key == info.parameters.end() || key->main || bare == "border") continue;
    throw InvalidArgument(fmt::format("there is no option {}; {} is written after a comma. Usage: {}", name,
                                      bare, info.usage()));
  }
  std::vector<std::string> names;
  for (const Option& option : known) names.push_back(option.name);
  const std::string guess = nearest(bare, names);
  throw InvalidArgument(
      fmt::format("there is no step or option {}{}", name,
                  guess.empty() ? ". See halotile help" : fmt::format("; did you mean --{}?", guess)));
}

[[noreturn]] void refuse_missing_value(const Option& option) {
  const FilterInfo* step = find_filter(option.name);
  throw InvalidArgument(
      fmt::format("--{} needs a value. Usage: {}", option.name,
                  step != nullptr ? step->usage() : fmt::format("--{} {}", option.name, option.placeholder)));
}

std::vector<Option> steps_as_options() {
  std::vector<Option> options;
  for (const std::string& name : step_names()) {
    options.push_back({name, find_filter(name)->takes_argument() ? "VALUE" : "", ""});
  }
  return options;
}

void declare(CLI::App& app, const Option& option) {
  const std::string names = (option.letter.empty() ? "--" : "-" + option.letter + ",--") + option.name;
  const bool is_step = find_filter(option.name) != nullptr;
  CLI::Option* declared = option.placeholder.empty() ? app.add_flag(names)->disable_flag_override(!is_step)
                                                     : app.add_option(names)->type_name(option.placeholder);
  declared->take_all();
}

}  // namespace

CommandLine::CommandLine(Arguments arguments, std::span<const Option> options, Steps steps) {
  const auto asks_for_help = [](const std::string& word) { return word == "--help" || word == "-h"; };
  if (std::any_of(arguments.begin(), std::ranges::find(arguments, "--"), asks_for_help)) {
    values_.emplace("help", "");  // Nothing else need be right.
    return;
  }

  std::vector<Option> known = steps == with_steps ? steps_as_options() : std::vector<Option>();
  known.insert(known.end(), options.begin(), options.end());

  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  for (const Option& option : known) declare(app, option);
  std::vector<std::string> words(arguments.begin(), arguments.end());
  std::transform(words.begin(), std::ranges::find(words, "--"), words.begin(), respelled);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    for (const Option& option : known) {
      if (!option.placeholder.empty() && arguments.back() == "--" + option.name) refuse_missing_value(option);
    }
    throw InvalidArgument(fmt::format("{}. See halotile help", error.what()));
  }

  std::map<const CLI::Option*, std::size_t> uses;
  for (const CLI::Option* given : app.parse_order()) {
    const Option& option = *std::ranges::find(known, given->get_lnames().front(), &Option::name);
    std::string value = given->results().at(uses[given]++);
    if (option.placeholder.empty() && value == "true") value.clear();  // CLI11's text for a bare flag.
    if (!option.placeholder.empty() && (value.empty() || looks_like_option(value)))
      refuse_missing_value(option);
    if (find_filter(option.name) != nullptr) {
      steps_.push_back({option.name, value});
    } else if (option.repeats) {
      repeated_[option.name].push_back(value);
    } else if (values_.emplace(option.name, value).first->second != value) {
      throw InvalidArgument(fmt::format("--{} is given twice, as '{}' and as '{}'. Give it once", option.name,
                                        values_[option.name], value));
    }
  }

  bool only_files = false;
  for (const std::string& word : app.remaining()) {
    if (!only_files && word == "--") {
      only_files = true;
    } else if (!only_files && word.size() > 1 && word[0] == '-') {
      refuse_unknown(word, known, steps_);
    } else {
      files_.push_back(word);
    }
  }
}

std::optional<std::string> CommandLine::text(const std::string& option) const {
  return has(option) ? std::optional(values_.at(option)) : std::nullopt;
}

std::vector<std::string> CommandLine::texts(const std::string& option) const {
  return repeated_.contains(option) ? repeated_.at(option) : std::vector<std::string>();
}

std::optional<std::int64_t> CommandLine::number(const std::string& option, std::int64_t least,
                                                std::int64_t most) const {
  if (!has(option)) return std::nullopt;
  const std::string_view digits = values_.at(option);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error == std::errc() && end == digits.end() && value >= least && value <= most) return value;
  throw InvalidArgument(
      fmt::format("--{} is '{}', but must be a whole number from {} to {}", option, digits, least, most));
}

std::vector<std::string> step_names() {
  std::vector<std::string> names;
  for (const FilterInfo& step : filters()) {
    names.push_back(step.name);
    names.insert(names.end(), step.aliases.begin(), step.aliases.end());
  }
  return names;
}

std::string form_of(const Option& option) {
  return fmt::format("{}--{} {}", option.letter.empty() ? "" : "-" + option.letter + ", ", option.name,
                     option.placeholder);
}

std::vector<Option> joined(std::initializer_list<std::vector<Option>> groups) {
  std::vector<Option> options;
  for (const std::vector<Option>& group : groups) options.insert(options.end(), group.begin(), group.end());
  return options;
}

std::string describe(std::span<const Option> options) {
  std::string lines;
  for (const Option& option : options) {
    lines += fmt::format("  {:<24}  {}\n", form_of(option), option.summary);
  }
  return lines;
}

}  // namespace halotile::cli
