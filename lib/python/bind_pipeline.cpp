#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "halotile/limits.hpp"
#include "kernels/plan.hpp"
#include "lib/pipeline/steps.hpp"
#include "lib/python/bind.hpp"
#include "lib/python/runner.hpp"

namespace halotile::python {
namespace {

void construct(Runner* runner, const std::vector<HeldStep>& held, bool linear) {
  std::vector<Step> steps;
  steps.reserve(held.size());
  for (const HeldStep& each : held) steps.push_back(each.step);
  new (runner) Runner(Pipeline(std::move(steps), linear ? Light::linear : Light::stored));
}

RunOptions options_for(const Images& in, std::string_view device, int threads) {
  RunOptions options{.device = parse_device(device), .stream = in.stream(), .threads = threads};
  // The address of managed memory does not tell which GPU the stream is on.
  if (const auto gpu = in.gpu();
      gpu && options.device.kind != Device::Kind::cpu && options.device.index == Device::kCurrent) {
    options.device = Device::cuda(*gpu);
  }
  return options;
}

}  // namespace

void bind_pipeline(nb::module_& core) {
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  core.attr("MAX_SIDE") = limits::kSide;
  core.attr("ROW_GROUP") = kernels::kGroup;
  nb::class_<Runner>(core, "Pipeline")
      .def("__init__", construct)
      .def("output_of",
           [](const Runner& runner, const Batch& in, bool alpha) {
             return in.of(
                 runner.pipeline().output_of(in.image(), alpha ? Alpha::straight : Alpha::independent));
           })
      .def("result_of",
           [](const Runner& runner, const Images& in) {
             return in.batch().of(runner.pipeline().output_of(in.batch().image(), in.alpha()));
           })
      .def("halo",
           [](const Runner& runner, const Batch& in) {
             const Halo halo = runner.pipeline().halo(in.image());
             return std::tuple(halo.left, halo.top, halo.right, halo.bottom);
           })
      .def("whole_image_step", [](const Runner& runner,
                                  const Batch& in) { return runner.pipeline().whole_image_step(in.image()); })
      .def("wraps",
           [](const Runner& runner) { return std::ranges::any_of(runner.pipeline().steps(), wraps); })
      .def(
          "run",
          [](const Runner& runner, const Images& in, const Images& out, std::string_view device,
             int threads) { runner.run(in, out, options_for(in, device, threads)); },
          unlocked)
      .def(
          "explain",
          [](const Runner& runner, const Images& in, std::string_view device, int threads) {
            return runner.pipeline().explain(in.first(), options_for(in, device, threads));
          },
          unlocked);
}

}  // namespace halotile::python
