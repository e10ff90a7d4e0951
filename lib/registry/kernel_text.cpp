// Text becomes lines, lines become rows of cells, and cells become numbers.
//
// Inline, a semicolon ends a row. In a file a line is a row and a semicolon parts cells, as spreadsheets
// have it, unless the whole kernel stands on one line in the inline form. Square brackets enclose rows.
#include "kernel_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "halotile/error.hpp"
#include "halotile/limits.hpp"
#include "text.hpp"

namespace halotile::registry {
namespace {

constexpr std::size_t kFileBytes = std::size_t{4} << 20;   // The largest kernel at 64 characters a weight.
constexpr std::size_t kMostRows = limits::kSeparableTaps;  // Up to here, validation names the kernel's size.
constexpr std::string_view kSeparators = " \t,;[]\"";
constexpr std::string_view kDigits = "0123456789";

struct Line {
  std::size_t number = 0;
  std::string_view text;
};

struct Row {
  std::size_t number = 0;  ///< Of its line in a file; inline, its own.
  std::vector<std::string_view> cells;
  bool tight_commas = false;  ///< Parted by commas with no blank after them, which could be decimal ones.
};

std::string read_file(const std::string& path) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  std::string text(file ? kFileBytes + 1 : 0, '\0');
  if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0) {
    const std::string cause = std::generic_category().message(errno);
    throw FileError(fmt::format(
        "cannot read the kernel file {}: {}. Name a text file, or give the weights, as in '1 2 1; 2 4 2'.",
        in_quotes(path), cause));
  }
  if (text.size() > kFileBytes) {
    throw LimitExceeded(fmt::format("{} is larger than {} MiB, the limit for a kernel file. Check the name.",
                                    in_quotes(path), kFileBytes >> 20));
  }
  if (text.contains('\0')) {
    throw InvalidArgument(
        fmt::format("{} is not UTF-8 text. Save the weights as plain text or CSV.", in_quotes(path)));
  }
  return text;
}

/// A spreadsheet's failed cell, such as #DIV/0!, starts no comment: its row must not vanish.
std::string_view without_comment(std::string_view line) {
  constexpr std::array kFailedCells = {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
  const std::size_t hash = std::min(line.find('#'), line.size());
  const auto stands_there = [&](const char* cell) { return line.substr(hash).starts_with(cell); };
  return std::ranges::any_of(kFailedCells, stands_there) ? line : line.substr(0, hash);
}

std::vector<Line> lines_of(std::string_view text) {
  std::vector<Line> lines;
  for (std::size_t start = 0, number = 1; start < text.size(); ++number) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    const std::string_view line = without_comment(text.substr(start, end - start));
    if (!trimmed(line, kSeparators).empty()) lines.push_back({number, line});
    start = end + 1;
  }
  return lines;
}

bool is_number(std::string_view word) { return to_number(word).has_value(); }

/// Whether a word was meant as a weight, even if it is a mistyped one.
bool resembles_number(std::string_view word) {
  const bool has_letter = std::ranges::any_of(word, [](unsigned char c) { return std::isalpha(c) != 0; });
  return is_number(word) || (!has_letter && word.find_first_of(kDigits) != std::string_view::npos);
}

/// A title is mostly words. A line as long as the last row must be all words, or it may be a row with a slip.
bool is_title(const Line& line, std::size_t last_length) {
  const auto found = words(line.text, kSeparators);
  const auto numbers = static_cast<std::size_t>(std::ranges::count_if(found, resembles_number));
  return found.size() == last_length ? numbers == 0 : 2 * numbers <= found.size();
}

bool has_blank_after_comma(std::string_view text) { return text.contains(", ") || text.contains(",\t"); }

Row row_of(std::size_t number, std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t;") + 1);
  const bool tabbed = text.contains('\t') && !has_blank_after_comma(text) &&
                      (trimmed(text).contains('\t') || !text.contains(','));
  const char separator = text.contains(';') ? ';' : tabbed ? '\t' : text.contains(',') ? ',' : ' ';
  Row row{number, {}, separator == ',' && !has_blank_after_comma(text)};
  const auto cells = separator == ' ' ? words(text) : split(text, separator);
  for (const std::string_view padded : cells) {
    const std::string_view cell = trimmed(padded, " \"");
    const auto parts = separator == '\t' && !cell.empty() ? words(cell) : std::vector{cell};
    row.cells.insert(row.cells.end(), parts.begin(), parts.end());
  }
  while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
  return row;
}

class Reader {
 public:
  /// `path` is empty for inline text.
  Reader(std::string_view text, std::string_view path)
      : text_(in_plain_characters(text)), file_(path.empty() ? "" : in_quotes(path)) {}

  std::vector<WeightRow> weights() const {
    const std::vector<Row> rows = rows_of_cells();
    refuse_decimal_commas(rows);

    const bool decimal_commas = std::ranges::any_of(rows, [](const Row& row) {
      return std::ranges::any_of(row.cells, [](auto cell) { return to_number_with_comma(cell).has_value(); });
    });

    // Empty columns to the left of a table are only layout. Any other empty cell may stand for a zero.
    const auto indent = [](const Row& row) {
      return std::ranges::find_if_not(row.cells, [](std::string_view cell) { return cell.empty(); }) -
             row.cells.begin();
    };
    const std::size_t margin = rows.size() > 1 ? indent(*std::ranges::min_element(rows, {}, indent)) : 0;
    std::vector<WeightRow> result;
    for (const Row& row : rows) {
      result.push_back({place(row.number), {}});
      for (std::size_t i = margin; i < row.cells.size(); ++i) {
        result.back().weights.push_back(weight(row, i, decimal_commas));
      }
    }
    return result;
  }

