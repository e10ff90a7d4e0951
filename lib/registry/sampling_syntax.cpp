#include "sampling_syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "halotile/limits.hpp"
#include "kernel_text.hpp"
#include "map_file.hpp"
#include "text.hpp"

namespace halotile::registry {
namespace {

constexpr auto kNowhere = std::string_view::npos;
constexpr double kLargestPercent = 100.0 * limits::kSide;

std::string print_size(Size size) { return fmt::format("{}x{}", size.width, size.height); }

void check_size(Size size) {
  if (std::min(size.width, size.height) < 1) throw Refusal{.rule = "must be at least 1 pixel each way"};
  if (std::max(size.width, size.height) <= limits::kSide) return;
  throw Refusal{.rule = fmt::format("the limit is {} pixels each way", limits::kSide), .past_limit = true};
}

Extent parse_extent(std::string_view text) {
  constexpr const char* kRule = "must be WxH, Wx or xH in whole pixels, or P%";
  if (text.ends_with('%')) {
    if (const auto percent = to_number(text.substr(0, text.size() - 1))) return {{}, *percent};
    throw Refusal{.rule = kRule};
  }
  const std::size_t cross = text.find_first_of("xX");
  if (cross == kNowhere || text.size() == 1) {
    const double number = to_number(text).value_or(0);
    if (std::isnan(number) || number <= 0 || number > limits::kSide) throw Refusal{.rule = kRule};
    if (number != std::floor(number))
      throw Refusal{.rule = kRule, .instead = {fmt::format("{:g}%", 100 * number)}};
    throw Refusal{.rule = kRule, .instead = {fmt::format("{}x", number), fmt::format("{}%", number)}};
  }
  const auto side = [](std::string_view digits) {
    if (digits.empty()) return 0;
    const int pixels = parse_integer(digits, kRule);
    if (pixels < 1) throw Refusal{.rule = "a side must be at least 1. Leave it out to keep the proportions"};
    return pixels;
  };
  return {{side(text.substr(0, cross)), side(text.substr(cross + 1))}, Resize{}.percent};
}

std::string print_extent(const Extent& extent) {
  const auto [size, percent] = extent;
  const auto side = [](int pixels) { return pixels == 0 ? "" : fmt::to_string(pixels); };
  return size == Size{} ? fmt::format("{}%", percent) : side(size.width) + "x" + side(size.height);
}

void check_extent(const Extent& extent) {
  const auto [size, percent] = extent;
  if (size != Size{})
    return check_size({size.width == 0 ? 1 : size.width, size.height == 0 ? 1 : size.height});
  if (percent > 0 && percent <= kLargestPercent) return;
  throw Refusal{.rule = fmt::format("must be above 0% and up to {:.0f}%", kLargestPercent),
                .past_limit = std::isfinite(percent) && percent > 0};
}

Rect parse_area(std::string_view text) {
  constexpr const char* kRule = "must be whole numbers, as WxH+X+Y";
  const std::size_t cross = text.find_first_of("xX");
  const std::size_t left = text.find_first_of("+-", cross);
  if (cross == kNowhere) throw Refusal{.rule = kRule};
  const int width = parse_integer(text.substr(0, cross), kRule);
  const int height = parse_integer(text.substr(cross + 1, left - cross - 1), kRule);
  if (left == kNowhere) throw Refusal{.rule = kRule, .instead = {fmt::format("{}+0+0", text)}};
  const std::size_t top = text.find_first_of("+-", left + 1);
  if (top == kNowhere) throw Refusal{.rule = kRule};
  return {parse_integer(text.substr(left, top - left), kRule), parse_integer(text.substr(top), kRule), width,
          height};
}

void check_area(const Rect& area) {
  check_size({area.width, area.height});
  if (std::min(area.x, area.y) >= -limits::kSide && std::max(area.x, area.y) <= limits::kSide) return;
  throw Refusal{.rule = fmt::format("the limit for X and Y is {} pixels", limits::kSide), .past_limit = true};
}

/// As in '1 2; 3 4'.
template <class Number>
std::string print_rows(std::span<const Number> numbers, std::size_t width) {
  std::vector<std::string> rows;
  for (; !numbers.empty(); numbers = numbers.subspan(width))
    rows.push_back(fmt::format("{}", fmt::join(numbers.first(width), " ")));
  return fmt::format("'{}'", fmt::join(rows, "; "));
}

/// So that what print_rows gives can be parsed as it is.
std::string_view unquoted(std::string_view text) {
  return text.starts_with('\'') && text.ends_with('\'') ? trimmed(text, "'") : text;
}

std::string print_map(const PixelMap& map) {
  constexpr std::size_t kLongestPrinted = 512;
  if (!map.name().empty() || !map.positions()) return map.name();
  if (map.positions()->size() > kLongestPrinted) return fmt::format("<a map of {}>", print_size(map.size()));
  return print_rows<float>(*map.positions(), std::size_t{2} * map.size().width);
}

}  // namespace

Syntax<Extent> extent() {
  return {"WxH|Wx|xH|P%", fmt::format("sides from 1 to {}, or a percentage", limits::kSide), parse_extent,
          print_extent, check_extent};
}

Syntax<Size> image_size() {
  return {"WxH", fmt::format("from 1 to {} each way", limits::kSide), any_size().parse, print_size,
          check_size};
}

Syntax<Rect> area() {
  return {
      "WxH+X+Y", fmt::format("whole numbers up to {}; X and Y may be negative", limits::kSide), parse_area,
      [](const Rect& rect) { return fmt::format("{}x{}{:+}{:+}", rect.width, rect.height, rect.x, rect.y); },
      check_area};
}

template <std::size_t kCount>
Syntax<std::array<double, kCount>> matrix() {
  using Entries = std::array<double, kCount>;
  const std::string rule = fmt::format("{} rows of 3 numbers, inline or in a file", kCount / 3);
  return {"MATRIX",
          rule,
          [=](std::string_view text) {
            const std::vector<WeightRow> rows = read_weights(unquoted(text));
            const auto fits = [&](const WeightRow& row) {
              return row.weights.size() * rows.size() == kCount;
            };
            if ((rows.size() != 1 && rows.size() != kCount / 3) || !std::ranges::all_of(rows, fits))
              throw Refusal{.rule = "must be " + rule};
            Entries entries{};
            auto next = entries.begin();
            for (const WeightRow& row : rows) next = std::ranges::copy(row.weights, next).out;
            return entries;
          },
          [](const Entries& entries) { return print_rows<double>(entries, 3); },
          [](const Entries& entries) { std::ranges::for_each(entries, number("").check); },
          {},
          true};
}

template Syntax<std::array<double, 6>> matrix();
template Syntax<std::array<double, 9>> matrix();

Syntax<PixelMap> pixel_map() {
  return {"FILE",
          "a .npy file of HxWx2 float32, or rows of x y pairs, inline or in a text file",
          [](std::string_view text) { return read_map(unquoted(text)); },
          print_map,
          [](const PixelMap& map) {
            if (!map.positions())
              throw Refusal{.rule = "must have a position for each output pixel", .value = "empty"};
          },
          {},
          true};
}

}  // namespace halotile::registry
