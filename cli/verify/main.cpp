// halotile-verify: each device beside OpenCV.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/common/job.hpp"
#include "cli/common/messages.hpp"
#include "cli/verify/trial.hpp"
#include "halotile/error.hpp"
#include "halotile/registry.hpp"

namespace halotile::verify {
namespace {

constexpr std::string_view kUsage =
    "Usage: halotile verify INPUT STEP... [OPTIONS]\n\n"
    "Runs the steps on the CPU and on each GPU, and compares them with OpenCV's CPU result.\n"
    "Exits with 1 if a step is beyond its tolerance, or if the devices' bytes differ.\n\n"
    "  halotile verify photo.jpg --gaussian 2 --sobel x\n\n";

// The CPU comes first: its bytes are the ones that the others must give.
std::vector<Route> routes_for(Device wanted) {
  std::vector<Route> routes{{Device::cpu()}};
  if (wanted.kind == Device::Kind::cpu) return routes;
  for (const GpuInfo& gpu : devices().gpus) {
    if (wanted.index != Device::kCurrent && wanted.index != gpu.index) continue;
    routes.push_back({Device::cuda(gpu.index), Memory::host});
    if (gpu.index == 0) routes.push_back({Device::cuda(0), Memory::device});  // Where a Frame is allocated.
  }
  return routes;
}

std::string name_of(Route route) {
  if (route.device.kind == Device::Kind::cpu) return "cpu";
  return fmt::format("{}, {} frames", to_string(route.device), to_string(route.memory));
}

std::string described(const opencv::Difference& difference, const Shape& shape) {
  const double share = static_cast<double>(difference.samples) / static_cast<double>(shape.samples());
  return fmt::format("largest difference {:.3g}, {:.3g}% of samples differ", difference.largest, 100 * share);
}

// Prints a line for each step, and returns whether all are within their tolerance.
bool report_steps(const std::vector<Step>& steps, Shape shape, const Trial& trial) {
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const opencv::Difference& difference = trial.steps[i];
    const bool theirs = opencv::has_filter(steps[i], opencv::depth_of(shape.type));
    shape = Pipeline{steps[i]}.output_of(shape);
    fmt::print("  step {} ({}): {}; {} the tolerance of {:.3g}\n", i + 1, info_of(steps[i]).name,
               described(difference, shape), difference.acceptable() ? "within" : "BEYOND",
               difference.tolerance);
    if (!theirs)
      fmt::print("    OpenCV lacks this filter, so a plain sort of each window stands in for it.\n");
    if (std::isinf(difference.largest)) {
      fmt::print(
          "    One result has NaN or infinity where the other has not; OpenCV spreads them further.\n");
    }
  }
  return std::ranges::all_of(trial.steps, &opencv::Difference::acceptable);
}

int compare_devices(const cli::Job& job, const std::filesystem::path& input, const ConstView& image) {
  const Pipeline& pipeline = job.pipeline;
  const Shape shape = pipeline.output_of(image.shape);
  const int threads = opencv::match_threads(job.run.threads);
  fmt::print("{}: {} to {}, OpenCV {}, {} thread{}\n", cli::printable(input.string()), to_string(image.shape),
             to_string(shape), CV_VERSION, threads, threads == 1 ? "" : "s");

  const bool chain = pipeline.steps().size() > 1;
  const cv::Mat their_chain = chain ? opencv_result(pipeline, image) : cv::Mat();
  const double their_ms = opencv_ms(pipeline, image);
  Frame on_cpu;
  bool passed = true;
  for (const Route route : routes_for(job.run.device)) {
    Trial trial = try_route(pipeline, image, route, threads);
    fmt::print("{}: {:.3f} ms; OpenCV {:.3f} ms\n", name_of(route), trial.ms, their_ms);
    passed &= report_steps(pipeline.steps(), image.shape, trial) && trial.equals_stepwise;
    if (chain) {
      fmt::print("  whole chain: {}; not judged\n",
                 described(opencv::difference(opencv::as_mat(trial.result), their_chain), shape));
    }
    if (!trial.equals_stepwise) fmt::print("  bytes DIFFER from those of the steps run one at a time\n");
    if (route.device.kind == Device::Kind::cpu) {
      on_cpu = std::move(trial.result);
      continue;
    }
    const bool agree = same_bytes(trial.result, on_cpu);
    fmt::print("  bytes {} the CPU's\n", agree ? "equal" : "DIFFER from");
    passed &= agree;
  }
  if (job.run.device.kind == Device::Kind::automatic && devices().gpus.empty()) {
    fmt::print("cuda: skipped: {}\n", devices().why_no_gpu);
  }
  fmt::print("{}\n", passed ? "passed" : "FAILED");
  return passed ? cli::kDone : cli::kImagesDiffer;
}

int run(cli::Arguments arguments) {
  const std::vector<cli::Option> options = cli::job_options();
  const cli::CommandLine line(arguments, options);
  if (line.has("help")) {
    fmt::print("{}{}", kUsage, cli::describe(options));
    return cli::kDone;
  }
  const cli::Job job(line);
  const std::filesystem::path input = cli::only_input_of(line, "Verify each on its own");
  if (job.pipeline.steps().empty()) {
    throw InvalidArgument("there is no step to verify. Try halotile verify photo.jpg --gaussian 2");
  }
  job.start_device();
  Picture picture = job.read(input);
  picture.frame.set_alpha(Alpha::independent);  // OpenCV knows no other way.
  return compare_devices(job, input, picture.frame);
}

}  // namespace
}  // namespace halotile::verify

int main(int argc, char** argv) {
  return halotile::cli::run_and_report(
      [&] { return halotile::verify::run(std::vector<std::string>(argv + 1, argv + argc)); });
}
