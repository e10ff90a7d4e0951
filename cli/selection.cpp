#include "cli/selection.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <charconv>
#include <cstdint>
#include <map>
#include <optional>
#include <system_error>
#include <utility>

#include "cli/common/job.hpp"
#include "cli/common/tasks.hpp"
#include "cli/walk.hpp"
#include "halotile/error.hpp"

namespace halotile::cli {
namespace {

namespace fs = std::filesystem;

class Shard {
 public:
  explicit Shard(std::string_view text) {
    const std::size_t slash = text.find('/');
    if (slash != std::string_view::npos && parse(text.substr(0, slash), index_) &&
        parse(text.substr(slash + 1), count_) && index_ >= 1 && index_ <= count_) {
      return;
    }
    throw InvalidArgument(
        fmt::format("--shard is '{}', but must be I/N with I from 1 to N, as in --shard 1/4", text));
  }

  /// By the name alone, so that neither the machine nor the other files move one to another shard.
  bool holds(const fs::path& name) const {
    std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
    for (const char letter : name.native())
      hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
    return (hash ^ (hash >> 32)) % count_ == index_ - 1;  // Its low bits alone are poorly mixed.
  }

 private:
  static bool parse(std::string_view digits, std::uint32_t& value) {
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    return error == std::errc() && end == digits.end();
  }

  std::uint32_t index_ = 0;
  std::uint32_t count_ = 0;
};

void check_options(const CommandLine& line) {
  const bool has_folder = line.has("output-dir");
  if (line.has("output")) {
    throw InvalidArgument(
        "-o names one output, but -d, -r, --skip-existing and --shard are for many. Give only -d DIR");
  }
  if (has_folder == line.has("in-place")) {
    throw InvalidArgument(has_folder ? "-d and --in-place both name the outputs. Give one of them"
                                     : "there is no output. Add -d DIR, or --in-place to replace the inputs");
  }
  if (has_folder) return;
  if (line.has("skip-existing")) {
    throw InvalidArgument("--skip-existing would skip every file with --in-place. Give -d DIR instead");
  }
  if (line.has("format")) {
    throw InvalidArgument("--in-place keeps each file's name and format. For --format, give -d DIR instead");
  }
}

std::optional<std::pair<dev_t, ino_t>> identity_of(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

void check_outputs(const std::vector<Task>& tasks, bool in_place) {
  std::map<std::pair<dev_t, ino_t>, const Task*> readers;
  for (const Task& task : tasks) {
    if (const auto input = in_place ? std::nullopt : identity_of(task.input)) readers.emplace(*input, &task);
  }
  std::map<std::string, const Task*> writers;
  for (const Task& task : tasks) {
    const fs::path destination = destination_of(task.output);
    if (const auto output = identity_of(destination); output && readers.contains(*output)) {
      throw InvalidArgument(
          fmt::format("the output {} is the input {}. Name another folder after -d, or give --in-place "
                      "instead to replace the inputs",
                      task.output.string(), readers[*output]->input.string()));
    }
    if (const auto [first, is_new] = writers.emplace(destination, &task); !is_new) {
      throw InvalidArgument(fmt::format("{} and {} would both be written to {}. Rename one, or leave it out",
                                        first->second->input.string(), task.input.string(),
                                        task.output.string()));
    }
  }
}

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return count == 0 ? "" : fmt::format(", {} {}", count, count == 1 ? one : many);
}

}  // namespace

std::vector<Option> selection_options() {
  return {{"output-dir", "DIR", "Where the results of many inputs go, under their own names", "d"},
          {"recursive", "", "Also read the folders inside a folder", "r"},
          {"skip-existing", "", "With -d, leave out inputs whose output exists; resumes a run"},
          {"shard", "I/N", "Take only part I, from 1 to N, of the files"}};
}

bool is_batch(const CommandLine& line) {
  for (const Option& option : selection_options()) {
    if (line.has(option.name)) return true;
  }
  std::error_code missing;
  return line.has("in-place") && !line.has("output") &&
         (inputs_of(line).size() > 1 || fs::is_directory(inputs_of(line).front(), missing));
}

Selection select_files(const CommandLine& line) {
  check_options(line);
  const Shard shard(line.text("shard").value_or("1/1"));
  const bool in_place = line.has("in-place");
  const fs::path folder = line.text("output-dir").value_or("");
  const std::optional<std::string> extension = line.text("format");

  const Walk found = walk(inputs_of(line), line.has("recursive"), in_place ? folder : destination_of(folder));
  const std::string passed_over =
      counted(found.other_files, "other file passed over", "other files passed over") +
      counted(found.other_folders, "folder not entered", "folders not entered");
  // A missing input may be a stray word of a step, and then the inputs would be spoilt for good.
  if (in_place && !found.errors.empty()) {
    throw FileError(
        fmt::format("{}. No file was replaced; quote a value that has spaces", found.errors.front()));
  }
  if (found.sources.empty() && found.errors.empty()) {
    throw InvalidArgument(fmt::format("no image was found in {}{}{}. {}", line.files().front(),
                                      line.files().size() > 1 ? " or the other inputs" : "", passed_over,
                                      found.other_folders != 0 && !line.has("recursive")
                                          ? "Add -r to read the folders inside"
                                          : "Name a file whose extension is not an image's on its own"));
  }

  std::vector<Task> tasks;
  for (const FoundFile& source : found.sources) {
    tasks.push_back({source.path, in_place ? source.path : folder / source.name});
    if (extension) tasks.back().output.replace_extension(*extension);
  }
  check_outputs(tasks, in_place);

  Selection selection{folder, {}, found.errors, {}};
  std::size_t elsewhere = 0;
  std::size_t existing = 0;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    std::error_code missing;
    if (!shard.holds(found.sources[i].name)) {
      ++elsewhere;
    } else if (line.has("skip-existing") && fs::is_regular_file(tasks[i].output, missing)) {
      ++existing;
    } else {
      selection.tasks.push_back(std::move(tasks[i]));
    }
  }
  selection.left_out = counted(existing, "already there", "already there") +
                       counted(elsewhere, "in another shard", "in other shards") + passed_over;
  return selection;
}

}  // namespace halotile::cli
