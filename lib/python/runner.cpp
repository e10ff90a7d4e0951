#include "lib/python/runner.hpp"

#include <algorithm>
#include <concepts>
#include <variant>
#include <vector>

#include "lib/filters/lower.hpp"

namespace halotile::python {
namespace {

/// For images without alpha. An operation that is not listed is taken to mix channels.
bool keeps_channels_apart(const kernels::Pass& pass) {
  using namespace kernels;
  return std::visit(
      []<class Operation>(const Operation& operation) {
        if constexpr (std::same_as<Operation, Cut>) return !operation.otsu;
        return PointOperation<Operation> || std::same_as<Operation, Linear> ||
               std::same_as<Operation, PairedColumn> || std::same_as<Operation, Extremum> ||
               std::same_as<Operation, Rank> || std::same_as<Operation, Resample>;
      },
      pass.operation);
}

/// Not two, since OpenCV, and so Resize, rounds the halving of two channels unlike that of any other number.
bool has_planes(const View& view) {
  return view.shape.channels > 2 && view.pixel_stride == size_of(view.shape.type);
}

std::vector<View> planes_of(const std::vector<View>& images) {
  std::vector<View> planes;
  for (const View& image : images) {
    for (int channel = 0; channel < image.shape.channels; ++channel) {
      View& plane = planes.emplace_back(image);
      plane.data = image.address(0, 0, channel);
      plane.shape.channels = 1;
    }
  }
  return planes;
}

}  // namespace

bool Runner::goes_plane_by_plane(const Images& in, const Images& out) const {
  const View& first = in.first();
  if (!has_planes(first) || !has_planes(out.first()) || first.alpha != Alpha::independent ||
      in.overlaps_elsewhere(out)) {
    return false;
  }
  std::call_once(examined_, [&] {
    Lowerer lowerer({first.shape.type, first.shape.channels}, first.order, pipeline_.light());
    for (const Step& step : pipeline_.steps()) lowerer.add(step);
    keeps_channels_apart_ = std::ranges::all_of(std::move(lowerer).finish().passes, keeps_channels_apart);
  });
  return keeps_channels_apart_;
}

void Runner::run(const Images& in, const Images& out, const RunOptions& options) const {
  const bool in_planes = goes_plane_by_plane(in, out);
  if (in.batch().count() == 1 && !in_planes) return pipeline_.run(in.first(), out.first(), options);
  const auto views_of = [&](const Images& images) {
    return in_planes ? planes_of(images.all()) : images.all();
  };
  const std::vector<View> sources = views_of(in);
  pipeline_.run(std::vector<ConstView>(sources.begin(), sources.end()), views_of(out), options);
}

}  // namespace halotile::python
