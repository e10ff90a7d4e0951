#include "halotile/registry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "halotile/error.hpp"
#include "syntax.hpp"
#include "table.hpp"
#include "text.hpp"

namespace halotile {
namespace {

using registry::Entry;
using registry::in_quotes;
using registry::listed;
using registry::Parameter;
using registry::Refusal;

constexpr std::string_view kBorderKey = "border";

const Entry& entry_of(const Step& step) { return registry::table()[step.index()]; }

const Entry* find_entry(std::string_view name) {
  for (const Entry& entry : registry::table()) {
    if (entry.info.name == name || std::ranges::contains(entry.info.aliases, name)) return &entry;
  }
  return nullptr;
}

const Parameter* find_parameter(const Entry& entry, std::string_view name) {
  const auto found =
      std::ranges::find(entry.parameters, name, [](auto& each) -> auto& { return each.info.name; });
  return found == entry.parameters.end() ? nullptr : &*found;
}

/// The option that "key=value" or "flag" sets.
const Parameter* find_option(const Entry& entry, std::string_view text) {
  const Parameter* found = find_parameter(entry, registry::trimmed(text.substr(0, text.find_first_of("=,"))));
  return found != nullptr && !found->info.main ? found : nullptr;
}

std::string written(const ParameterInfo& info, std::string_view value) {
  if (info.main) return std::string(value);
  return info.placeholder.empty() ? info.name : fmt::format("{}={}", info.name, value);
}

/// A step's entry, under the name that it was asked for by, which is the one that messages use.
class Reporter {
 public:
  Reporter(const Entry& entry, std::string_view name) : entry_(entry), name_(name) {}

  [[noreturn]] void refuse(std::string_view problem) const {
    throw InvalidArgument(fmt::format("{}. Usage: {}", problem, entry_.info.usage()));
  }

  [[noreturn]] void refuse(const ParameterInfo& info, std::string_view value, const Refusal& why) const {
    const std::string message =
        fmt::format("{} is {}, but {}{}", info.name, why.value.empty() ? value : why.value, why.rule,
                    way_forward(info, why));
    if (why.past_limit) throw LimitExceeded(message);
    throw InvalidArgument(message);
  }

  void set(Step& step, const Parameter& parameter, std::string_view text) const {
    try {
      parameter.parse(step, text);
    } catch (const Refusal& why) {
      refuse(parameter.info, in_quotes(text), why);
    }
  }

  void check(const Step& step) const {
    const Parameter* culprit = nullptr;
    try {
      for (const Parameter& parameter : entry_.parameters) (culprit = &parameter)->check(step);
      if (entry_.check) entry_.check(step);
    } catch (const Refusal& why) {
      if (!why.parameter.empty()) culprit = find_parameter(entry_, why.parameter);
      if (culprit == nullptr) refuse(why.rule);
      refuse(culprit->info, why.value.empty() ? culprit->print(step) : "", why);
    }
  }

 private:
  std::string way_forward(const ParameterInfo& info, const Refusal& why) const {
    if (!why.advice.empty()) return ". " + why.advice;
    std::vector<std::string> choices;
    choices.reserve(why.instead.size());
    for (const std::string& value : why.instead) {
      choices.push_back(info.main ? fmt::format("--{} {}", name_, value) : written(info, value));
    }
    if (choices.size() == 1) return fmt::format("; did you mean {}?", choices.front());
    if (!choices.empty()) return fmt::format(". Try {}.", listed(choices));
    if (!info.default_value.empty())
      return fmt::format(". The default is {}.", written(info, info.default_value));
    const std::string& example = entry_.info.examples.front();
    return fmt::format(". For example: --{0} {1}{2}{1}", name_, example.contains(' ') ? "'" : "", example);
  }

