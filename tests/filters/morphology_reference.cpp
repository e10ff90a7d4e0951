// Morphology, pixel by pixel and cell by cell.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "reference.hpp"

namespace halotile::test {
namespace {

bool covers(const Dilate& how, int x, int y) {
  if (const auto* mask = std::get_if<Kernel>(&how.shape)) return mask->weights[y * how.size.width + x] != 0;
  const int column = how.size.width / 2;
  const int row = how.size.height / 2;
  if (std::get<Element>(how.shape) == Element::rect) return true;
  if (std::get<Element>(how.shape) == Element::cross) return x == column || y == row;
  const double half_chord = row == 0 ? 0 : column * std::sqrt(1 - std::pow(1.0 * (y - row) / row, 2));
  return std::abs(x - column) <= std::nearbyint(half_chord);
}

class Extremes {
 public:
  Extremes(const Dilate& how, const Shape& shape, const Samples& alphas)
      : shape_(shape), border_(how.border), repeats_(how.iterations), alphas_(alphas) {
    const auto [width, height] = how.size;
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        if (covers(how, x, y)) offsets_.push_back({x - width / 2, y - height / 2});
      }
    }
    if (std::cmp_not_equal(offsets_.size(), width * height)) return;
    const Point first = offsets_.front();
    const Point last = offsets_.back();
    offsets_.clear();
    for (int y = first.y * repeats_; y <= last.y * repeats_; ++y) {
      for (int x = first.x * repeats_; x <= last.x * repeats_; ++x) offsets_.push_back({x, y});
    }
    repeats_ = 1;
  }

  /// The greatest for a `sign` of 1, and the least for -1.
  Samples operator()(Samples samples, double sign) const {
    const double nothing = stored(-sign * std::numeric_limits<float>::max(), shape_.type);
    for (std::size_t i = 0; i < alphas_.size(); ++i) {
      if (alphas_[i] == 0) samples[i] = nothing;
    }
    const double outside = border_.mode == Border::ignore ? nothing : stored(border_.value, shape_.type);
    for (int i = 0; i < repeats_; ++i) samples = once(samples, sign, outside);
    return samples;
  }

 private:
  Samples once(const Samples& in, double sign, double outside) const {
    Samples out(in.size(), -sign * std::numeric_limits<double>::infinity());
    for (const Point offset : offsets_) {
      double* best = out.data();
      std::vector<int> columns(shape_.width);
      for (int x = 0; x < shape_.width; ++x) columns[x] = folded(x + offset.x, shape_.width, border_.mode);
      for (int y = 0; y < shape_.height; ++y) {
        const int row = folded(y + offset.y, shape_.height, border_.mode);
        for (const int column : columns) {
          for (int c = 0; c < shape_.channels; ++c, ++best) {
            const double sample =
                row < 0 || column < 0 ? outside : in[(row * shape_.width + column) * shape_.channels + c];
            *best = sign * std::max(sign * sample, sign * *best);
          }
        }
      }
    }
    return out;
  }

  Shape shape_;
  Border border_;
  int repeats_;
  const Samples& alphas_;
  std::vector<Point> offsets_;
};

}  // namespace

Samples morphed(Morph kind, const Dilate& how, const Shape& shape, const Samples& samples,
                const Samples& alphas) {
  const Extremes extremes(how, shape, alphas);
  const auto minus = [&](Samples first, const Samples& second) {
    std::ranges::transform(first, second, first.begin(),
                           [&](double a, double b) { return stored(a - b, shape.type); });
    return first;
  };
  if (kind == Morph::erode) return extremes(samples, -1);
  if (kind == Morph::dilate) return extremes(samples, 1);
  if (kind == Morph::open) return extremes(extremes(samples, -1), 1);
  if (kind == Morph::close) return extremes(extremes(samples, 1), -1);
  if (kind == Morph::tophat) return minus(samples, extremes(extremes(samples, -1), 1));
  if (kind == Morph::blackhat) return minus(extremes(extremes(samples, 1), -1), samples);
  return minus(extremes(samples, 1), extremes(samples, -1));
}

}  // namespace halotile::test
