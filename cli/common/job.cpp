#include "cli/common/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "halotile/error.hpp"
#include "halotile/registry.hpp"

namespace halotile::cli {
namespace {

constexpr int kMostThreads = 4096;

Pipeline pipeline_of(const CommandLine& line) {
  const auto border_text = line.text("border");
  const Border border = border_text ? parse_border(*border_text) : Border{};
  std::vector<Step> steps;
  for (const StepText& step : line.steps()) {
    const auto placed = [&](const Error& error) {
      return fmt::format("step {} ({}): {}", steps.size() + 1, step.name, error.what());
    };
    try {
      steps.push_back(parse_step(step.name, step.argument, border));
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(placed(error));
    } catch (const FileError& error) {
      throw FileError(placed(error));
    }
  }
  return Pipeline(std::move(steps));
}

}  // namespace

const std::vector<std::string>& inputs_of(const CommandLine& line) {
  const std::vector<std::string>& files = line.files();
  if (files.empty()) throw InvalidArgument("there is no input. Name an image file, or see halotile help");
  if (std::ranges::count(files, "-") != 0)
    throw InvalidArgument("standard input is not read. Name an image file");
  return files;
}

std::filesystem::path only_input_of(const CommandLine& line, std::string_view advice) {
  const std::vector<std::string>& files = inputs_of(line);
  if (files.size() == 1) return files[0];
  throw InvalidArgument(fmt::format(
      "'{}' is a second input after '{}', but one is taken. {}, and quote a value that has spaces", files[1],
      files[0], advice));
}

Option max_pixels_option() {
  return {"max-pixels", "N",
          fmt::format("Refuse a file of more pixels; {} unless given", limits::kFilePixels)};
}

std::int64_t max_pixels_of(const CommandLine& line) {
  return line.number("max-pixels", 1, std::int64_t{limits::kSide} * limits::kSide)
      .value_or(limits::kFilePixels);
}

std::vector<Option> job_options() {
  return {{"border", "BORDER", "reflect101 (the default), reflect, replicate, wrap or constant[:V]"},
          {"device", "DEVICE", "auto (the default), cpu, cuda or cuda:N"},
          {"threads", "N", "The most CPU threads; every core unless given"},
          max_pixels_option()};
}

Job::Job(const CommandLine& line)
    : pipeline(pipeline_of(line)),
      run{.device = parse_device(line.text("device").value_or("auto")),
          .threads = static_cast<int>(line.number("threads", 0, kMostThreads).value_or(0))},
      max_pixels(max_pixels_of(line)) {}

void Job::start_device() const {
  if (run.device.kind == Device::Kind::cuda) Pipeline().prepare({1, 1}, run.device);
}

Picture Job::read(const std::filesystem::path& input) const {
  try {
    return read_picture(input, {.max_pixels = max_pixels});
  } catch (const LimitExceeded& error) {
    throw FileError(error.what());  // The file is at fault, not the command.
  }
}

}  // namespace halotile::cli
