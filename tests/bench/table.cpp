#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string_view>

#include "cases.hpp"
#include "cli/common/messages.hpp"
#include "report.hpp"

namespace halotile::bench {
namespace {

constexpr std::size_t kMostListed = 40;

std::string fixed(double value, int decimals) { return fmt::format("{:.{}f}", value, decimals); }

std::string frame_of(const Row& row) {
  return row.size + (row.border == "default" ? "" : " " + row.border) +
         (row.offset == 0 ? "" : fmt::format(" +{}", row.offset));
}

// Over 1 where the row is past its allowance or its target.
double excess(const Row& row) {
  if (row.relative) return row.relative->cost / row.relative->allowance;
  return row.target ? row.copies() / *row.target : 0;
}

struct Cell {
  std::string_view title;
  int width;  // Negative for text, which is set to the left.
  std::string text;
};

std::vector<Cell> cells_of(const Row& row, Layout layout) {
  std::vector<Cell> cells{{"case", -26, row.name}, {"type", -5, row.type}};
  if (layout.sweep) cells.push_back({"frame", -19, frame_of(row)});
  cells.push_back({"us", 9, fixed(row.us, 1)});
  if (!layout.sweep) cells.push_back({"copy us", 8, fixed(row.copy_us, 1)});
  cells.push_back({"x copy", 6, fixed(row.copies(), 2)});
  if (row.device != "cpu") cells.push_back({"target", 6, row.target ? fixed(*row.target, 2) : "-"});
  if (layout.sweep) {
    const auto& relative = row.relative;
    cells.push_back({"cost", 5, relative ? fixed(relative->cost, 2) : "-"});
    cells.push_back({"limit", 5, relative ? fixed(relative->allowance, 1) : "-"});
    cells.push_back({"neighbour", -18, relative ? relative->neighbour : "-"});
  } else {
    cells.push_back({"peer us", 9, row.peer ? fixed(row.peer->us, 1) : "-"});
    cells.push_back({"x peer", 6, row.peer ? fixed(row.peer->us / row.us, 2) : "-"});
    cells.push_back({"peer", -17, row.peer ? row.peer->name : "-"});
  }
  if (!layout.markdown) cells.push_back({"", -1, excess(row) <= 1 ? "" : row.relative ? "CLIFF" : "miss"});
  return cells;
}

// A case's name is the user's text.
std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("\\`*_[]<>|&~$").contains(letter)) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

template <class TextOf>
std::string line(const Row& row, Layout layout, TextOf text_of) {
  std::string text = layout.markdown ? "|" : "";
  for (const Cell& cell : cells_of(row, layout)) {
    const std::string shown = cli::printable(text_of(cell));
    if (layout.markdown) {
      text += fmt::format(" {} |", markdown_text(shown));
    } else if (cell.width < 0) {
      text += fmt::format("{:<{}} ", shown, -cell.width);
    } else {
      text += fmt::format("{:>{}} ", shown, cell.width);
    }
  }
  return text.substr(0, text.find_last_not_of(' ') + 1) + '\n';
}

double geometric_mean(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return std::exp(sum / static_cast<double>(values.size()));
}

std::string means(const std::vector<Row>& rows) {
  std::vector<double> copies;
  std::vector<double> speedups;
  std::vector<double> of_target;
  std::vector<double> fused;
  for (const Row& row : rows) {
    copies.push_back(row.copies());
    if (row.peer) speedups.push_back(row.peer->us / row.us);
    if (row.stepwise_us) fused.push_back(*row.stepwise_us / row.us);
    if (row.target) of_target.push_back(row.copies() / *row.target);
  }
  std::string text =
      fmt::format("Time: {:.2f} x copy (geometric mean of {} rows).\n", geometric_mean(copies), rows.size());
  if (!speedups.empty()) {
    text += fmt::format("Speed: {:.2f} x peer (geometric mean of {} rows; lowest {:.2f}; {} slower).\n",
                        geometric_mean(speedups), speedups.size(), std::ranges::min(speedups),
                        std::ranges::count_if(speedups, [](double speedup) { return speedup < 1; }));
  }
  if (!fused.empty())
    text += fmt::format("Fusion: {:.2f} x the speed of the steps one by one (geometric mean).\n",
                        geometric_mean(fused));
  if (!of_target.empty()) {
    text += fmt::format("Targets: {} of {} met; the time is {:.2f} x target (geometric mean).\n",
                        std::ranges::count_if(of_target, [](double share) { return share <= 1; }),
                        of_target.size(), geometric_mean(of_target));
  }
  return text;
}

std::string cliffs(const std::vector<Row>& rows, Layout layout) {
  std::vector<Row> past;
  for (const Row& row : rows) {
    if (row.relative && excess(row) > 1) past.push_back(row);
  }
  const auto compared = std::ranges::count_if(rows, [](const Row& row) { return row.relative.has_value(); });
  std::string text = fmt::format("{} of {} rows cost more than their limit.\n", past.size(), compared);
  if (past.empty() || layout.markdown) return text;
  std::ranges::sort(past, std::ranges::greater{}, excess);
  past.resize(std::min(past.size(), kMostListed));
  text += "The worst first:\n";
  for (const Row& row : past) text += table_line(row, layout);
  return text;
}

}  // namespace

std::string conditions(const Row& row) {
  return cli::printable(
      fmt::format("{}; {} frames of {}, {}", row.hardware, row.memory, row.image, frame_of(row)));
}

std::string table_head(const Row& first, Layout layout) {
  const std::string titles = line(first, layout, [](const Cell& cell) { return cell.title; });
  if (!layout.markdown) return conditions(first) + '\n' + titles;
  return markdown_text(conditions(first)) + "\n\n" + titles +
         line(first, layout, [](const Cell& cell) { return cell.width < 0 ? "---" : "--:"; });
}

std::string table_line(const Row& row, Layout layout) {
  return line(row, layout, [](const Cell& cell) { return cell.text; });
}

std::string summary(const std::vector<Row>& rows, Layout layout) {
  std::map<std::string_view, std::vector<Row>> groups;
  for (const Row& row : rows) groups[group_of(row.name)].push_back(row);
  std::string text;
  for (const auto& [group, members] : groups) {
    text += (groups.size() > 1 ? fmt::format("\nThe {} rows\n", group) : "\n") + means(members);
  }
  return layout.sweep ? text + cliffs(rows, layout) : text;
}

}  // namespace halotile::bench
