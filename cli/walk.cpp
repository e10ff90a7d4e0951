#include "cli/walk.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "halotile/error.hpp"
#include "halotile/io.hpp"

namespace halotile::cli {
namespace {

namespace fs = std::filesystem;

std::string unreadable(const fs::path& path, const std::error_code& error) {
  return fmt::format("cannot read {}: {}", path.string(), error.message());
}

struct Walker {
  bool recursive;
  fs::path output_folder;
  Walk found = {};

  void add_input(const fs::path& input) {
    std::error_code error;
    const bool is_folder = fs::is_directory(input, error);
    if (error) {
      found.errors.push_back(unreadable(input, error));
    } else if (!is_folder) {
      found.sources.push_back({input, input.filename()});
    } else if (is_output(input)) {
      throw InvalidArgument(
          fmt::format("the output folder {} is an input. Name another after -d, or give --in-place instead "
                      "to replace the inputs",
                      output_folder.string()));
    } else {
      add_folder(input, {});
    }
  }

  void add_folder(const fs::path& folder, const fs::path& prefix) {
    std::error_code error;
    std::vector<fs::directory_entry> entries;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::end(entry);
         entry.increment(error)) {
      entries.push_back(*entry);
    }
    if (error) found.errors.push_back(unreadable(folder, error));
    std::sort(entries.begin(), entries.end());
    for (const fs::directory_entry& entry : entries) add_entry(entry, prefix / entry.path().filename());
  }

  void add_entry(const fs::directory_entry& entry, const fs::path& name) {
    std::error_code left_to_the_reader;
    const bool hidden = name.filename().native().starts_with('.');
    if (!entry.is_directory(left_to_the_reader)) {
      if (hidden || !has_image_extension(name)) {
        ++found.other_files;
      } else {
        found.sources.push_back({entry, name});
      }
    } else if (is_output(entry)) {
      return;
    } else if (!recursive || hidden || entry.is_symlink(left_to_the_reader)) {
      ++found.other_folders;
    } else {
      add_folder(entry, name);
    }
  }

  bool is_output(const fs::path& folder) const {
    std::error_code missing;
    return fs::equivalent(folder, output_folder, missing);
  }
};

}  // namespace

bool has_image_extension(const fs::path& name) {
  const std::string extension = name.extension();
  for (const char* only_read : {".gif", ".psd", ".pbm", ".jpe", ".jfif"}) {
    if (::strcasecmp(extension.c_str(), only_read) == 0) return true;
  }
  try {
    format_of_extension(extension);
    return true;
  } catch (const InvalidArgument&) {
    return false;
  }
}

Walk walk(std::span<const std::string> inputs, bool recursive, const fs::path& output_folder) {
  Walker walker{recursive, output_folder};
  for (const std::string& input : inputs) walker.add_input(input);
  return std::move(walker.found);
}

}  // namespace halotile::cli
