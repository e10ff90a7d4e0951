// Words and numbers, as people type them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace halotile::registry {

inline constexpr std::string_view kBlanks = " \t\r\n";

/// Undoes what editors and web pages do to plain characters.
std::string in_plain_characters(std::string_view text);

std::string_view trimmed(std::string_view text, std::string_view outside = kBlanks);

/// The trimmed pieces, empty ones too. A separator between double quotes does not count.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The pieces that are not empty.
std::vector<std::string_view> words(std::string_view text, std::string_view separators = kBlanks);

/// "2", "+.5", "1e-3" or "1/9", in any locale. May be NaN or infinite.
std::optional<double> to_number(std::string_view text);

/// "0,25": a number with a comma in place of the point.
std::optional<double> to_number_with_comma(std::string_view text);

/// "a, b or c".
std::string listed(const std::vector<std::string>& items);

/// Someone's text, fit for a message: quoted, escaped and cut short.
std::string in_quotes(std::string_view text);

}  // namespace halotile::registry