 private:
  std::string place(std::size_t number) const {
    return file_.empty() ? fmt::format("row {}", number) : fmt::format("{}, line {}", file_, number);
  }

  [[noreturn]] void refuse(std::size_t number, std::string_view why) const {
    throw InvalidArgument(fmt::format("{}: {}", place(number), why));
  }

  [[noreturn]] void refuse_comma(std::size_t number, std::string_view text) const {
    refuse(number, fmt::format("the comma in {} could be a decimal point or part two weights. Write decimals "
                               "with a point, and put a space between weights.",
                               in_quotes(text)));
  }

  bool semicolons_end_rows(const std::vector<Line>& lines) const {
    if (file_.empty() || lines.front().text.contains('[')) return true;
    if (lines.size() > 1) return false;
    const auto pieces = words(lines.front().text, ";");
    const auto several = [](std::string_view piece) { return words(piece, kSeparators).size() > 1; };
    const auto one = [&](std::string_view piece) { return !several(piece) || to_number_with_comma(piece); };
    const auto first = std::ranges::find_if(pieces, several);
    if (first != pieces.end() && pieces.size() > 1 && std::ranges::all_of(pieces, one)) {
      refuse_comma(lines.front().number, *first);
    }
    return first != pieces.end();
  }

  std::vector<Row> rows_of_cells() const {
    std::vector<Line> lines = lines_of(text_);
    if (!file_.empty() && !lines.empty()) {
      const std::size_t last_length = words(lines.back().text, kSeparators).size();
      const auto titled = [&](const Line& line) { return is_title(line, last_length); };
      lines.erase(lines.begin(), std::ranges::find_if_not(lines, titled));
    }
    if (lines.empty()) {
      throw InvalidArgument(fmt::format("{} holds no weights. Write rows of numbers, such as 1 2 1.",
                                        file_.empty() ? "the kernel" : file_));
    }
    const std::string_view row_ends = semicolons_end_rows(lines) ? "[];" : "[]";
    std::vector<Row> rows;
    for (const Line& line : lines) {
      for (const std::string_view text : words(line.text, row_ends)) {
        if (trimmed(text, kSeparators).empty()) continue;
        if (rows.size() == kMostRows) {
          throw LimitExceeded(
              fmt::format("{}: the kernel goes on, but the limit is {} rows. Use a smaller kernel.",
                          place(line.number), limits::kKernelSide));
        }
        rows.push_back(row_of(file_.empty() ? rows.size() + 1 : line.number, text));
      }
    }
    return rows;
  }

  /// "0,25" on every line is a column of fractions far more often than a column of zeros beside another.
  void refuse_decimal_commas(const std::vector<Row>& rows) const {
    const auto is_fraction = [](const Row& row) {
      return row.tight_commas && row.cells.size() == 2 && trimmed(row.cells[0], "-") == "0" &&
             row.cells[1].find_first_not_of(kDigits) == std::string_view::npos;
    };
    if (std::ranges::all_of(rows, is_fraction)) {
      refuse_comma(rows[0].number, fmt::format("{},{}", rows[0].cells[0], rows[0].cells[1]));
    }
  }

  /// Among `decimal_commas`, a point may part thousands too.
  double weight(const Row& row, std::size_t index, bool decimal_commas) const {
    const std::string_view cell = row.cells[index];
    if (cell.empty()) refuse(row.number, fmt::format("cell {} is empty. Write 0 for no weight.", index + 1));
    const bool leading_zero = cell.size() > 1 && cell[0] == '0' && kDigits.contains(cell.substr(1, 1));
    if (row.tight_commas && index > 0 && (leading_zero || words(cell).size() > 1)) {
      refuse_comma(row.number, fmt::format("{},{}", row.cells[index - 1], words(cell).front()));
    }
    const auto with_comma = to_number_with_comma(cell);
    const auto value = with_comma ? with_comma : to_number(cell);
    if (value && decimal_commas) {
      const std::string_view digits = trimmed(cell, "+-");
      const std::size_t mark = digits.find_first_of(",.");
      if (digits[0] != '0' && mark <= 3 && digits.size() - mark == 4) {
        refuse(row.number, fmt::format("{} could be a fraction or thousands. Write decimals with a point, "
                                       "and thousands without a separator.",
                                       in_quotes(cell)));
      }
    }
    if (!value || !std::isfinite(*value)) {
      refuse(row.number, fmt::format("{} is not a finite number. Write weights such as 2, -0.5, 1e-3 or 1/9.",
                                     in_quotes(cell)));
    }
    return *value;
  }

  std::string text_;
  std::string file_;
};

}  // namespace

std::vector<WeightRow> read_weights(std::string_view argument) {
  const std::string path(argument);
  const std::string plain = in_plain_characters(argument);
  const auto found = words(plain, "\n \t,;[]\"");
  std::error_code ignored;
  // Numbers with a slip in them deserve a message about the slip, not about a missing file.
  const bool is_inline = std::ranges::all_of(found, is_number) ||
                         (found.size() > 1 && std::ranges::any_of(found, is_number) &&
                          !argument.starts_with("./") && !std::filesystem::exists(path, ignored));
  return is_inline ? Reader(argument, "").weights() : Reader(read_file(path), path).weights();
}

}  // namespace halotile::registry
