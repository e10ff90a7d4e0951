#include "sampling_reference.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <opencv2/core.hpp>
#include <stdexcept>

#include "reference.hpp"

namespace halotile::test {
namespace {

/// The weights of consecutive pixels.
struct Taps {
  int first;
  std::vector<double> weights;
};

double sinc(double t) { return t == 0 ? 1 : std::sin(std::numbers::pi * t) / (std::numbers::pi * t); }

double weight_at(double distance, Interpolation method) {
  const double t = std::abs(distance);
  if (method == Interpolation::linear) return 1 - t;
  if (method == Interpolation::lanczos)
    return t == std::floor(t) ? double{t == 0 ? 1.0 : 0.0} : sinc(t) * sinc(t / 4);
  constexpr double kA = -0.75;
  return t <= 1 ? (kA + 2) * t * t * t - (kA + 3) * t * t + 1 : kA * (t * t * t - 5 * t * t + 8 * t - 4);
}

Taps taps_at(float position, Interpolation method) {
  const double at = std::isnan(position) ? -0x1p21 : std::clamp<double>(position, -0x1p21, 0x1p21);
  if (method == Interpolation::nearest) return {static_cast<int>(std::nearbyint(at)), {1}};
  const int reach = method == Interpolation::linear ? 1 : method == Interpolation::cubic ? 2 : 4;
  Taps taps{static_cast<int>(std::floor(at)) + 1 - reach, {}};
  for (int i = 0; i < 2 * reach; ++i) taps.weights.push_back(weight_at(taps.first + i - at, method));
  const double total = std::accumulate(taps.weights.begin(), taps.weights.end(), 0.0);
  for (double& weight : taps.weights) weight /= total;
  return taps;
}

/// Each input pixel weighs what it shares with the output pixel. In units of 1 / out, the edges are whole.
Taps overlaps_of(std::int64_t at, std::int64_t in, std::int64_t out) {
  Taps taps{static_cast<int>(at * in / out), {}};
  for (std::int64_t pixel = taps.first; pixel * out < (at + 1) * in; ++pixel) {
    const std::int64_t shared = std::min((pixel + 1) * out, (at + 1) * in) - std::max(pixel * out, at * in);
    taps.weights.push_back(static_cast<double>(shared) / static_cast<double>(in));
  }
  return taps;
}

class Mover {
 public:
  Mover(const Shape& shape, const Samples& samples, double outside)
      : shape_(shape), in_(samples), outside_(outside) {}

  Moved operator()(const Resize& step) const {
    const auto side = [&](int given, int own, int other_given, int other) {
      const double scaled = other_given > 0 ? 1.0 * own * other_given / other : own * (step.percent / 100);
      return given > 0 ? given : std::max(static_cast<int>(std::nearbyint(scaled)), 1);
    };
    const Size size{side(step.size.width, shape_.width, step.size.height, shape_.height),
                    side(step.size.height, shape_.height, step.size.width, shape_.width)};
    const bool grows = size.width > shape_.width || size.height > shape_.height;
    const auto taps = [&](int at, int in, int out) -> Taps {
      const double zoom = 1.0 * out / in;
      const Interpolation method =
          step.method.value_or(out <= in ? Interpolation::area : Interpolation::linear);
      if (method == Interpolation::nearest) return {std::min(static_cast<int>(at * (1 / zoom)), in - 1), {1}};
      if (method != Interpolation::area)
        return taps_at(static_cast<float>((at + 0.5) * (1 / zoom) - 0.5), method);
      if (!grows || !step.method) return overlaps_of(at, in, out);
      const int first = static_cast<int>(at * (1 / zoom));
      const double beyond = std::fmod(std::max(static_cast<float>(at + 1 - (first + 1) * zoom), 0.0F), 1);
      return {first, {1 - beyond, beyond}};
    };
    return separable(size, step.border.mode, taps, step.method == Interpolation::nearest);
  }

  Moved operator()(const PyrDown& step) const {
    return separable({(shape_.width + 1) / 2, (shape_.height + 1) / 2}, step.border.mode,
                     [](int at, int, int) {
                       return Taps{2 * at - 2, {1 / 16.0, 4 / 16.0, 6 / 16.0, 4 / 16.0, 1 / 16.0}};
                     });
  }

  /// Under reflect101, the last pixel repeats.
  Moved operator()(const PyrUp& step) const {
    return separable({2 * shape_.width, 2 * shape_.height}, step.border.mode, [&](int at, int in, int) {
      Taps taps{at / 2 - 1, at % 2 == 0 ? Samples{0.125, 0.75, 0.125} : Samples{0, 0.5, 0.5}};
      if (step.border.mode == Border::reflect101 && at / 2 == in - 1)
        taps.weights[1] += std::exchange(taps.weights[2], 0);
      return taps;
    });
  }

  Moved operator()(const Rotate& step) const {
    const double radians = step.degrees * std::numbers::pi / 180;
    const auto exact = [](double value) { return std::abs(value) < 1e-15 ? 0 : value; };
    const double c = exact(std::cos(radians));
    const double s = exact(std::sin(radians));
    const auto span = [&](int along, int across) {
      return static_cast<int>(std::ceil(along * std::abs(c) + across * std::abs(s) - 1e-6));
    };
    const Size size = step.expand ? Size{span(shape_.width, shape_.height), span(shape_.height, shape_.width)}
                                  : size_for(step);
    const cv::Point2d from((shape_.width - 1) / 2.0, (shape_.height - 1) / 2.0);
    const cv::Point2d to((size.width - 1) / 2.0, (size.height - 1) / 2.0);
    return projected(step, size,
                     {c, s, to.x - c * from.x - s * from.y, -s, c, to.y + s * from.x - c * from.y, 0, 0, 1});
  }

