// Text becomes lines of words, as in a shell, and the command line's parser reads each line.
#include "cli/compare/suite.hpp"

#include <fmt/core.h>

#include <map>
#include <optional>
#include <utility>

#include "cli/compare/reports.hpp"
#include "halotile/error.hpp"
#include "lib/compare/golden_file.hpp"
#include "lib/io/input_file.hpp"
#include "lib/io/naming.hpp"
#include "lib/registry/text.hpp"

namespace halotile::cli::judging {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMagic = "halotile-suite";
constexpr std::string_view kVersion = "1";
constexpr std::string_view kBlanks = " \t";
constexpr std::size_t kMostBytes = std::size_t{16} << 20;
constexpr std::string_view kExample = "photo.png --gaussian 2 --golden soft.png";

using Words = std::vector<std::string>;

std::string read_text(const fs::path& path) {
  return io::naming_file("read", path, [&] {
    if (fs::is_directory(path)) throw InvalidArgument("it is a folder. Name the suite's file");
    const io::InputFile file(path);
    if (file.bytes().size() > kMostBytes) {
      throw LimitExceeded(fmt::format("it is larger than {} MiB, the limit for a suite", kMostBytes >> 20));
    }
    if (file.bytes().contains('\0')) {
      throw InvalidArgument("it is not UTF-8 text. Name a suite, saved as plain text");
    }
    return registry::in_plain_characters(file.bytes());
  });
}

/// Adds the line's words, and returns whether a backslash continues it.
bool split_into(std::string_view line, Words& words) {
  while (true) {
    line = registry::trimmed(line, kBlanks);
    if (line.empty() || line.starts_with('#')) return false;
    if (line == "\\") return true;
    std::string& word = words.emplace_back();
    while (!line.empty() && line != "\\" && !kBlanks.contains(line.front())) {
      const bool quoted = line.front() == '\'' || line.front() == '"';
      const std::size_t end = quoted ? line.find(line.front(), 1) : 0;
      if (end == std::string_view::npos) {
        throw InvalidArgument(fmt::format("the quote in {} is not closed", line.substr(0, 40)));
      }
      if (line.starts_with("\u2018") || line.starts_with("\u201C")) {
        throw InvalidArgument("a curly quote groups no words. Write ' or \", or put one around it");
      }
      word += quoted ? line.substr(1, end - 1) : line.substr(0, 1);
      line.remove_prefix(end + 1);
    }
  }
}

void check_heading(const Words& words) {
  if (words.size() != 2 || words[0] != kMagic) {
    throw InvalidArgument(fmt::format("a suite begins with the line '{} {}'", kMagic, kVersion));
  }
  if (words[1] != kVersion) {
    throw InvalidArgument(
        fmt::format("the format's version is {}, but this halotile reads {}", words[1], kVersion));
  }
}

/// Those of a filter's options that shape its result; where and how it runs is for the command to say.
std::vector<Option> case_options() {
  std::vector<Option> options =
      joined({job_options(), meaning_options(), tolerance_options(), {{"golden", "FILE", ""}}});
  std::erase_if(options, [](const Option& option) {
    return option.name == "device" || option.name == "threads" || option.name == "max-pixels";
  });
  return options;
}

std::string source_of(const CommandLine& line) {
  std::string text = line.files().front();
  for (const auto& [name, argument] : line.steps()) {
    const char* quote = argument.contains(' ') ? "'" : "";
    text += fmt::format(" --{0}{1}{2}{3}{2}", name, argument.empty() ? "" : " ", quote, argument);
  }
  return text;
}

Case case_of(const Words& words, std::size_t number, const fs::path& folder, std::int64_t max_pixels,
             Masks& masks) {
  static const std::vector<Option> options = case_options();
  const auto is_output = [](const std::string& word) { return word == "-o" || word == "--output"; };
  if (std::ranges::any_of(words, is_output))
    throw InvalidArgument("a case has no -o. Write --golden in its place");
  const CommandLine line(words, options);
  const std::optional<std::string> golden = line.text("golden");
  if (!golden || line.files().empty()) {
    throw InvalidArgument(
        fmt::format("the case has no {}. Write it as in: {}", golden ? "input" : "--golden", kExample));
  }
  const fs::path input = only_input_of(line, "Give each case a line");
  comparing::golden_format(*golden);
  Job job(line);
  job.max_pixels = max_pixels;
  return {number,
          *golden,
          source_of(line),
          folder / input,
          folder / *golden,
          std::move(job),
          tolerance_of(line, max_pixels, masks)};
}

/// Steps read their kernels from the working folder, and a suite's lie beside it.
class InFolder {
 public:
  explicit InFolder(const fs::path& folder) { fs::current_path(folder / "."); }
  InFolder(const InFolder&) = delete;
  InFolder& operator=(const InFolder&) = delete;
  ~InFolder() {
    std::error_code gone;
    fs::current_path(before_, gone);
  }

 private:
  fs::path before_ = fs::current_path();
};

template <class Work>
void at_line(const fs::path& path, std::size_t number, const Work& work) {
  const auto placed = [&](const Error& error) {
    return fmt::format("{}:{}: {}", path.string(), number, error.what());
  };
  try {
    work();
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(placed(error));
  } catch (const FileError& error) {
    throw FileError(placed(error));
  }
}

void check_golden_files(const Suite& suite, const fs::path& path) {
  std::map<std::string, std::string> uses = {{identity_of(path), "the suite"}};
  for (const auto& [mask, pixels] : suite.masks) uses.emplace(identity_of(mask), "a mask");
  for (const Case& each : suite.cases)
    uses.emplace(identity_of(each.input), fmt::format("the input of line {}", each.line));
  for (const Case& each : suite.cases) {
    at_line(path, each.line, [&] {
      const auto [use, is_new] =
          uses.emplace(identity_of(each.golden), fmt::format("that of line {}", each.line));
      if (is_new) return;
      throw InvalidArgument(fmt::format("the golden image {} is also {}. Give each case a file of its own",
                                        each.name, use->second));
    });
  }
}

}  // namespace

Suite::Suite(const fs::path& path, std::int64_t max_pixels) {
  const std::string text = read_text(path) + "\n\n";  // A last line may end in a backslash.
  {
    const InFolder beside_suite(path.parent_path());
    bool headed = false;
    Words words;
    std::size_t first_line = 0;
    for (std::size_t start = 0, number = 1; start < text.size(); ++number) {
      const std::string_view line = std::string_view(text).substr(start, text.find('\n', start) - start);
      start += line.size() + 1;
      if (words.empty()) first_line = number;
      bool continued = false;
      at_line(path, number, [&] { continued = split_into(line, words); });
      if (continued || words.empty()) continue;
      at_line(path, first_line, [&] {
        if (!std::exchange(headed, true)) return check_heading(words);
        cases.push_back(case_of(words, first_line, path.parent_path(), max_pixels, masks));
      });
      words.clear();
    }
  }
  if (cases.empty()) {
    throw InvalidArgument(fmt::format("{} has no case. After '{} {}', write one on each line, as in: {}",
                                      path.string(), kMagic, kVersion, kExample));
  }
  check_golden_files(*this, path);
}

}  // namespace halotile::cli::judging
