#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string_view>

#include "cases.hpp"
#include "cli/common/messages.hpp"
#include "halotile/error.hpp"
#include "report.hpp"

namespace halotile::bench {
namespace {

constexpr double kPanelWidth = 190;
constexpr double kPanelHeight = 150;
constexpr double kLeft = 64;
constexpr double kTop = 104;
constexpr double kColumnPitch = kPanelWidth + 24;
constexpr double kRowPitch = kPanelHeight + 58;
constexpr double kInset = 12;  // From a panel's sides to its first and last size.
constexpr double kLeastWidth = 640;
constexpr double kLabelGap = 18;

struct Series {
  std::string_view colour;
  std::string_view dashes;
  double (*us)(const Row&);  // 0 where the row has none.
};

constexpr std::array<Series, 3> kSeries{{
    {"#0969da", "none", [](const Row& row) { return row.us; }},
    {"#d1600a", "none", [](const Row& row) { return row.peer ? row.peer->us : 0; }},
    {"#6e7781", "5 4", [](const Row& row) { return row.copy_us; }},
}};

using Panel = std::map<int, Row>;  // By taps.

// Places values on a logarithmic scale.
struct Axis {
  double low;
  double high;
  double start;
  double length;

  double operator()(double value) const {
    return start + length * (high > low ? std::log(value / low) / std::log(high / low) : 0.5);
  }
};

// Rows may come from a file.
std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char letter : cli::printable(text)) {
    if (letter == '<' || letter == '>' || letter == '&') {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

std::string label(double x, double y, std::string_view text, std::string_view attributes = "") {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", x, y, attributes, xml_text(text));
}

std::string stroke(const Series& series, std::string_view points) {
  return fmt::format(
      "<polyline points='{}' fill='none' stroke='{}' stroke-width='2' stroke-dasharray='{}'/>\n", points,
      series.colour, series.dashes);
}

// Every panel of a family has the same scale, which ends on a 1 or a 3 times a power of ten.
std::vector<double> time_ticks(const std::vector<Panel>& panels) {
  double low = INFINITY;
  double high = 0;
  for (const Panel& panel : panels) {
    for (const auto& [taps, row] : panel) {
      for (const Series& series : kSeries) {
        if (series.us(row) > 0) low = std::min(low, series.us(row));
        high = std::max(high, series.us(row));
      }
    }
  }
  std::vector<double> ticks;
  for (int power = static_cast<int>(std::floor(std::log10(low))); ticks.size() < 2 || ticks.back() < high;
       ++power) {
    for (const double digit : {1.0, 3.0}) {
      const double tick = digit * std::pow(10.0, power);
      if (tick <= low) ticks.clear();
      if (ticks.size() < 2 || ticks.back() < high) ticks.push_back(tick);
    }
  }
  return ticks;
}

std::string draw_panel(const Panel& panel, std::string_view family, const std::vector<double>& ticks,
                       double left, double top) {
  const double bottom = top + kPanelHeight;
  const Axis x{static_cast<double>(panel.begin()->first), static_cast<double>(panel.rbegin()->first),
               left + kInset, kPanelWidth - 2 * kInset};
  const Axis y{ticks.front(), ticks.back(), bottom, -kPanelHeight};
  std::string svg =
      label(left, top - 9, fmt::format("{}, {}", family, panel.begin()->second.type), "font-weight='bold'");
  for (const double tick : ticks) {
    svg += fmt::format("<path d='M{:.1f} {:.1f}h{}' stroke='#d8dee4'/>\n", left, y(tick), kPanelWidth);
  }
  double last_label = -kLabelGap;
  for (const auto& [taps, row] : panel) {
    if (x(taps) < last_label + kLabelGap) continue;
    last_label = x(taps);
    svg += label(last_label, bottom + 15, std::to_string(taps), "text-anchor='middle'");
  }
  for (const Series& series : kSeries) {
    std::string points;
    for (const auto& [taps, row] : panel) {
      if (series.us(row) <= 0) continue;
      points += fmt::format("{:.1f},{:.1f} ", x(taps), y(series.us(row)));
      svg += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='2.5' fill='{}'/>\n", x(taps), y(series.us(row)),
                         series.colour);
    }
    svg += stroke(series, points);
  }
  return svg;
}

std::string draw_heading(const std::vector<Row>& rows) {
  const auto with_peer = std::ranges::find_if(rows, [](const Row& row) { return row.peer.has_value(); });
  const std::string peer = with_peer == rows.end() ? "" : with_peer->peer.value_or(Peer{}).name;
  const std::array<std::string, kSeries.size()> names{
      "halotile", peer.starts_with("NPP") ? "NPP, fastest way" : peer, "plain copy"};
  std::string svg =
      label(kLeft, 26, "Microseconds per frame against kernel size", "font-size='16' font-weight='bold'") +
      label(kLeft, 45, conditions(rows.front()) + ". Logarithmic scales; lower is faster.");
  double left = kLeft;
  for (std::size_t i = 0; i < kSeries.size(); ++i) {
    if (names[i].empty()) continue;
    svg += stroke(kSeries[i], fmt::format("{},64 {},64", left, left + 24)) + label(left + 30, 68, names[i]);
    left += 60 + 6.5 * static_cast<double>(names[i].size());
  }
  return svg;
}

// The position of `key`, which is added if it is new.
std::size_t place_of(std::vector<std::string>& keys, const std::string& key) {
  if (!std::ranges::contains(keys, key)) keys.push_back(key);
  return std::ranges::find(keys, key) - keys.begin();
}

}  // namespace

void refuse_empty_chart() {
  throw InvalidArgument("--chart needs rows with a kernel size. Try --case gaussian, box or correlate");
}

std::string chart(const std::vector<Row>& rows) {
  std::vector<std::string> families;
  std::vector<std::string> types;
  std::vector<std::vector<Panel>> grid;
  for (const Row& row : rows) {
    const auto member = member_of(row.name);
    if (!member || member->taps < 1 || conditions(row) != conditions(rows.front())) continue;
    const std::size_t line = place_of(families, member->family);
    const std::size_t column = place_of(types, row.type);
    grid.resize(families.size());
    grid[line].resize(types.size());
    grid[line][column][member->taps] = row;
  }
  if (grid.empty()) refuse_empty_chart();

  std::string svg = draw_heading(rows);
  double top = kTop;
  for (std::size_t line = 0; line < grid.size(); ++line, top += kRowPitch) {
    const std::vector<double> ticks = time_ticks(grid[line]);
    const Axis y{ticks.front(), ticks.back(), top + kPanelHeight, -kPanelHeight};
    for (const double tick : ticks) {
      svg += label(kLeft - 6, y(tick) + 4, fmt::format("{:.9g}", tick), "text-anchor='end'");
    }
    double left = kLeft;
    for (const Panel& panel : grid[line]) {
      if (!panel.empty()) svg += draw_panel(panel, families[line], ticks, left, top);
      left += kColumnPitch;
    }
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='sans-serif' font-size='12' fill='#24292f'>\n"
      "<rect width='100%' height='100%' fill='white'/>\n{2}</svg>\n",
      std::max(kLeft + kColumnPitch * static_cast<double>(types.size()), kLeastWidth), top - 28, svg);
}

}  // namespace halotile::bench
