#include "syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>

#include "halotile/error.hpp"
#include "halotile/limits.hpp"
#include "kernel_text.hpp"
#include "text.hpp"

namespace halotile::registry {
namespace {

constexpr double kLargestFloat = std::numeric_limits<float>::max();
constexpr double kLargestSigma = 1e4;  // Lowering holds the taps that it leads to against the limits.

std::string print_number(double value) { return fmt::to_string(value); }
std::string print_pair(int first, int second) { return fmt::format("{}x{}", first, second); }
std::string print_row(std::span<const double> row) { return fmt::format("{}", fmt::join(row, " ")); }

std::string print_size(Size size) {
  return size.width == size.height ? fmt::to_string(size.width) : print_pair(size.width, size.height);
}

double parse_number(std::string_view text) {
  if (const auto value = to_number(text)) return *value;
  if (const auto value = to_number_with_comma(text)) {
    throw Refusal{.rule = "must be one number, with a point for decimals", .instead = {print_number(*value)}};
  }
  throw Refusal{.rule = "must be a number"};
}

/// "AxB", or "A" for both.
std::pair<int, int> parse_pair(std::string_view text, const char* rule) {
  const std::size_t cross = text.find_first_of("xX");
  const int first = parse_integer(text.substr(0, cross), rule);
  return {first, cross == std::string_view::npos ? first : parse_integer(text.substr(cross + 1), rule)};
}

Size parse_size(std::string_view text) {
  const auto [width, height] = parse_pair(text, "must be whole numbers, as N or WxH");
  return {width, height};
}

template <int kLimit = limits::kSeparableTaps>
void check_size(Size size) {
  const Size allowed{std::clamp(size.width, 1, kLimit), std::clamp(size.height, 1, kLimit)};
  if (size == allowed) return;
  const bool large = std::max(size.width, size.height) > kLimit;
  throw Refusal{
      .rule = large ? fmt::format("the limit is {} taps each way", kLimit) : "must be at least 1 each way",
      .instead = {print_size(allowed)},
      .past_limit = large};
}

void check_odd(Size size) {
  const Size above{size.width | 1, size.height | 1};
  if (size == above) return;
  throw Refusal{.rule = "must be odd so the window has a centre",
                .instead = {print_size({(size.width - 1) | 1, (size.height - 1) | 1}), print_size(above)}};
}

/// pandas saves a table under the numbers of its columns, which would pass for one more row.
bool starts_with_column_numbers(const std::vector<WeightRow>& rows) {
  const std::vector<double>& first = rows.front().weights;
  double expected = 0;
  return rows.front().place.starts_with('"') && first.size() >= 3 && rows.size() == first.size() + 1 &&
         std::ranges::all_of(first, [&](double weight) { return weight == expected++; });
}

Kernel parse_kernel(std::string_view text) {
  const std::vector<WeightRow> rows = read_weights(text);
  const std::size_t width = rows.front().weights.size();
  std::vector<double> weights;
  for (const WeightRow& row : rows) {
    if (row.weights.size() != width) {
      throw InvalidArgument(fmt::format(
          "{}: this row has {} weight{}, but the first has {}. Make the rows equally long; 0 fills a gap.",
          row.place, row.weights.size(), row.weights.size() == 1 ? "" : "s", width));
    }
    weights.insert(weights.end(), row.weights.begin(), row.weights.end());
  }
  if (starts_with_column_numbers(rows)) {
    throw InvalidArgument(fmt::format(
        "{}: this row could be weights or the numbers of the columns. Remove it, or give the kernel inline.",
        rows.front().place));
  }
  return {{static_cast<int>(width), static_cast<int>(rows.size())}, std::move(weights)};
}

std::string print_kernel(const Kernel& kernel) {
  const std::size_t width = std::max(kernel.size.width, 1);
  std::vector<std::string> rows;
  for (std::span<const double> rest = kernel.weights; !rest.empty();) {
    const std::size_t count = std::min(width, rest.size());
    rows.push_back(print_row(rest.first(count)));
    rest = rest.subspan(count);
  }
  return rows.empty() ? "" : fmt::format("'{}'", fmt::join(rows, "; "));
}

void check_weights(Size size, std::span<const double> weights) {
  if (size.width < 1 || size.height < 1) {
    throw Refusal{.rule = "must have at least one weight each way", .value = "empty"};
  }
  std::ranges::for_each(weights, check_weight);
}

void check_kernel(const Kernel& kernel) {
  const auto [width, height] = kernel.size;
  if (std::max(width, height) > limits::kKernelSide) {
    throw Refusal{.rule = fmt::format("the limit is {0}x{0}", limits::kKernelSide),
                  .advice = fmt::format("--separable takes a row and a column of up to {} taps.",
                                        limits::kSeparableTaps),
                  .value = print_pair(width, height),
                  .past_limit = true};
  }
  check_weights(kernel.size, kernel.weights);
  if (std::cmp_not_equal(width * height, kernel.weights.size())) {
    throw Refusal{.rule = fmt::format("has {} weights", kernel.weights.size()),
                  .advice = "Give one for each place.",
                  .value = print_pair(width, height)};
  }
}

Factors parse_factors(std::string_view text) {
  std::vector<WeightRow> rows = read_weights(text);
  if (rows.size() != 2) {
    throw Refusal{.rule = "must be two: the taps across, then the taps down",
                  .value = fmt::format("{} row{}", rows.size(), rows.size() == 1 ? "" : "s")};
  }
  return {std::move(rows[0].weights), std::move(rows[1].weights)};
}

void check_factors(const Factors& both) {
  const auto& [row, column] = both;
  if (std::max(row.size(), column.size()) > limits::kSeparableTaps) {
    throw Refusal{.rule = fmt::format("the limit is {} taps each way", limits::kSeparableTaps),
                  .advice = "Use fewer taps, or several steps.",
                  .value = fmt::format("{}x{}", row.size(), column.size()),
                  .past_limit = true};
  }
  const Size size{static_cast<int>(row.size()), static_cast<int>(column.size())};
  check_weights(size, row);
  check_weights(size, column);
}

}  // namespace

int parse_integer(std::string_view text, const char* rule) {
  const auto value = to_number(trimmed(text));
  if (!value || *value != std::floor(*value)) throw Refusal{.rule = rule};
  if (std::abs(*value) > std::numeric_limits<int>::max()) {
    throw Refusal{.rule = "is far past the limit", .past_limit = true};
  }
  return static_cast<int>(*value);
}

Syntax<double> number(std::string placeholder) {
  return {std::move(placeholder), "any number", parse_number, print_number, [](double value) {
            if (!(std::abs(value) <= kLargestFloat)) {
              throw Refusal{.rule = "must be a finite number that f32 holds"};
            }
          }};
}

Syntax<double> number_from(std::string placeholder, double lowest, double highest) {
  const std::string rule = fmt::format("from {} to {}", lowest, highest);
  return {std::move(placeholder), rule, parse_number, print_number, [=](double value) {
            if (value >= lowest && value <= highest) return;
            throw Refusal{.rule = "must be " + rule, .past_limit = std::isfinite(value) && value > highest};
          }};
}

Syntax<double> sigma(double lowest) {
  Syntax<double> syntax = number_from("SIGMA", lowest, kLargestSigma);
  syntax.parse = [](std::string_view text) {
    // ImageMagick's RADIUSxSIGMA, perhaps with +GAIN+THRESHOLD.
    const auto parts = words(text, "xX+");
    if (!to_number(text) && parts.size() > 1 && to_number(parts[0]) && to_number(parts[1])) {
      throw Refusal{.rule = "must be one number, without a radius", .instead = {std::string(parts[1])}};
    }
    return parse_number(text);
  };
  return syntax;
}

Syntax<int> whole_number(int highest) {
  const std::string range = fmt::format("from 1 to {}", highest);
  return {"N", range, [](std::string_view text) { return parse_integer(text, "must be one whole number"); },
          [](int value) { return fmt::to_string(value); },
          [=](int value) {
            if (value < 1 || value > highest) {
              throw Refusal{.rule = "must be " + range,
                            .instead = {fmt::to_string(std::clamp(value, 1, highest))},
                            .past_limit = value > highest};
            }
          }};
}

Syntax<int> odd_number(int highest) {
  Syntax<int> syntax = whole_number(highest);
  syntax.rule = "odd, " + syntax.rule;
  syntax.check = [in_range = syntax.check](int value) {
    in_range(value);
    check_odd({value, value});
  };
  return syntax;
}

Syntax<bool> flag() {
  return {"", "", [](std::string_view) { return true; }, [](bool set) { return set ? "set" : ""; }};
}

Syntax<Size> any_size() {
  return {"SIZE", fmt::format("N or WxH, from 1 to {}", limits::kSeparableTaps), parse_size, print_size,
          check_size<>};
}

Syntax<Size> window_size() {
  return {"SIZE", fmt::format("N or WxH, from 1 to {}", limits::kKernelSide), parse_size, print_size,
          check_size<limits::kKernelSide>};
}

Syntax<Size> odd_size() {
  return {"SIZE", fmt::format("N or WxH, odd, from 1 to {}", limits::kSeparableTaps), parse_size,
          [](Size size) { return size == Size{} ? "" : print_size(size); },
          [](Size size) {
            if (size == Size{}) return;
            check_size(size);
            check_odd(size);
          }};
}

Syntax<Point> point() {
  return {"XxY", "inside the kernel, counted from 0x0",
          [](std::string_view text) {
            const auto [x, y] = parse_pair(text, "must be whole numbers, as XxY");
            return Point{x, y};
          },
          [](Point at) { return print_pair(at.x, at.y); }};
}

Syntax<int> one_of(const std::vector<std::string>& names) {
  const auto known = [count = std::ssize(names)](int index) { return index >= 0 && index < count; };
  const auto check = [=](int index) {
    if (!known(index)) throw Refusal{.rule = "must be " + listed(names)};
  };
  return {fmt::format("{}", fmt::join(names, "|")), listed(names),
          [=](std::string_view text) {
            const auto index = static_cast<int>(std::ranges::find(names, text) - names.begin());
            check(index);
            return index;
          },
          [=](int index) { return known(index) ? names[index] : fmt::format("value {}", index); }, check};
}

Syntax<Type> sample_type() { return choice<Type>({"u8", "u16", "s16", "f32"}); }

Syntax<Border> border(bool may_ignore) {
  std::vector<std::string> names{"reflect101", "reflect", "replicate", "wrap", "constant", "ignore"};
  const auto mode = choice<Border::Mode>(names);
  if (!may_ignore) names.pop_back();
  const auto allowed = choice<Border::Mode>(names);
  std::vector<std::string> forms = names;
  forms[Border::constant] += "[:V]";
  const auto value = number("V");
  return {"MODE",
          listed(forms),
          [=](std::string_view text) {
            const std::size_t colon = text.find(':');
            const Border::Mode named =
                text == "ignore" ? Border::ignore : allowed.parse(text.substr(0, colon));
            if (colon == std::string_view::npos) return Border{named};
            const auto constant = to_number(text.substr(colon + 1));
            if (named == Border::constant && constant) return Border{named, *constant};
            throw Refusal{.rule = "only constant takes a value, and that is one number",
                          .advice = "Try constant:255."};
          },
          [=](const Border& edge) {
            const bool valued = edge.mode == Border::constant && edge.value != 0;
            return mode.print(edge.mode) + (valued ? ":" + value.print(edge.value) : "");
          },
          [=](const Border& edge) {
            if (edge.mode == Border::ignore && !may_ignore) {
              throw Refusal{.rule = "only morphology can ignore what lies outside",
                            .instead = {"reflect101", "replicate"}};
            }
            allowed.check(edge.mode);
            if (edge.mode == Border::constant) value.check(edge.value);
          },
          names};
}

Syntax<Kernel> kernel() {
  return {
      "KERNEL",     fmt::format("rows of numbers, inline or in a file, up to {0}x{0}", limits::kKernelSide),
      parse_kernel, print_kernel,
      check_kernel, {},
      true};
}

Syntax<std::variant<Element, Kernel>> element() {
  using Shape = std::variant<Element, Kernel>;
  const auto named = choice<Element>({"rect", "ellipse", "cross"});
  const std::string rule = "rect, ellipse, cross, or rows of 0 and 1, inline or in a text file";
  return {named.placeholder + "|FILE",
          rule,
          [=](std::string_view text) -> Shape {
            if (std::ranges::contains(named.choices, text)) return named.parse(text);
            const bool is_word =
                std::ranges::all_of(text, [](char letter) { return letter >= 'a' && letter <= 'z'; });
            std::error_code ignored;
            if (is_word && !std::filesystem::exists(text, ignored)) {
              throw Refusal{.rule = "must be " + rule, .instead = named.choices};
            }
            return parse_kernel(text);
          },
          [=](const Shape& shape) {
            const auto* mask = std::get_if<Kernel>(&shape);
            return mask != nullptr ? print_kernel(*mask) : named.print(std::get<Element>(shape));
          },
          [=](const Shape& shape) {
            const auto* mask = std::get_if<Kernel>(&shape);
            if (mask == nullptr) return named.check(std::get<Element>(shape));
            check_kernel(*mask);
            if (std::ranges::count(mask->weights, 0) < std::ssize(mask->weights)) return;
            throw Refusal{.rule = "must cover a pixel",
                          .advice = "Write 1 for each that it covers.",
                          .value = "all zeros"};
          },
          named.choices,
          true};
}

Syntax<Factors> factors() {
  return {"'ROW; COLUMN'",
          fmt::format("two rows of numbers, inline or in a file, up to {} each", limits::kSeparableTaps),
          parse_factors,
          [](const Factors& both) {
            return both == Factors{} ? ""
                                     : fmt::format("'{}; {}'", print_row(both.first), print_row(both.second));
          },
          check_factors,
          {},
          true};
}

void check_weight(double weight) {
  if (std::abs(weight) <= kLargestFloat) return;
  throw Refusal{.rule = "weights must be finite numbers that f32 holds",
                .advice = fmt::format("Keep them below {:.1e}.", kLargestFloat),
                .value = fmt::format("one with a weight of {}", weight),
                .parameter = "kernel"};
}

void check_normalizable(std::span<const double> weights) {
  double sum = 0;
  double magnitude = 0;
  for (const double weight : weights) {
    sum += weight;
    magnitude += std::abs(weight);
  }
  // 0.1 + 0.2 - 0.3 is meant as zero, too.
  constexpr double kRoundingNoise = 1e-12;
  if (std::abs(sum) > kRoundingNoise * magnitude) return;
  throw Refusal{.rule = "the weights sum to 0, and nothing can be divided by that",
                .advice = "Leave normalize out.",
                .parameter = "normalize"};
}

}  // namespace halotile::registry
