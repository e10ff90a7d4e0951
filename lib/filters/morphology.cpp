#include "lib/filters/morphology.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/extremum.hpp"
#include "lib/filters/precision.hpp"

namespace halotile {
namespace {

using kernels::Extremum;
using kernels::Image;

/// As cv::getStructuringElement has them.
bool covers(Element element, Size size, int x, int y) {
  const Point half{size.width / 2, size.height / 2};
  const Point off{std::abs(x - half.x), std::abs(y - half.y)};
  if (element == Element::cross) return off.x == 0 || off.y == 0;
  if (element == Element::rect) return true;
  if (half.y == 0) return off.x == 0;
  return off.x <=
         std::rint(half.x * std::sqrt((half.y * half.y - off.y * off.y) * (1.0 / (half.y * half.y))));
}

class Morphing {
 public:
  Morphing(Graph& graph, const Dilate& how, const Image& in)
      : graph_(graph),
        in_(in),
        repeats_(how.iterations),
        filter_{.size = how.size,
                .anchor = {how.size.width / 2, how.size.height / 2},
                .border = {how.border.mode, held_in(in.format.type, how.border.value)}} {
    const auto* given = std::get_if<Kernel>(&how.shape);
    for (int y = 0; y < how.size.height; ++y) {
      for (int x = 0; x < how.size.width; ++x) {
        filter_.mask.push_back(given != nullptr ? given->weights[filter_.mask.size()] != 0
                                                : covers(std::get<Element>(how.shape), how.size, x, y));
      }
    }
    if (std::ranges::contains(filter_.mask, false)) return;
    // As in OpenCV, repeats of a rectangle are one larger rectangle.
    filter_.mask.clear();
    filter_.size = {(how.size.width - 1) * repeats_ + 1, (how.size.height - 1) * repeats_ + 1};
    filter_.anchor = {filter_.anchor.x * repeats_, filter_.anchor.y * repeats_};
    repeats_ = 1;
  }

  Image eroded(const Image& image) { return extreme(image, true); }
  Image dilated(const Image& image) { return extreme(image, false); }
  Image opened() { return dilated(eroded(in_)); }
  Image closed() { return eroded(dilated(in_)); }
  Image minus(Image first, const Image& second) {
    // A constant border may have eroded the first's alpha to 0, under which no difference would be stored.
    if (in_.format.alpha && filter_.border.mode == Border::constant) {
      first = graph_.add(kernels::MakeOpaque{}, in_.format, first);
    }
    return graph_.add(kernels::Difference{}, in_.format, first, second);
  }

 private:
  Image extreme(Image image, bool least) {
    filter_.least = least;
    if (in_.format.alpha && !graph_.for_opaque) {
      image = graph_.add(kernels::FillHidden{neutral_of(filter_, in_.format.type)}, in_.format, image, in_);
    }
    for (int i = 0; i < repeats_; ++i) image = graph_.add(filter_, in_.format, image);
    return image;
  }

  Graph& graph_;
  Image in_;
  int repeats_;
  Extremum filter_;
};

Image colours_of(Morphing steps, Morph kind, const Image& in) {
  switch (kind) {
    case Morph::erode:
      return steps.eroded(in);
    case Morph::dilate:
      return steps.dilated(in);
    case Morph::open:
      return steps.opened();
    case Morph::close:
      return steps.closed();
    case Morph::tophat:
      return steps.minus(in, steps.opened());
    case Morph::blackhat:
      return steps.minus(steps.closed(), in);
    case Morph::outline:
      break;
  }
  const Image dilated = steps.dilated(in);
  return steps.minus(dilated, steps.eroded(in));
}

}  // namespace

Image morphed(Graph& graph, Morph kind, const Dilate& how, const Image& in) {
  const Image colours = colours_of({graph, how, in}, kind, in);
  return in.format.alpha ? graph.add(kernels::TakeAlpha{}, in.format, colours, in) : colours;
}

}  // namespace halotile
