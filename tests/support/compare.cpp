#include "tests/support/compare.hpp"

#include <fmt/core.h>

#include <cstring>

#include "halotile/compare.hpp"

namespace halotile::test {
namespace {

std::vector<std::byte> bytes_of(const ConstView& image) {
  std::vector<std::byte> bytes(image.shape.row_bytes() * image.shape.height);
  View packed(bytes.data(), image.shape);
  packed.order = image.order;
  copy(image, packed);
  return bytes;
}

testing::AssertionResult wrong_shape(const Shape& actual, const Shape& expected) {
  return testing::AssertionFailure() << "the image is " << to_string(actual) << ", not "
                                     << to_string(expected);
}

testing::AssertionResult verdict(const Shape& shape, const Samples& actual, const Samples& expected,
                                 const std::string& rule, const std::function<bool(std::size_t)>& differs) {
  constexpr std::size_t kListed = 5;
  const auto describe = [&](std::size_t i) {
    const std::size_t pixel = i / shape.channels;
    return fmt::format("({}, {}) channel {} is {}, not {}", pixel % shape.width, pixel / shape.width,
                       i % shape.channels, actual[i], expected[i]);
  };
  std::string list;
  std::size_t count = 0;
  std::size_t worst = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (!differs(i)) continue;
    if (count == 0 || sample_error(actual[i], expected[i]) > sample_error(actual[worst], expected[worst]))
      worst = i;
    if (++count <= kListed) list += "\n  " + describe(i);
  }
  if (count == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << fmt::format("{} of the {} samples of {} differ {}:{}\n  worst: {}",
                                                    count, actual.size(), to_string(shape), rule, list,
                                                    describe(worst));
}

}  // namespace

testing::AssertionResult same_bytes(const ConstView& actual, const ConstView& expected) {
  if (actual.shape != expected.shape) return wrong_shape(actual.shape, expected.shape);
  const std::vector<std::byte> ours = bytes_of(actual);
  const std::vector<std::byte> theirs = bytes_of(expected);
  if (std::memcmp(ours.data(), theirs.data(), ours.size()) == 0) return testing::AssertionSuccess();
  const std::size_t size = size_of(actual.shape.type);
  return verdict(actual.shape, samples_of(actual), samples_of(expected), "in their bits",
                 [&](std::size_t i) { return std::memcmp(&ours[i * size], &theirs[i * size], size) != 0; });
}

testing::AssertionResult within(const ConstView& actual, const Samples& expected, double tolerance) {
  const Samples ours = samples_of(actual);
  if (ours.size() != expected.size()) {
    return testing::AssertionFailure()
           << "the image has " << ours.size() << " samples, not " << expected.size();
  }
  return verdict(actual.shape, ours, expected, fmt::format("by more than {}", tolerance),
                 [&](std::size_t i) { return !(sample_error(ours[i], expected[i]) <= tolerance); });
}

testing::AssertionResult within(const ConstView& actual, const ConstView& expected, double tolerance) {
  const Comparison found = compare(expected, actual, {.levels = tolerance});
  if (found.passed()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << found.failures.front() << ": " << figures_of(found);
}

}  // namespace halotile::test
