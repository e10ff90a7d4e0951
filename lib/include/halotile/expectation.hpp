// What the matchers of testing.hpp do, apart from GoogleTest, so that it suits any version of that, or
// another framework. Link halotile::testing.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>
#include <vector>

#include "halotile/compare.hpp"

#pragma GCC visibility push(default)
namespace halotile {

/// An image or a golden file, and a tolerance. It keeps its own copies of the image and the masks.
class Expectation {
 public:
  /// Both throw InvalidArgument for a bad tolerance, image or kind of file.
  Expectation(const ConstView& expected, Tolerance tolerance);
  Expectation(const std::filesystem::path& golden, Tolerance tolerance);

  /// Waits for the default stream if `actual` is not in host memory. Given a `report`, writes the figures
  /// there, and after a failure saves pictures that are named after `test`.
  bool is_met_by(const ConstView& actual, const std::string& test, std::ostream* report) const;

  std::string describe() const;

 private:
  explicit Expectation(Tolerance tolerance);

  Frame expected_;
  std::filesystem::path golden_;  ///< Empty for an image.
  Tolerance tolerance_;
  std::vector<Frame> masks_;
};

}  // namespace halotile
#pragma GCC visibility pop
