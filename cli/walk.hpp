// Finds the image files that a command's inputs stand for.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace halotile::cli {

struct FoundFile {
  std::filesystem::path path;
  std::filesystem::path name;  ///< Below the folder that was named; for a named file, its own name.
};

struct Walk {
  std::vector<FoundFile> sources;
  std::vector<std::string> errors;  ///< One for each input that is missing and folder that is unreadable.
  std::size_t other_files = 0;      ///< Hidden, or not images by their extension.
  std::size_t other_folders = 0;    ///< Not entered.
};

bool has_image_extension(const std::filesystem::path& name);

/// Links to folders are followed only where they are named, so no walk loops or leaves its tree.
/// `output_folder` is not entered; it may be empty.
Walk walk(std::span<const std::string> inputs, bool recursive, const std::filesystem::path& output_folder);

}  // namespace halotile::cli
