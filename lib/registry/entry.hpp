// How the registry's entries are written.
#pragma once

#include <utility>

#include "syntax.hpp"
#include "table.hpp"

namespace halotile::registry {

enum class Role : std::uint8_t { main, required, optional };

template <class Value, class Get, class Set>
Parameter parameter(Role role, const char* name, const Syntax<Value>& syntax, const char* summary, Get get,
                    Set set) {
  return {{.name = name,
           .placeholder = syntax.placeholder,
           .summary = summary,
           .rule = syntax.rule,
           .default_value = {},
           .main = role == Role::main,
           .required = role != Role::optional,
           .choices = syntax.choices,
           .takes_file = syntax.takes_file},
          [set, parse = syntax.parse](Step& step, std::string_view text) { set(step, parse(text)); },
          [get, print = syntax.print](const Step& step) { return print(get(step)); },
          [get, check = syntax.check](const Step& step) { check(get(step)); },
          [get](const Step& step) { return std::make_any<Value>(get(step)); },
          [set](Step& step, const std::any& value) { set(step, std::any_cast<Value>(value)); }};
}

template <class Filter, class Value>
Parameter member(Role role, const char* name, Value Filter::* field, const Syntax<Value>& syntax,
                 const char* summary) {
  return parameter(
      role, name, syntax, summary,
      [field](const Step& step) -> const Value& { return std::get<Filter>(step).*field; },
      [field](Step& step, Value value) { std::get<Filter>(step).*field = std::move(value); });
}

Parameter main_value(const auto&... description) { return member(Role::main, description...); }
Parameter required(const auto&... description) { return member(Role::required, description...); }
Parameter option(const auto&... description) { return member(Role::optional, description...); }

struct Words {
  std::string name;
  std::vector<std::string> aliases = {};
  std::string summary;
  std::string opencv;
  std::string output = "as the input";
  std::vector<std::string> examples;
};

Entry described(const Words& words, const Step& defaults, Match match, std::vector<Parameter> parameters);

template <class Filter>
Entry entry(const Words& words, Match match, std::vector<Parameter> parameters,
            void (*check)(const Filter&) = nullptr) {
  if constexpr (requires { Filter::border; }) {
    const bool may_ignore = Filter{}.border.mode == Border::ignore;
    parameters.push_back(
        option("border", &Filter::border, border(may_ignore), "What lies outside the image"));
  }
  Entry made = described(words, Filter{}, match, std::move(parameters));
  if (check != nullptr) made.check = [check](const Step& step) { check(std::get<Filter>(step)); };
  return made;
}

/// The steps that move pixels.
std::vector<Entry> sampling_entries();

}  // namespace halotile::registry
