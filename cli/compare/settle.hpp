// A case's results beside its golden image.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/compare/reports.hpp"
#include "halotile/io.hpp"

namespace halotile::cli::judging {

using Pages = std::vector<Frame>;

/// What one device made of a case's input.
struct Rendering {
  std::string device;  ///< Empty where there is only one.
  Pages pages;
};

struct Golden {
  std::filesystem::path path;
  Tolerance tolerance = {};
  bool update = false;
  std::int64_t max_pixels = limits::kFilePixels;
  Metadata metadata = {};  ///< To write with it.
};

/// Gives a copy of `base` for each device and page. An update writes the first device's pages, but only if
/// some device fails the old golden image and all would pass the new one. Throws if the file is unreadable.
Results settle(const Result& base, const Golden& golden, const std::vector<Rendering>& renderings,
               Reports& reports, int threads);

}  // namespace halotile::cli::judging
