// halotile golden SUITE
#include <fmt/core.h>

#include <mutex>
#include <set>

#include "cli/common/messages.hpp"
#include "cli/compare/commands.hpp"
#include "cli/compare/run_cases.hpp"
#include "cli/compare/settle.hpp"
#include "cli/compare/suite.hpp"
#include "cli/output.hpp"
#include "cli/signals.hpp"
#include "halotile/error.hpp"
#include "lib/compare/golden_file.hpp"

namespace halotile::cli::judging {
namespace {

constexpr std::string_view kUsage = R"(Usage: halotile golden SUITE [OPTIONS]

Runs a suite's cases, and compares each result with its golden image. A suite is a text file such as:

  halotile-suite 1
  photo.png --gaussian 2 --golden golden/soft.png
  photo.png --gray --sobel x --border wrap --golden golden/dx.tif --tolerance 1

Paths start at the suite's folder. A case takes the steps and --border, --alpha and --linear as a filter
does, and the options of halotile compare that loosen a comparison.

{}
Exit codes: 0 all pass, 1 a result differs or its golden image is missing, 2 bad usage or a bad suite,
3 a file or device failed.
)";

std::vector<Device> devices_of(const CommandLine& line) {
  const std::string wanted = line.text("device").value_or("auto");
  if (wanted != "all") return {parse_device(wanted)};
  std::vector<Device> all = {Device::cpu()};
  for (const GpuInfo& gpu : devices().gpus) all.push_back(Device::cuda(gpu.index));
  if (all.size() == 1) say("note", "only the CPU is tested: " + devices().why_no_gpu);
  return all;
}

class SuiteRun {
 public:
  SuiteRun(const CommandLine& line, Reports& reports)
      : devices_(devices_of(line)), reports_(reports), update_(line.has("update")) {
    for (const Device device : devices_) start_device(device);
  }

  Results run(const Case& each, const Result& base, int threads) {
    std::vector<Rendering> renderings;
    renderings.reserve(devices_.size());
    for (const Device device : devices_)
      renderings.push_back({devices_.size() == 1 ? "" : to_string(device), {}});

    const Job& job = each.job;
    const FileFormat format = comparing::golden_format(each.golden);
    Reader reader(each.input, {.max_pixels = job.max_pixels});
    // The colours are kept so that a golden image looks right; a camera's place and time have no use there.
    const Metadata& metadata = reader.info().metadata;
    const Golden golden{each.golden,
                        each.tolerance,
                        update_,
                        job.max_pixels,
                        {metadata.icc_profile, metadata.png_colour_chunks}};
    do {
      Frame page = reader.read();
      page.set_alpha(job.alpha_for(reader.info().alpha()));
      const Fitting fitting =
          fit_to_format(page.shape().type, job.pipeline.output_of(page.shape(), page.view().alpha), format);
      const Pipeline pipeline = job.pipeline.then(fitting.steps);
      for (std::size_t i = 0; i < devices_.size(); ++i) {
        renderings[i].pages.push_back(pipeline(page, {.device = devices_[i], .threads = threads}));
      }
      const std::scoped_lock lock(mutex_);
      if (!fitting.note.empty()) notes_.insert(each.name + ": " + fitting.note);
    } while (reader.next());
    return settle(base, golden, renderings, reports_, threads);
  }

  const std::set<std::string>& notes() const { return notes_; }

 private:
  std::vector<Device> devices_;
  Reports& reports_;
  bool update_;
  std::mutex mutex_;
  std::set<std::string> notes_;
};

}  // namespace

std::vector<Option> golden_options() {
  return joined({{{"update", "", "Write the golden images that are missing or fail, and list them"},
                  {.name = "device",
                   .placeholder = "DEVICE",
                   .summary = "auto (the default), cpu, cuda, cuda:N, or all for the CPU and every GPU",
                   .choices = {"auto", "cpu", "cuda", "all"}}},
                 report_options("DIR", "Write a picture of each failure's difference in this folder"),
                 {threads_option(), max_pixels_option()}});
}

int run_golden(Arguments arguments) {
  const CommandLine line(arguments, golden_options(), CommandLine::without_steps);
  if (line.has("help")) {
    fmt::print(kUsage, describe(golden_options()));
    return kDone;
  }
  if (line.files().size() != 1) {
    throw InvalidArgument(fmt::format(
        "golden takes one suite, not {}. Usage: halotile golden SUITE [--update]", line.files().size()));
  }
  const std::string& path = line.files().front();
  clean_up_on_signals();
  const Suite suite(path, max_pixels_of(line));

  Results cases;
  std::vector<std::filesystem::path> inputs = {path};
  for (const auto& [mask, pixels] : suite.masks) inputs.push_back(mask);
  for (const Case& each : suite.cases) {
    inputs.insert(inputs.end(), {each.input, each.golden});
    cases.push_back({each.name, each.golden, fmt::format("{}:{}: {}", path, each.line, each.source)});
  }
  Reports reports(line, Reports::Scope::many, inputs);
  SuiteRun suite_run(line, reports);
  const Results results = run_cases(line, cases, [&](std::size_t i, int threads, Results& own) {
    try {
      own = suite_run.run(suite.cases[i], cases[i], threads);
    } catch (const Error& error) {
      own = {
          cases[i].with(Status::error, fmt::format("line {}: {}", suite.cases[i].line, message_of(error)))};
    }
  });
  for (const std::string& note : suite_run.notes()) {
    if (!line.has("quiet")) say("note", note);
  }
  return reports.finish(path, results);
}

}  // namespace halotile::cli::judging
