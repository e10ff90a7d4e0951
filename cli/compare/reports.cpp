#include "cli/compare/reports.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "cli/common/messages.hpp"
#include "cli/common/tasks.hpp"
#include "cli/compare/report_files.hpp"
#include "halotile/error.hpp"
#include "halotile/io.hpp"
#include "lib/io/naming.hpp"
#include "lib/io/output_file.hpp"

namespace halotile::cli::judging {
namespace {

namespace fs = std::filesystem;

struct ReportFile {
  const char* option;
  decltype(&emit_json) emit;
};
constexpr ReportFile kReportFiles[] = {{"json", emit_json}, {"junit", emit_junit}, {"html", emit_html}};

void save(const ReportFile& report, const std::string& path, const std::string& title,
          const Results& results) {
  const Sink sink = path == "-" ? Sink(STDOUT_FILENO, "standard output") : Sink(path);
  io::naming_file("write", sink.name, [&] {
    io::OutputFile file{io::Target(sink)};
    report.emit(title, results, [&](std::string_view text) { file.write(text); });
    file.commit();
  });
}

std::string summary_of(const Results& results) {
  const auto part = [&](Status status, std::string_view word) {
    const std::ptrdiff_t count = count_of(results, status);
    return count == 0 ? "" : fmt::format(", {} {}", count, word);
  };
  const std::string causes = part(Status::differs, "different") + part(Status::missing, "missing") +
                             part(Status::extra, "extra") + part(Status::error, "with an error");
  return fmt::format("{} passed{}, {} failed{}", count_of(results, Status::passed),
                     part(Status::updated, "updated"), failures_in(results),
                     causes.empty() ? "" : " (" + causes.substr(2) + ")");
}

}  // namespace

std::vector<Option> report_options(const std::string& diff_placeholder, const std::string& diff_summary) {
  return {{"ssim", "", "Also measure SSIM"},
          {"diff", diff_placeholder, diff_summary},
          {"json", "FILE", "Write every case's figures; - is standard output"},
          {"junit", "FILE", "Write JUnit XML, for CI"},
          {"html", "FILE", "Write one self-contained page with the pictures"},
          {"quiet", "", "Print nothing unless something fails or is updated", "q"}};
}

std::string identity_of(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) == 0) return fmt::format("{}:{}", status.st_dev, status.st_ino);
  return destination_of(path);
}

Reports::Reports(const CommandLine& line, Scope scope, const std::vector<fs::path>& inputs,
                 const Gallery::Budget& budget)
    : line_(line), scope_(scope), gallery_(budget) {
  for (const fs::path& input : inputs) inputs_.insert(identity_of(input));
  std::set<std::string> outputs;
  for (const std::string option : {"diff", "json", "junit", "html"}) {
    const fs::path path = line.text(option).value_or("");
    if (path.empty()) continue;
    if (!outputs.insert(identity_of(path)).second) {
      throw InvalidArgument(
          fmt::format("two reports would go to {}. Name another after --{}", path.string(), option));
    }
    if (path == "-" && option == "diff")
      throw InvalidArgument("--diff cannot go to standard output. Name a file");
    if (path == "-") continue;
    refuse_input(path);
    if (option == "diff" && scope == Scope::many) {
      make_folder(path);
      continue;
    }
    if (option == "diff") {
      io::naming_file("write", path,
                      [&] { check_fits(format_of_extension(path.extension().string()), {1, 1, 3}); });
    }
    make_folder(path.parent_path());
    check_writable(path);
  }
}

void Reports::refuse_input(const fs::path& output) const {
  if (!inputs_.contains(identity_of(output))) return;
  throw InvalidArgument(
      fmt::format("a report would replace the input {}. Name another file", output.string()));
}

fs::path Reports::diff_path(const Result& result) const {
  fs::path path = line_.text("diff").value_or("");
  if (path.empty()) return path;
  const std::string page = result.page == 0 ? "" : fmt::format(".page{}", result.page);
  if (scope_ == Scope::one_pair) return path.replace_extension(page + path.extension().string());

  for (const fs::path& part : result.file.lexically_normal().relative_path())
    path /= part == ".." ? "__" : part;
  std::string device = result.device.empty() ? "" : "." + result.device;
  std::erase(device, ':');
  return path += page + device + ".diff.png";
}

Result Reports::judge(Result result, const Frame* expected, const Frame* actual, const Tolerance& tolerance,
                      int threads) {
  const bool both = expected != nullptr && actual != nullptr;
  if (expected != nullptr) result.expected_shape = expected->shape();
  if (actual != nullptr) result.actual_shape = actual->shape();
  if (both) {
    Comparison found =
        compare(*expected, *actual, tolerance, {.ssim = line_.has("ssim"), .threads = threads});
    if (result.status == Status::passed && !found.passed()) {
      result = result.with(Status::differs, fmt::format("{}", fmt::join(found.failures, "; ")));
    }
    if (found.compared != 0) result.comparison = std::move(found);
  }

  const fs::path diff = diff_path(result);
  if (!diff.empty()) refuse_input(diff);
  const bool saves_diff =
      both && !diff.empty() && (scope_ == Scope::one_pair || result.status != Status::passed);
  const Rect part = shows_pictures() ? gallery_.room_for(result) : Rect();
  Frame difference;
  if (both && (saves_diff || part.width != 0))
    difference = difference_picture(*expected, *actual, tolerance, threads);
  if (saves_diff) {
    make_folder(diff.parent_path());
    write(diff, difference, {.threads = threads});
    result.diff = diff;
  } else if (!diff.empty() && scope_ == Scope::many) {
    std::error_code absent;
    fs::remove(diff, absent);  // An earlier run's would now mislead.
  }
  if (part.width != 0) gallery_.add(result, part, expected, actual, both ? &difference : nullptr, threads);
  return result;
}

void Reports::print(const Results& results, const std::string& remark) const {
  const bool stdout_is_taken = std::ranges::any_of(
      kReportFiles, [&](const ReportFile& report) { return line_.text(report.option) == "-"; });
  std::FILE* out = stdout_is_taken ? stderr : stdout;
  const bool quiet = line_.has("quiet");
  for (const Result& result : results) {
    if (result.status == Status::passed && (quiet || scope_ == Scope::many)) continue;
    const std::string text = result.name() + (result.message.empty() ? "" : ": " + result.message);
    if (result.status == Status::error) {
      say("error", result.message.starts_with("cannot read ") && result.page == 0 ? result.message : text);
      continue;
    }
    fmt::print(out, "{}: {}\n", name_of(result.status), printable(text));
    if (result.comparison) fmt::print(out, "  {}\n", figures_of(*result.comparison));
  }
  if ((scope_ == Scope::many || results.size() > 1) && (!quiet || failures_in(results) != 0)) {
    fmt::print(out, "{}{}\n", summary_of(results), remark);
  }
}

int Reports::finish(const std::string& title, const Results& results, const std::string& remark) const {
  print(results, remark);
  for (const ReportFile& report : kReportFiles) {
    if (const auto path = line_.text(report.option)) save(report, *path, title, results);
  }
  if (count_of(results, Status::error) != 0) return kFailed;
  return failures_in(results) != 0 ? kImagesDiffer : kDone;
}

}  // namespace halotile::cli::judging
