#include "cli/compare/rules.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <utility>

#include "halotile/error.hpp"
#include "halotile/io.hpp"
#include "lib/registry/text.hpp"

namespace halotile::cli::judging {
namespace {

std::optional<double> decimal(const CommandLine& line, const std::string& option) {
  const std::optional<std::string> text = line.text(option);
  if (!text) return std::nullopt;
  if (const auto value = registry::to_number(*text)) return value;
  throw InvalidArgument(fmt::format("--{} is '{}', but must be a number, such as 1 or 0.5", option, *text));
}

void read_max_differing(std::string_view text, Tolerance& tolerance) {
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error == std::errc() && end == text.end()) tolerance.max_differing = count;
  if (text.ends_with('%'))
    tolerance.max_differing_percent = registry::to_number(text.substr(0, text.size() - 1));
  if (tolerance.max_differing || tolerance.max_differing_percent) return;
  throw InvalidArgument(fmt::format(
      "--max-differing is '{}', but must be a whole number of pixels or a percentage, such as 10 or 0.1%",
      text));
}

Rect rectangle_of(std::string_view text) {
  std::array<int, 4> numbers{};
  const char* place = text.begin();
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const auto [end, error] = std::from_chars(place, text.end(), numbers[i]);
    if (error != std::errc() || (i == 3 ? end != text.end() : end == text.end() || *end != "x++"[i])) {
      throw InvalidArgument(fmt::format(
          "--ignore is '{}', but must be a rectangle WxH+X+Y, such as 200x20+0+10, or a mask's file", text));
    }
    if (i != 3) place = end + 1;
  }
  return {numbers[2], numbers[3], numbers[0], numbers[1]};
}

}  // namespace

std::vector<Option> tolerance_options() {
  return {{"tolerance", "LEVELS", "A pixel differs only if a sample is further off than this"},
          {"max-differing", "N[%]", "So many pixels, or this share of them, may differ"},
          {"min-psnr", "DB", "The least PSNR. Alone, it takes the place of the rule on pixels"},
          {"min-ssim", "S", "The least SSIM, from 0 to 1. Alone, it takes the place of the rule on pixels"},
          {"data-range", "R", "The peak of PSNR and SSIM; for s16 and f32, the expected span unless given"},
          {.name = "ignore",
           .placeholder = "AREA",
           .summary = "Leave out a rectangle WxH+X+Y, or where a mask image is not black; may be repeated",
           .repeats = true}};
}

Tolerance tolerance_of(const CommandLine& line, std::int64_t max_pixels, Masks& masks) {
  Tolerance tolerance{.levels = decimal(line, "tolerance"),
                      .min_psnr = decimal(line, "min-psnr"),
                      .min_ssim = decimal(line, "min-ssim"),
                      .data_range = decimal(line, "data-range")};
  if (const auto text = line.text("max-differing")) read_max_differing(*text, tolerance);
  for (const std::string& area : line.texts("ignore")) {
    if (area.find_first_not_of("0123456789x+-,") == std::string::npos) {
      tolerance.ignore.push_back(rectangle_of(area));
      continue;
    }
    const std::filesystem::path path = std::filesystem::absolute(area);
    if (!masks.contains(path)) masks.emplace(path, read_picture(area, {.max_pixels = max_pixels}).frame);
    tolerance.masks.emplace_back(std::as_const(masks.at(path)));
  }
  validate(tolerance);
  return tolerance;
}

}  // namespace halotile::cli::judging
