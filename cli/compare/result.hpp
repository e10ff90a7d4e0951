// What became of each pair of images.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "halotile/compare.hpp"

namespace halotile::cli::judging {

enum class Status : std::uint8_t { passed, updated, differs, missing, extra, error };
inline constexpr std::array<std::string_view, 6> kStatusNames = {"passed",  "updated", "differs",
                                                                 "missing", "extra",   "error"};

constexpr std::string_view name_of(Status status) { return kStatusNames[static_cast<std::size_t>(status)]; }
constexpr bool is_failure(Status status) { return status >= Status::differs; }

/// Part or all of an image, as the HTML report holds it.
struct StoredPicture {
  std::string_view role;  ///< "expected", "actual" or "difference".
  Point origin;
  Shape shape;
  bool against_first = false;  ///< Its residuals are from the case's first picture, not from its own pixels.
  std::string base64;
};

/// One page of one file, on one device.
struct Result {
  std::filesystem::path file;  ///< Below the folders, or as the suite or the command names it.
  std::string expected = {};   ///< Where each image is from.
  std::string actual = {};
  int page = 0;             ///< From 1; 0 in a file of one image.
  std::string device = {};  ///< Empty where there is only one.

  Status status = Status::passed;
  std::string message = {};
  std::optional<Shape> expected_shape = {};
  std::optional<Shape> actual_shape = {};
  std::optional<Comparison> comparison = {};  ///< If it has figures.
  std::filesystem::path diff = {};            ///< If one was written.
  std::vector<StoredPicture> pictures = {};
  double seconds = 0;

  std::string name() const {
    return file.string() + (page == 0 ? "" : ", page " + std::to_string(page)) +
           (device.empty() ? "" : ", " + device);
  }
  Result with(Status outcome, std::string cause) const {
    Result result = *this;
    result.status = outcome;
    result.message = std::move(cause);
    return result;
  }
};

/// For a page that only one of two files has.
inline Result unmatched_page(const Result& result, std::size_t expected_pages, std::size_t actual_pages) {
  return result.with(
      actual_pages < expected_pages ? Status::missing : Status::extra,
      "the page count is " + std::to_string(actual_pages) + ", not " + std::to_string(expected_pages));
}

using Results = std::vector<Result>;

inline std::ptrdiff_t count_of(const Results& results, Status status) {
  return std::ranges::count(results, status, &Result::status);
}
inline std::ptrdiff_t failures_in(const Results& results) {
  return std::ranges::count_if(results, is_failure, &Result::status);
}

}  // namespace halotile::cli::judging
