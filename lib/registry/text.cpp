#include "text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace halotile::registry {
namespace {

std::optional<double> to_decimal(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

std::string in_plain_characters(std::string_view text) {
  constexpr std::array<std::array<std::string_view, 2>, 5> kPlain = {
      {{"\r\n", "\n"}, {"\r", "\n"}, {"\uFEFF", ""}, {"\u00A0", " "}, {"\u2212", "-"}}};
  std::string plain;
  while (!text.empty()) {
    const auto* swap =
        std::ranges::find_if(kPlain, [&](const auto& pair) { return text.starts_with(pair[0]); });
    plain += swap != kPlain.end() ? swap->back() : text.substr(0, 1);
    text.remove_prefix(swap != kPlain.end() ? swap->front().size() : 1);
  }
  return plain;
}

std::string_view trimmed(std::string_view text, std::string_view outside) {
  text.remove_prefix(std::min(text.find_first_not_of(outside), text.size()));
  return text.substr(0, text.find_last_not_of(outside) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  bool quoted = false;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at == text.size() || (text[at] == separator && !quoted)) {
      pieces.push_back(trimmed(text.substr(start, at - start)));
      start = at + 1;
    } else if (text[at] == '"') {
      quoted = !quoted;
    }
  }
  return pieces;
}

std::vector<std::string_view> words(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> found;
  for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, start);
    found.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return found;
}

std::optional<double> to_number(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto numerator = to_decimal(text.substr(0, slash));
  if (!numerator || slash == std::string_view::npos) return numerator;
  const auto denominator = to_decimal(text.substr(slash + 1));
  if (!denominator) return std::nullopt;
  return *numerator / *denominator;
}

std::optional<double> to_number_with_comma(std::string_view text) {
  const std::size_t comma = text.find(',');
  if (comma == std::string_view::npos || comma == 0 || comma + 1 == text.size()) return std::nullopt;
  return to_decimal(std::string(text).replace(comma, 1, "."));
}

std::string listed(const std::vector<std::string>& items) {
  if (items.size() < 2) return items.empty() ? "" : items.front();
  return fmt::format("{} or {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kLongest = 200;
  return fmt::format("{:?}{}", text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

}  // namespace halotile::registry
