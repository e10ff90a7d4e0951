// Image files, and golden ones.
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <filesystem>
#include <sstream>

#include "halotile/expectation.hpp"
#include "halotile/io.hpp"
#include "lib/python/bind.hpp"
#include "lib/python/images.hpp"

namespace halotile::python {
namespace {

using namespace nb::literals;
using Path = std::filesystem::path;

Batch batch_of(const Frame& frame) {
  const auto [width, height, channels, type] = frame.shape();
  return channels == 1 ? Batch({height, width}, type, "HW") : Batch({height, width, channels}, type, "HWC");
}

void construct(Tolerance* tolerance, std::optional<double> levels, std::optional<std::int64_t> max_differing,
               std::optional<double> max_differing_percent, std::optional<double> min_psnr,
               std::optional<double> min_ssim, std::optional<double> data_range,
               const std::vector<std::array<int, 4>>& ignore) {
  new (tolerance) Tolerance{levels, max_differing, max_differing_percent, min_psnr, min_ssim, data_range};
  for (const auto& [x, y, width, height] : ignore) tolerance->ignore.push_back({x, y, width, height});
}

std::optional<std::string> mismatch(const Images& actual, const std::variant<Path, const Images*>& expected,
                                    Tolerance tolerance, const std::vector<const Images*>& masks,
                                    const std::string& test) {
  for (const Images* mask : masks) tolerance.masks.emplace_back(mask->only());
  const Path* const golden = std::get_if<Path>(&expected);
  const Expectation expectation = golden != nullptr
                                      ? Expectation(*golden, tolerance)
                                      : Expectation(std::get<const Images*>(expected)->only(), tolerance);
  std::ostringstream report;
  if (expectation.is_met_by(actual.only(), test, &report)) return std::nullopt;
  return "the image does not match " + expectation.describe() + report.str();
}

}  // namespace

void bind_files(nb::module_& core) {
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  nb::class_<Frame>(core, "Frame")
      .def_prop_ro("batch", batch_of)
      .def("copy_to", [](const Frame& frame, const Images& to) { copy(frame, to.only()); }, unlocked);

  core.attr("MAX_PIXELS") = ReadOptions{}.max_pixels;
  core.def(
      "read",
      [](const Path& path, std::int64_t max_pixels) {
        return read_picture(path, {.max_pixels = max_pixels}).frame;
      },
      unlocked);
  core.def(
      "write",
      [](const Path& path, const Images& image, std::optional<int> quality) {
        WriteOptions options{.lossy = quality.has_value()};
        options.quality = quality.value_or(options.quality);
        write(path, image.only(), options);
      },
      "path"_a, "image"_a, "quality"_a.none(), unlocked);

  const auto none = nb::none();
  nb::class_<Tolerance>(core, "Tolerance")
      .def("__init__", construct, "levels"_a = none, "max_differing"_a = none,
           "max_differing_percent"_a = none, "min_psnr"_a = none, "min_ssim"_a = none, "data_range"_a = none,
           "ignore"_a = nb::tuple());
  core.def("mismatch", mismatch, unlocked);
}

}  // namespace halotile::python
