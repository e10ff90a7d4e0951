// The picture of a difference.
#include <algorithm>
#include <array>
#include <mutex>
#include <type_traits>
#include <utility>
#include <vector>

#include "halotile/compare.hpp"
#include "lib/compare/bounds.hpp"
#include "lib/compare/pair.hpp"
#include "lib/frames/layout.hpp"
#include "lib/frames/shortage.hpp"

namespace halotile {
namespace comparing {
namespace {

using Colour = std::array<std::uint8_t, 3>;

constexpr Colour kDiffering = {255, 0, 0};
constexpr Colour kTolerated = {255, 190, 0};
constexpr Colour kFrame = {150, 0, 200};
constexpr int kShades = 8;  // Enough to recognise the scene, and few enough to compress quickly.
constexpr int kDarkest = 180;
constexpr int kShadeStep = 10;
constexpr int kBlueness = 60;

/// The expected image in pale grey, from its middle colour channel.
template <class Sample>
void paint_scene(const Sample* samples, int channels, Span span, std::span<Colour> row) {
  [[maybe_unused]] const auto scale = static_cast<float>(kShades / (span.high - span.low));
  [[maybe_unused]] const auto low = static_cast<float>(span.low);
  if (channels >= 3) ++samples;
  for (Colour& pixel : row) {
    int step = 0;
    if constexpr (std::is_unsigned_v<Sample>) {
      step = *samples * kShades >> 8 * sizeof(Sample);
    } else {
      const float shade = (static_cast<float>(*samples) - low) * scale;
      step = static_cast<int>(std::min(kShades - 1.0F, std::max(0.0F, shade)));  // NaN gives 0.
    }
    pixel.fill(static_cast<std::uint8_t>(kDarkest + step * kShadeStep));
    samples += channels;
  }
}

/// Gathers differing pixels in a coarse grid, whose touching cells form a group.
class Groups {
 public:
  explicit Groups(const Shape& shape)
      : cell_(std::max(8, std::max(shape.width, shape.height) / 48)),
        columns_(shape.width / cell_ + 1),
        cells_(static_cast<std::size_t>(columns_) * (shape.height / cell_ + 1)) {}

  int cell() const { return cell_; }

  void add_row(int y, std::span<const double> errors, double levels) {
    const std::scoped_lock lock(mutex_);
    for (int start = 0; start < std::ssize(errors); start += cell_) {
      int left = start;
      int right = std::min(start + cell_, static_cast<int>(errors.size())) - 1;
      while (left <= right && errors[left] <= levels) ++left;
      if (left > right) continue;
      while (errors[right] <= levels) --right;
      cells_[y / cell_ * columns_ + start / cell_].add({left, y, right, y});
    }
  }

  std::vector<Bounds> take() {
    std::vector<Bounds> groups;
    for (int index = 0; index < std::ssize(cells_); ++index) {
      Bounds group;
      gather(index % columns_, index / columns_, group);
      if (!group.empty()) groups.push_back(group);
    }
    return groups;
  }

 private:
  void gather(int column, int row, Bounds& group) {
    const int index = row * columns_ + column;
    if (column < 0 || column >= columns_ || row < 0 || index >= std::ssize(cells_)) return;
    if (cells_[index].empty()) return;
    group.add(std::exchange(cells_[index], {}));
    for (int i = 0; i < 9; ++i) gather(column + i % 3 - 1, row + i / 3 - 1, group);
  }

  int cell_;
  int columns_;
  std::vector<Bounds> cells_;
  std::mutex mutex_;
};

/// Leaves the marked pixels as they are.
void draw_frame(const Bounds& group, int gap, const View& picture) {
  const int thickness = std::max(1, gap / 4);
  const auto fill = [&](int left, int top, int right, int bottom) {
    for (int y = std::max(top, 0); y <= std::min(bottom, picture.shape.height - 1); ++y) {
      for (int x = std::max(left, 0); x <= std::min(right, picture.shape.width - 1); ++x) {
        Colour& pixel = picture.row<Colour>(y)[x];
        if (pixel != kDiffering) pixel = kFrame;
      }
    }
  };
  const Bounds inner{group.left - gap, group.top - gap, group.right + gap, group.bottom + gap};
  const int more = thickness - 1;
  fill(inner.left - more, inner.top - more, inner.right + more, inner.top);
  fill(inner.left - more, inner.bottom, inner.right + more, inner.bottom + more);
  fill(inner.left - more, inner.top, inner.left, inner.bottom);
  fill(inner.right, inner.top, inner.right + more, inner.bottom);
}

void paint(const Pair& pair, double levels, int threads, const View& picture) {
  const Shape& shape = pair.shape();
  const Span span = span_of(pair.expected);
  Groups groups(shape);
  for_rows(shape, threads, [&](int first, int end) {
    std::vector<double> errors(shape.width);
    for (int y = first; y < end; ++y) {
      const std::span row(picture.row<Colour>(y), shape.width);
      with_sample_type(shape.type, [&]<class Sample>(Sample) {
        paint_scene(pair.expected.view().row<Sample>(y), shape.channels, span, row);
      });
      const std::span ignored = pair.ignored(y);
      for (int x = 0; pair.ignores_any() && x < shape.width; ++x) {
        if (ignored[x] == 0) continue;
        row[x] = {static_cast<std::uint8_t>(row[x][0] - kBlueness),
                  static_cast<std::uint8_t>(row[x][1] - kBlueness / 2), 255};
      }
      if (pair.measure_row(y, errors).unequal_samples == 0) continue;
      for (int x = 0; x < shape.width; ++x) {
        const Colour* choices[] = {&row[x], &kTolerated, &kDiffering};  // Noise would defeat a branch.
        row[x] = *choices[int{errors[x] != 0} + int{errors[x] > levels}];
      }
      groups.add_row(y, errors, levels);
    }
  });
  for (const Bounds& group : groups.take()) draw_frame(group, groups.cell() / 2, picture);
}

Frame draw(const ConstView& expected, const ConstView& actual, const Tolerance& tolerance, int threads) {
  const Shape& first = expected.shape;
  const Shape& second = actual.shape;
  const double levels = tolerance.levels.value_or(0);
  Frame picture({std::max(first.width, second.width), std::max(first.height, second.height), 3});
  if (first == second) {
    paint({expected, actual, tolerance}, levels, threads, picture);
    return picture;
  }
  for (int y = 0; y < picture.shape().height; ++y) {
    std::fill_n(picture.view().row<Colour>(y), picture.shape().width, kDiffering);
  }
  if (first.type == second.type && first.channels == second.channels) {
    const Rect both{0, 0, std::min(first.width, second.width), std::min(first.height, second.height)};
    paint({expected.crop(both), actual.crop(both), {}}, levels, threads, picture.view().crop(both));
  }
  return picture;
}

}  // namespace
}  // namespace comparing

Frame difference_picture(const ConstView& expected, const ConstView& actual, const Tolerance& tolerance,
                         int threads) {
  validate_input(expected);
  validate_input(actual);
  validate(tolerance);
  return with_typed_shortages([&] { return comparing::draw(expected, actual, tolerance, threads); });
}

}  // namespace halotile
