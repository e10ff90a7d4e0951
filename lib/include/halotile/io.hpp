// Image files. Link halotile::io.
#pragma once

#include <filesystem>

#include "halotile/frame.hpp"

namespace halotile {

Frame read(const std::filesystem::path& path, Memory memory = Memory::host);
void write(const std::filesystem::path& path, const ConstView& image);

}  // namespace halotile
