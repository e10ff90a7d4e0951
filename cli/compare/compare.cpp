// halotile compare EXPECTED ACTUAL
#include <fmt/core.h>

#include <array>
#include <map>
#include <optional>
#include <utility>

#include "cli/common/job.hpp"
#include "cli/common/messages.hpp"
#include "cli/common/tasks.hpp"
#include "cli/compare/commands.hpp"
#include "cli/compare/reports.hpp"
#include "cli/compare/rules.hpp"
#include "cli/compare/run_cases.hpp"
#include "cli/signals.hpp"
#include "cli/walk.hpp"
#include "halotile/error.hpp"
#include "lib/io/input_file.hpp"

namespace halotile::cli::judging {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kUsage = R"(Usage: halotile compare EXPECTED ACTUAL [OPTIONS]

Compares two images, or two folders and all that is in them. Unless loosened, every sample must be equal,
at the files' own depth and with alpha.

  halotile compare old.png new.png --diff diff.png
  halotile compare golden/ actual/ --tolerance 1 --html report.html

{}
Exit codes: 0 they match, 1 they differ or one side lacks a file, 2 bad usage, 3 a file is unreadable or there is none.
)";

bool same_content(const fs::path& first, const fs::path& second) {
  try {
    return io::InputFile(first).bytes() == io::InputFile(second).bytes();
  } catch (const FileError&) {
    return false;  // The reader will say why.
  }
}

struct FileComparer {
  Reports& reports;
  Tolerance tolerance;
  ReadOptions options;

  void compare(const Result& base, int threads, Results& results) const {
    // Equal files are still decoded, once: they may be equally damaged.
    const std::size_t files = same_content(base.expected, base.actual) ? 1 : 2;
    std::array<std::optional<Reader>, 2> readers;
    std::array<int, 2> pages{};
    for (int page = 0; page == 0 || page < std::max(pages[0], pages[1]); ++page) {
      std::array<Frame, 2> frames;
      for_each_task(files, threads, [&](std::size_t i, int /*threads*/) {
        std::optional<Reader>& reader = readers[i];
        if (!reader) {
          pages[i] = reader.emplace(i == 0 ? base.expected : base.actual, options).info().images;
        } else if (!reader->next()) {
          return;
        }
        frames[i] = reader->read();
      });
      const auto [expected_pages, actual_pages] = std::pair(pages[0], pages[files - 1]);
      Result result = base;
      if (expected_pages > 1 || actual_pages > 1) result.page = page + 1;
      if (page >= std::min(expected_pages, actual_pages))
        result = unmatched_page(result, expected_pages, actual_pages);
      results.push_back(reports.judge(result, page < expected_pages ? &frames[0] : nullptr,
                                      page < actual_pages ? &frames[files - 1] : nullptr, tolerance,
                                      threads));
    }
  }

  /// A file that only one folder has.
  Result show(const Result& base, int threads) const {
    const bool missing = base.status == Status::missing;
    Frame only;
    try {
      if (reports.shows_pictures()) only = Reader(missing ? base.expected : base.actual, options).read();
    } catch (const Error& error) {
      return base.with(base.status, base.message + "; " + error.what());
    }
    const Frame* shown = reports.shows_pictures() ? &only : nullptr;
    return reports.judge(base, missing ? shown : nullptr, missing ? nullptr : shown, tolerance, threads);
  }
};

struct Pairing {
  Results cases;
  std::string remark = {};
};

