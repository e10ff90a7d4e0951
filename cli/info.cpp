// halotile info FILE...
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/common/job.hpp"
#include "cli/common/messages.hpp"
#include "halotile/error.hpp"

namespace halotile::cli {
namespace {

std::string summary_of(const FileInfo& info) {
  const Shape& shape = info.shape;
  std::string text =
      fmt::format("{}, {}x{}, {} channel{}, {}", to_string(info.format), shape.width, shape.height,
                  shape.channels, shape.channels == 1 ? "" : "s", to_string(shape.type));
  if (info.orientation != 1) text += fmt::format(", turned upright from orientation {}", info.orientation);
  if (!info.metadata.icc_profile.empty()) text += ", ICC profile";
  if (!info.metadata.exif.empty()) text += ", EXIF";
  if (const auto& resolution = info.metadata.resolution; resolution && resolution->unit != Resolution::none) {
    text += fmt::format(", {:g}x{:g} pixels per {}", resolution->x, resolution->y,
                        resolution->unit == Resolution::inch ? "inch" : "cm");
  }
  if (info.images > 1) text += fmt::format(", {} images", info.images);
  if (info.attachments) text += ", further pictures or a video attached";
  return text;
}

}  // namespace

int run_info(Arguments arguments) {
  const CommandLine line(arguments, std::vector{max_pixels_option()}, CommandLine::without_steps);
  if (line.has("help")) return print_help(arguments);
  if (line.files().empty()) throw InvalidArgument("there is no file. Usage: halotile info FILE...");
  const std::int64_t max_pixels = max_pixels_of(line);

  int code = kDone;
  for (const std::string& file : line.files()) {
    const auto describe_file = [&] {
      fmt::print("{}: {}\n", printable(file), summary_of(inspect(file, max_pixels)));
      return kDone;
    };
    if (run_and_report(describe_file) != kDone) code = kFailed;
  }
  return code;
}

}  // namespace halotile::cli