  const Entry& entry_;
  std::string_view name_;
};

/// At the first comma that a key or a flag follows; before that, commas belong to the main value.
std::size_t start_of_options(const Entry& entry, std::string_view argument) {
  std::size_t comma = argument.find(',');
  while (comma != std::string_view::npos && find_option(entry, argument.substr(comma + 1)) == nullptr) {
    comma = argument.find(',', comma + 1);
  }
  return comma;
}

/// A mistyped option would otherwise be reported as a bad main value.
std::size_t start_of_unknown_option(std::string_view main_value) {
  const std::size_t comma = main_value.rfind(',');
  const std::string_view last = registry::trimmed(main_value.substr(comma + 1));
  const std::string_view key = last.substr(0, last.find('='));
  const bool is_word = !key.empty() && !registry::to_number(key) &&
                       std::isalpha(static_cast<unsigned char>(key[0])) != 0 &&
                       key.find_first_of("./ ") == std::string_view::npos;
  return is_word ? comma : std::string_view::npos;
}

}  // namespace

bool FilterInfo::takes_argument() const { return !parameters.empty() && parameters.front().main; }

std::string FilterInfo::usage() const {
  std::string text = "--" + name;
  for (const ParameterInfo& each : parameters) {
    if (each.name == kBorderKey && takes_argument()) continue;  // Nearly every step has it.
    const std::string part = written(each, each.placeholder);
    text += each.main ? " " + part : each.required ? "," + part : "[," + part + "]";
  }
  return text;
}

std::span<const FilterInfo> filters() {
  static const std::vector<FilterInfo> all = [] {
    std::vector<FilterInfo> infos;
    for (const Entry& entry : registry::table()) infos.push_back(entry.info);
    return infos;
  }();
  return all;
}

const FilterInfo* find_filter(std::string_view name) {
  const Entry* entry = find_entry(name);
  return entry != nullptr ? &info_of(entry->defaults) : nullptr;
}

const FilterInfo& info_of(const Step& step) { return filters()[step.index()]; }

Step parse_step(std::string_view name, std::string_view argument, const std::optional<Border>& border) {
  const Entry* entry = find_entry(name);
  if (entry == nullptr) {
    std::vector<std::string> names;
    for (const FilterInfo& info : filters()) names.push_back(info.name);
    throw InvalidArgument(fmt::format("there is no step {}. Choose {}.", in_quotes(name), listed(names)));
  }
  const Reporter reporter(*entry, name);
  Step step = entry->defaults;
  const Parameter* edge = find_parameter(*entry, kBorderKey);
  if (edge != nullptr && border) reporter.set(step, *edge, to_string(*border));

  std::string_view main_value;
  std::string_view options = argument;
  if (entry->info.takes_argument()) {
    std::size_t comma = start_of_options(*entry, argument);
    comma = std::min(comma, start_of_unknown_option(argument.substr(0, comma)));
    main_value = registry::trimmed(argument.substr(0, comma));
    options = comma == std::string_view::npos ? "" : argument.substr(comma + 1);
    if (main_value.empty()) reporter.refuse(entry->parameters.front().info.name + " is missing");
    reporter.set(step, entry->parameters.front(), main_value);
  }

  std::vector<const Parameter*> given;
  for (const std::string_view text : registry::words(options, ",")) {
    const Parameter* option = find_option(*entry, text);
    if (option == nullptr) reporter.refuse(fmt::format("there is no option {}", in_quotes(text)));
    const std::string& key = option->info.name;
    if (std::ranges::contains(given, option)) reporter.refuse(key + " is given twice");
    given.push_back(option);

    const std::size_t equals = text.find('=');
    const bool is_flag = option->info.placeholder.empty();
    if (is_flag != (equals == std::string_view::npos)) {
      reporter.refuse(key + (is_flag ? " takes no value" : " needs a value"));
    }
    reporter.set(step, *option, registry::trimmed(text.substr(equals + 1)));
  }
  for (const Parameter& each : entry->parameters) {
    if (each.info.required && !each.info.main && !std::ranges::contains(given, &each)) {
      reporter.refuse(each.info.name + " is missing");
    }
  }
  reporter.check(step);
  return step;
}

Border parse_border(std::string_view text) {
  const auto syntax = registry::border(true);
  try {
    const Border border = syntax.parse(text);
    syntax.check(border);
    return border;
  } catch (const Refusal& why) {
    throw InvalidArgument(
        fmt::format("border is {}, but {}. Try reflect101 or constant:255.", in_quotes(text), why.rule));
  }
}

std::string to_string(const Step& step) {
  const Entry& entry = entry_of(step);
  std::string text = entry.info.name;
  for (const Parameter& parameter : entry.parameters) {
    const std::string value = parameter.print(step);
    if (!parameter.info.required && value == parameter.info.default_value) continue;
    text += (text == entry.info.name ? " " : ",") + written(parameter.info, value);
  }
  return text;
}

std::string to_string(const Border& border) { return registry::border(true).print(border); }

void validate(const Step& step) { Reporter(entry_of(step), info_of(step).name).check(step); }

}  // namespace halotile
