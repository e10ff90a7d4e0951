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
  const auto border = border_text ? std::optional(parse_border(*border_text)) : std::nullopt;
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
  return Pipeline(std::move(steps), line.has("linear") ? Light::linear : Light::stored);
}

bool heeds_alpha_of(const CommandLine& line) {
  const std::string alpha = line.text("alpha").value_or("auto");
  if (alpha == "auto" || alpha == "independent") return alpha == "auto";
  throw InvalidArgument(fmt::format("--alpha is '{}', but must be auto or independent", alpha));
}

}  // namespace

const std::vector<std::string>& inputs_of(const CommandLine& line) {
  const std::vector<std::string>& files = line.files();
  if (files.empty()) throw InvalidArgument("there is no input. Name an image file, or see halotile help");
  if (std::ranges::contains(files, "-"))
    throw InvalidArgument("standard input is filtered only by itself, with -o. Name an image file");
  return files;
}

std::filesystem::path only_input_of(const CommandLine& line, std::string_view advice) {
  const std::vector<std::string>& files = inputs_of(line);
  if (files.size() == 1) return files[0];
  throw InvalidArgument(fmt::format(
      "'{}' is a second input after '{}', but one is taken. {}, and quote a value that has spaces", files[1],
      files[0], advice));
}

void start_device(Device device) {
  if (device.kind == Device::Kind::cuda) Pipeline().prepare({1, 1}, device);
}

Option threads_option() { return {"threads", "N", "The most CPU threads; every core unless given"}; }

int threads_of(const CommandLine& line) {
  return static_cast<int>(line.number("threads", 0, kMostThreads).value_or(0));
}

Option max_pixels_option() {
  return {"max-pixels", "N",
          fmt::format("Refuse a file of more pixels; {} unless given", limits::kFilePixels)};
}

std::int64_t max_pixels_of(const CommandLine& line) {
  return line.number("max-pixels", 1, std::int64_t{limits::kSide} * limits::kSide)
      .value_or(limits::kFilePixels);
}

std::vector<Option> meaning_options() {
  return {{"alpha", "auto|independent", "Whether a picture's alpha weighs its colours; auto unless given"},
          {"linear", "", "Filter in linear light, taking 8-bit and 16-bit colours as sRGB"}};
}

std::vector<Option> job_options() {
  return {{"border", "BORDER",
           "reflect101, reflect, replicate, wrap, constant[:V] or ignore; each step has a default", "",
           info_of(Erode{}).parameters.back().choices},
          {"device",
           "DEVICE",
           "auto (the default), cpu, cuda, cuda:N, or cuda:N,M,... for folders and pipes",
           "",
           {"auto", "cpu", "cuda"}},
          threads_option(),
          max_pixels_option()};
}

Job::Job(const CommandLine& line)
    : pipeline(pipeline_of(line)),
      devices(parse_devices(line.text("device").value_or("auto"))),
      run{.device = devices.front(), .threads = threads_of(line)},
      max_pixels(max_pixels_of(line)),
      heeds_alpha(heeds_alpha_of(line)),
      gpu_jpeg(line.has("gpu-jpeg")),
      quiet(line.has("quiet")) {
  if (!gpu_jpeg) return;
  if (run.device == Device::cpu())
    throw InvalidArgument("--gpu-jpeg needs a GPU, but --device is cpu. Give one of them");
  run.device.kind = devices.front().kind = Device::Kind::cuda;
}

void Job::start_device() const { std::ranges::for_each(devices, cli::start_device); }

Picture Job::read(const Source& input) const {
  Picture picture = blaming_file([&] { return read_picture(input, {.max_pixels = max_pixels}); });
  picture.frame.set_alpha(alpha_for(picture.info.alpha()));
  return picture;
}

}  // namespace halotile::cli
