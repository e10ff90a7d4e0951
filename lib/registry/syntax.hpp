// The kinds of value that parameters take: how each is read, written and checked.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "halotile/filters.hpp"

namespace halotile::registry {

/// Thrown by a syntax or a filter's own check. The registry makes the message of it.
struct Refusal {
  std::string rule;                       ///< Follows "but": "must be odd so the window has a centre".
  std::vector<std::string> instead = {};  ///< Values that would do.
  std::string advice = {};                ///< A sentence, where no value says it.
  std::string value = {};                 ///< Where the parameter's whole text would say less.
  std::string parameter = {};             ///< Only from a check of several parameters.
  bool past_limit = false;
};

template <class Value>
struct Syntax {
  std::string placeholder;
  std::string rule;
  std::function<Value(std::string_view)> parse;
  std::function<std::string(const Value&)> print;  ///< Empty for a value that means "not given".
  std::function<void(const Value&)> check = [](const Value&) {};
  std::vector<std::string> choices = {};
  bool takes_file = false;
};

/// Refuses anything else with `rule`.
int parse_integer(std::string_view text, const char* rule);

/// Any number that f32 holds.
Syntax<double> number(std::string placeholder);
Syntax<double> number_from(std::string placeholder, double lowest, double highest);
/// `lowest` may be 0, where that has a meaning of its own.
Syntax<double> sigma(double lowest);
Syntax<int> whole_number(int highest);
Syntax<int> odd_number(int highest);
Syntax<bool> flag();

/// Of a box.
Syntax<Size> any_size();
/// Of a 2-D window.
Syntax<Size> window_size();
/// Odd taps; empty means "not given".
Syntax<Size> odd_size();
Syntax<Point> point();
Syntax<Type> sample_type();
/// Only morphology and crop may ignore what lies outside.
Syntax<Border> border(bool may_ignore = false);
Syntax<Kernel> kernel();
/// A named shape, or a mask that is written as a kernel is.
Syntax<std::variant<Element, Kernel>> element();

/// A separable kernel's row and column.
using Factors = std::pair<std::vector<double>, std::vector<double>>;
Syntax<Factors> factors();

/// Refuses weights that cannot be divided by their sum.
void check_normalizable(std::span<const double> weights);
/// Refuses a weight that f32 cannot hold.
void check_weight(double weight);

/// `names` are those of the enumeration's first values, in order.
Syntax<int> one_of(const std::vector<std::string>& names);

template <class Enum>
Syntax<Enum> choice(const std::vector<std::string>& names) {
  const Syntax<int> index = one_of(names);
  return {index.placeholder,
          index.rule,
          [=](std::string_view text) { return static_cast<Enum>(index.parse(text)); },
          [=](Enum value) { return index.print(static_cast<int>(value)); },
          [=](Enum value) { index.check(static_cast<int>(value)); },
          names};
}

template <class Value>
Syntax<std::optional<Value>> if_given(const Syntax<Value>& given) {
  return {given.placeholder,
          given.rule,
          given.parse,
          [=](const std::optional<Value>& value) { return value ? given.print(*value) : ""; },
          [=](const std::optional<Value>& value) {
            if (value) given.check(*value);
          },
          given.choices,
          given.takes_file};
}

}  // namespace halotile::registry
