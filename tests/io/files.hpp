// Files for tests.
#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "halotile/error.hpp"
#include "halotile/io.hpp"
#include "tests/support/compare.hpp"

namespace halotile::test {

/// A test with a temporary folder of its own.
class WithFolder : public testing::Test {
 protected:
  WithFolder();
  ~WithFolder() override;

  std::filesystem::path path(std::string_view name) const { return folder_ / name; }
  /// The names in the folder, sorted, hidden ones too.
  std::vector<std::string> listing() const;

  std::filesystem::path save(std::string_view name, std::string_view bytes) const;
  /// The bytes that `write` gives.
  std::string encode(std::string_view extension, const ConstView& image,
                     const WriteOptions& options = {}) const;
  /// Reads them from a file called "sample".
  Picture decode(std::string_view bytes, const ReadOptions& options = {}) const;
  /// The message with which `decode` refuses them; empty if it does not.
  std::string refusal(std::string_view bytes) const;

 private:
  std::filesystem::path folder_;
};

std::string contents(const std::filesystem::path& path);

/// Every image in a file's bytes.
std::vector<Frame> images_in(std::string_view file);

std::string bytes(std::initializer_list<int> values);
std::string big(std::uint32_t value, int width = 4);
std::string little(std::uint32_t value, int width = 4);

/// As a zlib stream.
std::string deflated(const std::string& text);
/// With its length and its checksum.
std::string png_chunk(const std::string& name, const std::string& data);
/// EXIF data with only an orientation, as PNG stores it.
std::string exif_with_orientation(int orientation);
/// The JPEG with a segment added at its start.
std::string with_segment(std::string jpeg, int marker, std::string_view data);
/// A profile that passes libpng's checks, for "RGB " or "GRAY".
std::string icc_profile(std::string_view colour_space, int size = 2000);

}  // namespace halotile::test
