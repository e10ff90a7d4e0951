#include "halotile/expectation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>
#include <mutex>
#include <ostream>
#include <set>
#include <utility>

#include "halotile/error.hpp"
#include "halotile/io.hpp"
#include "lib/compare/golden_file.hpp"

namespace halotile {
namespace {

namespace fs = std::filesystem;

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? otherwise : value;
}

bool updating() {
  const std::string value = setting("HALOTILE_UPDATE_GOLDEN", "0");
  if (value == "0" || value == "1") return value == "1";
  throw InvalidArgument(fmt::format("HALOTILE_UPDATE_GOLDEN is '{}', but must be 1 or 0", value));
}

/// Whether this is the program's first use of the golden file. Only that may update it, so that a second
/// test or device cannot cover up a disagreement with the first.
bool is_first_use(const fs::path& golden) {
  static std::mutex mutex;
  static std::set<fs::path> used;
  const std::scoped_lock lock(mutex);
  return used.insert(fs::weakly_canonical(golden)).second;
}

/// The beginning of the paths for one failure. A test's later failures are numbered.
std::string failure_stem(std::string test) {
  constexpr std::size_t kLongest = 200;
  static std::mutex mutex;
  static std::map<std::string, int> failures;
  test.resize(std::min(test.size(), kLongest));
  std::ranges::replace_if(
      test, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.'; }, '_');
  const fs::path folder = fs::absolute(setting("HALOTILE_FAILURE_DIR", "halotile-failures"));
  fs::create_directories(folder);
  const std::scoped_lock lock(mutex);
  const int number = ++failures[test];
  return folder / (number == 1 ? test : fmt::format("{}.{}", test, number));
}

void save_failure(const Frame& expected, const ConstView& actual, const Tolerance& tolerance,
                  const std::string& test, std::ostream& report) {
  try {
    const std::string stem = failure_stem(test);
    const std::string copy =
        stem + (holds(FileFormat::png, actual.shape.type) ? ".actual.png" : ".actual.tif");
    write(copy, actual);
    report << "\n  actual:     " << copy;
    if (expected.view().data == nullptr) return;
    write(stem + ".diff.png", difference_picture(expected, actual, tolerance));
    report << "\n  difference: " << stem << ".diff.png";
  } catch (const std::exception& error) {
    report << "\n  not saved: " << error.what();
  }
}

bool judge(const Frame& expected, const ConstView& actual, const Tolerance& tolerance,
           const std::string& test, std::ostream* report) {
  const Comparison found = compare(expected, actual, tolerance);
  if (report == nullptr) return found.passed();
  for (const std::string& failure : found.failures) *report << "\n  " << failure;
  if (found.compared != 0) *report << "\n  " << figures_of(found);
  if (!found.passed()) save_failure(expected, actual, tolerance, test, *report);
  return found.passed();
}

void update(const fs::path& golden, const ConstView& actual) {
  fs::create_directories(golden.parent_path());
  write(golden, actual);
  fmt::print("updated {}\n", golden.string());
}

void wait_for(const ConstView& image) {
  if (image.memory != Memory::host) wait();
}

}  // namespace

Expectation::Expectation(Tolerance tolerance) : tolerance_(std::move(tolerance)) {
  validate(tolerance_);
  for (ConstView& mask : tolerance_.masks) mask = masks_.emplace_back(Frame::copy_of(mask));
}

Expectation::Expectation(const ConstView& expected, Tolerance tolerance) : Expectation(std::move(tolerance)) {
  wait_for(expected);
  expected_ = Frame::copy_of(expected);
}

Expectation::Expectation(const fs::path& golden, Tolerance tolerance) : Expectation(std::move(tolerance)) {
  comparing::golden_format(golden);
  golden_ = fs::absolute(setting("HALOTILE_GOLDEN_DIR", "") / golden);
}

bool Expectation::is_met_by(const ConstView& actual, const std::string& test, std::ostream* report) const {
  wait_for(actual);
  if (golden_.empty()) return judge(expected_, actual, tolerance_, test, report);

  comparing::check_golden_holds(golden_, actual.shape);
  const bool may_update = updating() && is_first_use(golden_);
  if (!fs::exists(golden_)) {
    if (may_update) update(golden_, actual);
    if (may_update || report == nullptr) return may_update;
    *report << "\n  the golden image is missing. Set HALOTILE_UPDATE_GOLDEN=1 to write it";
    save_failure({}, actual, tolerance_, test, *report);
    return false;
  }

  const Picture golden = read_picture(golden_);
  comparing::check_golden_content(golden_, golden.info.format);
  if (judge(golden.frame, actual, tolerance_, test, may_update ? nullptr : report)) return true;
  if (may_update) {
    update(golden_, actual);
    return judge(read(golden_), actual, tolerance_, test, report);
  }
  if (report != nullptr) {
    *report << (updating() ? "\n  It is not updated, since this run has used it for another image"
                           : "\n  If the change is meant, set HALOTILE_UPDATE_GOLDEN=1");
  }
  return false;
}

std::string Expectation::describe() const {
  const std::string image =
      golden_.empty() ? fmt::format("a {} image", to_string(expected_.shape())) : golden_.string();
  return tolerance_.levels ? fmt::format("{} within {} levels", image, *tolerance_.levels) : image;
}

}  // namespace halotile
