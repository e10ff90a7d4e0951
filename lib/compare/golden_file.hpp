// The files that may be golden images: those that give back exactly what was written. Part of halotile::io.
#pragma once

#include <filesystem>

#include "halotile/io.hpp"

namespace halotile::comparing {

/// The format that the path's extension stands for. Throws InvalidArgument unless it is exact.
FileFormat golden_format(const std::filesystem::path& path);

/// Throws InvalidArgument if the file's content is in a format that is not exact, whatever its name.
void check_golden_content(const std::filesystem::path& path, FileFormat content);

/// Throws InvalidArgument unless the path's format keeps the shape's type and every channel.
void check_golden_holds(const std::filesystem::path& path, const Shape& shape);

}  // namespace halotile::comparing
