#include "lib/compare/pair.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "halotile/error.hpp"
#include "kernels/cpu/tiles.hpp"
#include "lib/frames/layout.hpp"

namespace halotile::comparing {
namespace {

template <class Sample, int kChannels>
RowSums measure(const Sample* expected, const Sample* actual, const std::uint8_t* ignored,
                std::span<double> errors) {
  using Error = std::conditional_t<std::is_integral_v<Sample>, std::int64_t, double>;
  Error squares = 0;
  std::int64_t unequal = 0;
  for (std::size_t x = 0; x < errors.size(); ++x) {
    Error largest = 0;
    for (int channel = 0; channel < kChannels && ignored[x] == 0; ++channel) {
      const std::size_t i = x * kChannels + channel;
      Error error = 0;
      if constexpr (std::is_integral_v<Sample>) {
        error = std::abs(expected[i] - actual[i]);
      } else {
        error = sample_error(expected[i], actual[i]);
      }
      squares += error * error;
      unequal += error != 0 ? 1 : 0;
      largest = std::max(largest, error);
    }
    errors[x] = static_cast<double>(largest);
  }
  return {static_cast<double>(squares), unequal};
}

void add_rectangle(const Rect& area, const View& ignored) {
  const auto clipped = [](std::int64_t place, int side) {
    return static_cast<int>(std::clamp<std::int64_t>(place, 0, side));
  };
  const int left = clipped(area.x, ignored.shape.width);
  const int right = clipped(std::int64_t{area.x} + area.width, ignored.shape.width);
  const int bottom = clipped(std::int64_t{area.y} + area.height, ignored.shape.height);
  for (int y = clipped(area.y, ignored.shape.height); y < bottom; ++y) {
    std::memset(ignored.address(left, y), 1, right - left);
  }
}

void add_mask(const ConstView& mask, const View& ignored) {
  const Shape& shape = mask.shape;
  if (shape.width != ignored.shape.width || shape.height != ignored.shape.height) {
    throw InvalidArgument(fmt::format("the mask is {}x{}, but must have the images' size, {}x{}", shape.width,
                                      shape.height, ignored.shape.width, ignored.shape.height));
  }
  const HostImage rows(mask, mask.order);
  const int colours = shape.channels < 3 ? 1 : 3;
  with_sample_type(shape.type, [&]<class Sample>(Sample zero) {
    for (int y = 0; y < shape.height; ++y) {
      const Sample* pixel = rows.view().row<Sample>(y);
      for (int x = 0; x < shape.width; ++x, pixel += shape.channels) {
        const bool transparent = shape.channels > colours && pixel[colours] == zero;
        const bool black = std::count(pixel, pixel + colours, zero) == colours;
        if (!black && !transparent) ignored.row<std::uint8_t>(y)[x] = 1;
      }
    }
  });
}

}  // namespace

void for_rows(const Shape& shape, int threads, const std::function<void(int, int)>& work) {
  // Each row is one costly pixel to the tiler, so that no row is cut.
  const kernels::cpu::Tiling tiling{.widest = 1, .pixel_cycles = 2.0 * shape.width * shape.channels};
  kernels::cpu::for_each_tile({0, 0, 1, shape.height}, tiling, threads,
                              [&](Rect rows) { work(rows.y, rows.y + rows.height); });
}

HostImage::HostImage(const ConstView& image, ChannelOrder order) : view_(image) {
  validate_input(image);
  const bool swapped = image.order != order && image.shape.channels >= 3;
  if (image.memory != Memory::device && suits_kernels(image) && !swapped) return;

  copy_ = Frame::copy_of(image);
  View rows = copy_.view();
  for (int y = 0; swapped && y < rows.shape.height; ++y) {
    for (int x = 0; x < rows.shape.width; ++x) {
      std::swap_ranges(rows.address(x, y, 0), rows.address(x, y, 1), rows.address(x, y, 2));
    }
  }
  rows.order = order;
  view_ = rows;
}

double HostImage::sample(Point at, int channel) const {
  return with_sample_type(view_.shape.type, [&]<class Sample>(Sample) -> double {
    return view_.row<Sample>(at.y)[at.x * view_.shape.channels + channel];
  });
}

Span span_of(const HostImage& image) {
  const Shape& shape = image.view().shape;
  return with_sample_type(shape.type, [&]<class Sample>(Sample zero) -> Span {
    if (std::is_unsigned_v<Sample>) return {0, std::numeric_limits<Sample>::max()};
    Sample low = zero;
    Sample high = zero;
    for (int y = 0; y < shape.height; ++y) {
      for (const Sample sample : std::span(image.view().row<Sample>(y), shape.width * shape.channels)) {
        low = std::min(low, std::isfinite(sample) ? sample : zero);
        high = std::max(high, std::isfinite(sample) ? sample : zero);
      }
    }
    return low == high ? Span{0, 1} : Span{static_cast<double>(low), static_cast<double>(high)};
  });
}

Pair::Pair(const ConstView& expected_image, const ConstView& actual_image, const Tolerance& tolerance)
    : expected(expected_image, expected_image.order),
      actual(actual_image, expected_image.order),
      ignores_any_(!tolerance.ignore.empty() || !tolerance.masks.empty()) {
  ignored_ = Frame({shape().width, ignores_any_ ? shape().height : 1});
  const View marks = ignored_.view();
  for (int y = 0; y < marks.shape.height; ++y) std::memset(marks.address(0, y), 0, marks.shape.width);
  for (const Rect& area : tolerance.ignore) add_rectangle(area, marks);
  for (const ConstView& mask : tolerance.masks) add_mask(mask, marks);
}

std::span<const std::uint8_t> Pair::ignored(int y) const {
  const std::uint8_t* row = ignored_.view().row<std::uint8_t>(std::min(y, ignored_.shape().height - 1));
  return {row, static_cast<std::size_t>(shape().width)};
}

RowSums Pair::measure_row(int y, std::span<double> errors) const {
  const ConstView& first = expected.view();
  const ConstView& second = actual.view();
  if (std::memcmp(first.address(0, y), second.address(0, y), shape().row_bytes()) == 0) return {};
  return with_sample_type(shape().type, [&]<class Sample>(Sample) {
    constexpr decltype(&measure<Sample, 1>) kLoops[] = {measure<Sample, 1>, measure<Sample, 2>,
                                                        measure<Sample, 3>, measure<Sample, 4>};
    return kLoops[shape().channels - 1](first.row<Sample>(y), second.row<Sample>(y), ignored(y).data(),
                                        errors);
  });
}

}  // namespace halotile::comparing
