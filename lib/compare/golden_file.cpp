#include "lib/compare/golden_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "halotile/error.hpp"
#include "lib/io/formats.hpp"

namespace halotile::comparing {
namespace {

bool is_exact(FileFormat format) {
  using enum FileFormat;
  constexpr FileFormat kExact[] = {png, tiff, npy, pam, pnm, pfm};
  return std::ranges::contains(kExact, format);
}

[[noreturn]] void refuse(const std::filesystem::path& path, const std::string& cause) {
  throw InvalidArgument(
      fmt::format("{} cannot be a golden image: {}. Use PNG, TIFF or NPY", path.string(), cause));
}

}  // namespace

FileFormat golden_format(const std::filesystem::path& path) {
  FileFormat format{};
  try {
    format = format_of_extension(path.extension().string());
  } catch (const InvalidArgument&) {
    refuse(path, "its extension names no format that is written");
  }
  check_golden_content(path, format);
  return format;
}

void check_golden_content(const std::filesystem::path& path, FileFormat content) {
  if (is_exact(content)) return;
  refuse(path, fmt::format("{} does not always give back the samples that were written", to_string(content)));
}

void check_golden_holds(const std::filesystem::path& path, const Shape& shape) {
  const FileFormat format = golden_format(path);
  if (holds(format, shape.type) && std::ranges::contains(io::describe(format).channels, shape.channels))
    return;
  throw InvalidArgument(fmt::format("{} cannot hold this {} image, as it is {}. Name a .tif or .npy file",
                                    path.string(), to_string(shape), to_string(format)));
}

}  // namespace halotile::comparing