Pairing pair_folders(const std::string& expected, const std::string& actual) {
  Pairing pairing;
  std::map<fs::path, Result> pairs;
  std::size_t other_files = 0;
  std::size_t other_folders = 0;
  for (const auto& [folder, side] : {std::pair(expected, &Result::expected), {actual, &Result::actual}}) {
    const Walk found = walk({&folder, 1}, true, {});
    for (const std::string& error : found.errors)
      pairing.cases.push_back(Result{folder}.with(Status::error, error));
    for (const auto& [path, name] : found.sources)
      pairs.try_emplace(name, Result{name}).first->second.*side = path;
    other_files += found.other_files;
    other_folders += found.other_folders;
  }
  for (const auto& [name, pair] : pairs) {
    pairing.cases.push_back(pair.actual.empty()     ? pair.with(Status::missing, "it is not in " + actual)
                            : pair.expected.empty() ? pair.with(Status::extra, "it is not in " + expected)
                                                    : pair);
  }
  if (pairing.cases.empty()) {
    pairing.cases.push_back(
        Result{expected}.with(Status::error, fmt::format("there is no image in it or in {}", actual)));
  }
  if (other_files != 0) pairing.remark += fmt::format("; other files passed over: {}", other_files);
  if (other_folders != 0)
    pairing.remark += fmt::format("; hidden or linked folders not entered: {}", other_folders);
  return pairing;
}

/// Whether the two are folders. One that is missing is taken to be like the other.
bool are_folders(const CommandLine& line) {
  std::error_code unknown;
  const std::vector<std::string>& files = line.files();
  const auto is_folder = [&](const std::string& path) { return fs::is_directory(path, unknown); };
  if (std::ranges::none_of(files, is_folder)) return false;
  for (const std::string& path : files) {
    if (!is_folder(path) && fs::exists(path, unknown)) {
      throw InvalidArgument(fmt::format("{} is a file, but the other is a folder. Name two of a kind", path));
    }
    const auto diff = line.text("diff");
    if (diff && !fs::relative(fs::absolute(*diff), fs::absolute(path)).native().starts_with("..")) {
      throw InvalidArgument(fmt::format(
          "--diff {} lies in {}, where its pictures would be compared. Name a folder outside", *diff, path));
    }
  }
  return true;
}

}  // namespace

std::vector<Option> compare_options() {
  return joined(
      {tolerance_options(),
       report_options("FILE",
                      "Write a picture of the difference; for folders, one for each failure in this folder"),
       {threads_option(), max_pixels_option()}});
}

int run_compare(Arguments arguments) {
  const CommandLine line(arguments, compare_options(), CommandLine::without_steps);
  if (line.has("help")) {
    fmt::print(kUsage, describe(compare_options()));
    return kDone;
  }
  if (line.files().size() != 2) {
    throw InvalidArgument(
        fmt::format("compare takes two images or two folders, not {}. Usage: halotile compare "
                    "EXPECTED ACTUAL",
                    line.files().size()));
  }
  const std::string& expected = line.files()[0];
  const std::string& actual = line.files()[1];
  clean_up_on_signals();
  const std::int64_t max_pixels = max_pixels_of(line);
  Masks masks;
  const Tolerance tolerance = tolerance_of(line, max_pixels, masks);
  const bool folders = are_folders(line);
  Pairing pairing = folders ? pair_folders(expected, actual) : Pairing{};
  if (!folders) pairing.cases.push_back({actual, expected, actual});

  std::vector<fs::path> inputs;
  for (const auto& [path, mask] : masks) inputs.push_back(path);
  for (const Result& pair : pairing.cases) {
    for (const std::string& path : {pair.expected, pair.actual}) {
      if (!path.empty()) inputs.emplace_back(path);
    }
  }
  Reports reports(line, folders ? Reports::Scope::many : Reports::Scope::one_pair, inputs);
  const FileComparer comparer{reports, tolerance, {.max_pixels = max_pixels}};
  const Results results = run_cases(line, pairing.cases, [&](std::size_t i, int threads, Results& own) {
    const Result& pair = pairing.cases[i];
    if (pair.status == Status::passed) return comparer.compare(pair, threads, own);
    own.push_back(pair.status == Status::error ? pair : comparer.show(pair, threads));
  });
  return reports.finish(fmt::format("{} against {}", expected, actual), results, pairing.remark);
}

}  // namespace halotile::cli::judging