  Moved operator()(const Affine& step) const {
    const auto& m = step.matrix;
    return projected(step, size_for(step), {m[0], m[1], m[2], m[3], m[4], m[5], 0, 0, 1});
  }

  Moved operator()(const Perspective& step) const {
    return projected(step, size_for(step), cv::Matx33d(step.matrix.data()));
  }

  Moved operator()(const Remap& step) const {
    const Size nodes = step.map.size();
    const Size size = step.size.value_or(nodes);
    const auto around = [](int at, int pixels, int count) {
      const double place = pixels > 1 ? 1.0 * at * (count - 1) / (pixels - 1) : 0;
      const double share = place - std::floor(place);
      return Taps{static_cast<int>(place), share > 0 ? Samples{1 - share, share} : Samples{1}};
    };
    return warped(step, size, [&](int x, int y, int axis) {
      const Taps across = around(x, size.width, nodes.width);
      const Taps down = around(y, size.height, nodes.height);
      double position = 0;
      for (std::size_t j = 0; j < down.weights.size(); ++j) {
        for (std::size_t i = 0; i < across.weights.size(); ++i) {
          const std::size_t node = (down.first + j) * nodes.width + across.first + i;
          position += down.weights[j] * across.weights[i] * step.map.positions()->at(2 * node + axis);
        }
      }
      return static_cast<float>(position);
    });
  }

  Moved operator()(const Crop& step) const {
    return summed({step.area.width, step.area.height}, step.border.mode, true, [&](int x, int y, int axis) {
      return Taps{axis == 0 ? x + step.area.x : y + step.area.y, {1}};
    });
  }

  Moved operator()(const Flip& step) const {
    return summed({shape_.width, shape_.height}, Border::ignore, true, [&](int x, int y, int axis) {
      if (axis == 0) return Taps{step.axis == Flip::x ? shape_.width - 1 - x : x, {1}};
      return Taps{step.axis == Flip::y ? shape_.height - 1 - y : y, {1}};
    });
  }

  Moved operator()(const auto& /*step*/) const { throw std::logic_error("the step moves no pixels"); }

 private:
  Size size_for(const auto& step) const { return step.size.value_or(Size{shape_.width, shape_.height}); }

  Moved separable(Size size, Border::Mode mode, const std::function<Taps(int at, int in, int out)>& taps,
                  bool copies = false) const {
    std::array<std::vector<Taps>, 2> axes;
    for (int x = 0; x < size.width; ++x) axes[0].push_back(taps(x, shape_.width, size.width));
    for (int y = 0; y < size.height; ++y) axes[1].push_back(taps(y, shape_.height, size.height));
    return summed(size, mode, copies,
                  [&](int x, int y, int axis) { return axes.at(axis)[axis == 0 ? x : y]; });
  }

  Moved projected(const auto& step, Size size, const cv::Matx33d& forward) const {
    const cv::Matx33f m = forward.inv();
    return warped(step, size, [&](int x, int y, int axis) {
      const auto row = [&](int i) {
        return std::fma(m(i, 0), static_cast<float>(x), m(i, 1) * static_cast<float>(y) + m(i, 2));
      };
      return row(axis) / row(2);
    });
  }

  Moved warped(const auto& step, Size size,
               const std::function<float(int x, int y, int axis)>& position) const {
    return summed(size, step.border.mode, step.method == Interpolation::nearest,
                  [&](int x, int y, int axis) { return taps_at(position(x, y, axis), step.method); });
  }

  /// Whole periods go first, since folding takes one edge at a time.
  static std::vector<int> sources_of(const Taps& taps, int length, Border::Mode mode) {
    const int period = std::max(mode == Border::reflect101 ? 2 * length - 2 : 2 * length, 1);
    const bool repeats = mode == Border::reflect101 || mode == Border::reflect || mode == Border::wrap;
    std::vector<int> sources(taps.weights.size());
    int at = repeats ? taps.first % period : taps.first;
    for (int& source : sources) source = folded(at++, length, mode);
    return sources;
  }

  Moved summed(Size size, Border::Mode mode, bool copies,
               const std::function<Taps(int x, int y, int axis)>& taps) const {
    const int channels = shape_.channels;
    Moved moved{.shape = {size.width, size.height, channels, shape_.type}, .copies = copies};
    for (int pixel = 0; pixel < size.width * size.height; ++pixel) {
      const Taps across = taps(pixel % size.width, pixel / size.width, 0);
      const Taps down = taps(pixel % size.width, pixel / size.width, 1);
      const std::vector<int> columns = sources_of(across, shape_.width, mode);
      const std::vector<int> rows = sources_of(down, shape_.height, mode);
      for (int c = 0; c < channels; ++c) {
        double& value = moved.values.emplace_back();
        double& magnitude = moved.magnitudes.emplace_back();
        for (std::size_t j = 0; j < rows.size(); ++j) {
          for (std::size_t i = 0; i < columns.size(); ++i) {
            const bool inside = columns[i] >= 0 && rows[j] >= 0;
            const double term =
                across.weights[i] * down.weights[j] *
                (inside ? in_[(std::int64_t{rows[j]} * shape_.width + columns[i]) * channels + c] : outside_);
            value += term;
            magnitude += std::abs(term);
          }
        }
      }
    }
    return moved;
  }

  Shape shape_;
  const Samples& in_;
  double outside_;
};

}  // namespace

Moved moved_by(const Step& step, const Shape& shape, const Samples& samples, double outside) {
  return std::visit(Mover(shape, samples, outside), step);
}

}  // namespace halotile::test
