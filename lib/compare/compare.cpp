#include "halotile/compare.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "halotile/error.hpp"
#include "lib/compare/bounds.hpp"
#include "lib/compare/pair.hpp"
#include "lib/compare/ssim.hpp"
#include "lib/frames/layout.hpp"
#include "lib/frames/shortage.hpp"

namespace halotile {
namespace comparing {
namespace {

constexpr double kLargest = std::numeric_limits<double>::max();

struct Row {
  RowSums sums;
  int ignored = 0;
  int unequal = 0;
  int differing = 0;
  Bounds bounds = {};
  double largest = 0;
  int worst_x = 0;
};

Row figures_of_row(const Pair& pair, int y, double levels, std::span<double> errors) {
  Row row{pair.measure_row(y, errors)};
  for (const std::uint8_t mark : pair.ignored(y)) row.ignored += mark;
  if (row.sums.unequal_samples == 0) return row;
  for (int x = 0; x < std::ssize(errors); ++x) {
    row.unequal += errors[x] != 0 ? 1 : 0;
    row.differing += errors[x] > levels ? 1 : 0;
    if (errors[x] <= row.largest) continue;
    row.largest = errors[x];
    row.worst_x = x;
  }
  if (row.differing == 0) return row;
  const auto differs = [&](double error) { return error > levels; };
  row.bounds.add(static_cast<int>(std::ranges::find_if(errors, differs) - errors.begin()), y);
  row.bounds.add(static_cast<int>(errors.rend() - std::find_if(errors.rbegin(), errors.rend(), differs)) - 1,
                 y);
  return row;
}

WorstSample worst_of(const Pair& pair, Point at, double error) {
  for (int channel = 0;; ++channel) {
    const WorstSample sample{at, channel, pair.expected.sample(at, channel), pair.actual.sample(at, channel)};
    if (sample_error(sample.expected, sample.actual) == error) return sample;
  }
}

void measure(const Pair& pair, const Tolerance& tolerance, const CompareOptions& options, Comparison& found) {
  const Shape& shape = pair.shape();
  std::vector<Row> rows(shape.height);
  for_rows(shape, options.threads, [&](int first, int end) {
    std::vector<double> errors(shape.width);
    for (int y = first; y < end; ++y) rows[y] = figures_of_row(pair, y, tolerance.levels.value_or(0), errors);
  });

  Bounds bounds;
  double squares = 0;
  for (int y = 0; y < shape.height; ++y) {
    const Row& row = rows[y];
    found.compared += shape.width - row.ignored;
    found.unequal += row.unequal;
    found.unequal_samples += row.sums.unequal_samples;
    found.differing += row.differing;
    squares += row.sums.squares;
    bounds.add(row.bounds);
    if (row.largest <= found.largest_error) continue;
    found.largest_error = row.largest;
    found.worst = worst_of(pair, {row.worst_x, y}, row.largest);
  }
  found.box = bounds.rect();

  const Span span = span_of(pair.expected);
  found.data_range = tolerance.data_range.value_or(span.high - span.low);
  const auto samples = static_cast<double>(found.compared * shape.channels);
  found.psnr = squares == 0 ? std::numeric_limits<double>::infinity()
                            : 20 * std::log10(found.data_range) - 10 * std::log10(squares / samples);
  if (options.ssim || tolerance.min_ssim) {
    found.ssim = std::isinf(found.largest_error) ? std::numeric_limits<double>::quiet_NaN()
                                                 : mean_ssim(pair, found.data_range, options.threads);
  }
}

std::vector<std::string> shape_failures(const Shape& expected, const Shape& actual) {
  std::vector<std::string> failures;
  if (actual.width != expected.width || actual.height != expected.height) {
    failures.push_back(fmt::format("the size is {}x{}, not {}x{}", actual.width, actual.height,
                                   expected.width, expected.height));
  }
  if (actual.type != expected.type) {
    failures.push_back(
        fmt::format("the depth is {}, not {}", to_string(actual.type), to_string(expected.type)));
  }
  if (actual.channels != expected.channels) {
    failures.push_back(fmt::format("the channel count is {}, not {}", actual.channels, expected.channels));
  }
  return failures;
}

double percent_differing(const Comparison& found) {
  return 100 * static_cast<double>(found.differing) / static_cast<double>(found.compared);
}

std::string differing_pixels(const Comparison& found, const Tolerance& tolerance) {
  const double levels = tolerance.levels.value_or(0);
  return fmt::format("{} {}{}", found.differing, found.differing == 1 ? "pixel differs" : "pixels differ",
                     levels == 0 ? "" : fmt::format(" by more than {}", levels));
}

std::vector<std::string> broken_rules(const Comparison& found, const Tolerance& tolerance) {
  if (found.compared == 0) return {"every pixel is ignored, so nothing was compared"};
  std::vector<std::string> failures;
  const auto& count = tolerance.max_differing;
  const auto& percent = tolerance.max_differing_percent;
  const bool by_scores_alone = !tolerance.levels && (tolerance.min_psnr || tolerance.min_ssim);
  if (!count && !percent && !by_scores_alone && found.differing != 0) {
    failures.push_back(differing_pixels(found, tolerance));
  }
  if (count && found.differing > *count) {
    failures.push_back(fmt::format("{}, where {} may", differing_pixels(found, tolerance), *count));
  }
  if (percent && percent_differing(found) > *percent) {
    failures.push_back(fmt::format("{}, where {}% may", differing_pixels(found, tolerance), *percent));
  }
  if (tolerance.min_psnr && found.psnr < *tolerance.min_psnr) {
    failures.push_back(fmt::format("PSNR is below {} dB", *tolerance.min_psnr));
  }
  if (tolerance.min_ssim && found.ssim && !(*found.ssim >= *tolerance.min_ssim)) {
    failures.push_back(std::isnan(*found.ssim) ? "SSIM is undefined: it needs 11x11 pixels and finite errors"
                                               : fmt::format("SSIM is below {}", *tolerance.min_ssim));
  }
  return failures;
}

template <class Number>
void check_range(const char* name, const std::optional<Number>& value, double least, double most,
                 const char* rule) {
  if (!value || (static_cast<double>(*value) >= least && static_cast<double>(*value) <= most)) return;
  throw InvalidArgument(fmt::format("{} is {}, but must be {}", name, *value, rule));
}

}  // namespace
}  // namespace comparing

void validate(const Tolerance& tolerance) {
  using comparing::check_range;
  using comparing::kLargest;
  check_range("the tolerance", tolerance.levels, 0, kLargest, "a finite number, 0 or more");
  check_range("the number of pixels that may differ", tolerance.max_differing, 0, kLargest, "0 or more");
  check_range("the percentage that may differ", tolerance.max_differing_percent, 0, 100, "from 0 to 100");
  check_range("the least PSNR", tolerance.min_psnr, 0, kLargest, "a finite number of decibels, 0 or more");
  check_range("the least SSIM", tolerance.min_ssim, 0, 1, "from 0 to 1");
  check_range("the data range", tolerance.data_range, 1e-45, kLargest, "a finite number above 0");
  for (const Rect& area : tolerance.ignore) {
    if (area.width > 0 && area.height > 0) continue;
    throw InvalidArgument(
        fmt::format("an ignored rectangle is {}x{}, but must hold a pixel", area.width, area.height));
  }
}

Comparison compare(const ConstView& expected, const ConstView& actual, const Tolerance& tolerance,
                   const CompareOptions& options) {
  validate_input(expected);
  validate_input(actual);
  validate(tolerance);
  Comparison found;
  found.expected = expected.shape;
  found.actual = actual.shape;
  found.failures = comparing::shape_failures(expected.shape, actual.shape);
  if (!found.passed()) return found;
  with_typed_shortages([&] { comparing::measure({expected, actual, tolerance}, tolerance, options, found); });
  found.failures = comparing::broken_rules(found, tolerance);
  return found;
}

std::string figures_of(const Comparison& comparison) {
  const Comparison& found = comparison;
  if (found.compared == 0) return "";
  std::string text;
  if (found.unequal == 0) {
    text = fmt::format("all {} pixels are equal", found.compared);
  } else {
    const auto& [at, channel, expected, actual] = found.worst;
    const Rect& box = found.box;
    text = fmt::format("differing pixels {} of {}", found.differing, found.compared);
    if (found.differing != 0) {
      text += fmt::format(" ({:.3g}%) in {}x{}+{}+{}", comparing::percent_differing(found), box.width,
                          box.height, box.x, box.y);
    }
    if (found.unequal != found.differing) {
      text += fmt::format(", and {} within the tolerance", found.unequal - found.differing);
    }
    // A float holds any sample, and prints with just the digits that tell it from its neighbours.
    text += fmt::format("; largest error {:g} at ({}, {}), where channel {} is {}, not {}; PSNR {:.2f} dB",
                        found.largest_error, at.x, at.y, channel, static_cast<float>(actual),
                        static_cast<float>(expected), found.psnr);
  }
  const std::int64_t ignored = std::int64_t{found.expected.width} * found.expected.height - found.compared;
  if (found.ssim)
    text += std::isnan(*found.ssim) ? "; SSIM undefined" : fmt::format("; SSIM {:.6f}", *found.ssim);
  if (ignored != 0) text += fmt::format("; {} ignored", ignored);
  return text;
}

}  // namespace halotile
