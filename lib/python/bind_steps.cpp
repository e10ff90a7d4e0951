// The registry, and steps that are filled in one parameter at a time.
#include <fmt/core.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <any>
#include <array>
#include <optional>
#include <utility>

#include "halotile/error.hpp"
#include "lib/python/bind.hpp"
#include "lib/python/images.hpp"
#include "lib/registry/sampling_syntax.hpp"
#include "lib/registry/table.hpp"
#include "lib/registry/text.hpp"

namespace halotile::python {
namespace {

using Mask = std::variant<Element, Kernel>;
using Grid = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Taps = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

const registry::Parameter& parameter_of(const HeldStep& held, std::string_view name) {
  const auto& all = registry::table()[held.step.index()].parameters;
  const auto found = std::ranges::find(all, name, [](auto& each) -> auto& { return each.info.name; });
  if (found == all.end()) throw InvalidArgument(fmt::format("there is no parameter {}", name));
  return *found;
}

template <class Value>
bool is(const std::any& value) {
  return value.type() == typeid(Value) || value.type() == typeid(std::optional<Value>);
}

/// A key of KINDS in _kinds.py. A type that has none is given as the command line's text.
std::string_view kind_of(const HeldStep& held, std::string_view name) {
  const std::any value = parameter_of(held, name).get(held.step);
  if (is<bool>(value)) return "flag";
  if (is<int>(value)) return "integer";
  if (is<double>(value)) return "number";
  if (is<Size>(value)) return "size";
  if (is<Point>(value)) return "point";
  if (is<Type>(value)) return "type";
  if (is<Border>(value)) return "border";
  if (is<Kernel>(value) || is<Mask>(value)) return "grid";
  if (is<registry::Factors>(value)) return "factors";
  if (is<registry::Extent>(value)) return "extent";
  if (is<Rect>(value)) return "area";
  if (is<std::array<double, 6>>(value) || is<std::array<double, 9>>(value)) return "matrix";
  if (is<PixelMap>(value)) return "map";
  return "text";
}

void construct(HeldStep* held, std::string_view name) {
  const auto& all = registry::table();
  const auto found = std::ranges::find(all, name, [](auto& each) -> auto& { return each.info.name; });
  if (found == all.end()) throw InvalidArgument(fmt::format("there is no step {}", name));
  new (held) HeldStep{found->defaults};
}

void set_text(HeldStep& held, std::string_view name, std::string_view text) {
  try {
    parameter_of(held, name).parse(held.step, text);
  } catch (const registry::Refusal& why) {
    std::string message = fmt::format("{} is {}, but {}", name, registry::in_quotes(text), why.rule);
    std::vector<std::string> instead(why.instead.size());
    std::ranges::transform(why.instead, instead.begin(), registry::in_quotes);
    if (!instead.empty()) message += fmt::format(". Try {}.", registry::listed(instead));
    if (why.past_limit) throw LimitExceeded(message);
    throw InvalidArgument(message);
  }
}

template <class Array>
std::vector<double> numbers_of(const Array& array) {
  return {array.data(), array.data() + array.size()};
}

void set_grid(HeldStep& held, std::string_view name, const Grid& grid) {
  const registry::Parameter& parameter = parameter_of(held, name);
  const Kernel kernel({static_cast<int>(grid.shape(1)), static_cast<int>(grid.shape(0))}, numbers_of(grid));
  const bool is_mask = is<Mask>(parameter.get(held.step));
  parameter.set(held.step, is_mask ? std::any(Mask(kernel)) : std::any(kernel));
}

void set_factors(HeldStep& held, std::string_view name, const Taps& row, const Taps& column) {
  parameter_of(held, name).set(held.step, registry::Factors(numbers_of(row), numbers_of(column)));
}

/// From two channels, or from x and y apart.
void set_map(HeldStep& held, std::string_view name, const std::vector<const Images*>& parts) {
  parameter_of(held, name)
      .set(held.step, parts.size() == 1 ? PixelMap(parts[0]->only())
                                        : PixelMap(parts.at(0)->only(), parts.at(1)->only()));
}

/// Shares the map's positions.
nb::ndarray<nb::numpy, const float> map_of(const HeldStep& held, std::string_view name) {
  auto* const map = new PixelMap(std::any_cast<PixelMap>(parameter_of(held, name).get(held.step)));
  const nb::capsule owner(map, [](void* owned) noexcept { delete static_cast<PixelMap*>(owned); });
  const auto [width, height] = map->size();
  return {map->positions()->data(),
          {static_cast<std::size_t>(height), static_cast<std::size_t>(width), 2},
          owner};
}

}  // namespace

void bind_steps(nb::module_& core) {
  nb::class_<ParameterInfo>(core, "Parameter")
      .def_ro("name", &ParameterInfo::name)
      .def_ro("summary", &ParameterInfo::summary)
      .def_ro("rule", &ParameterInfo::rule)
      .def_ro("main", &ParameterInfo::main)
      .def_ro("required", &ParameterInfo::required)
      .def_ro("choices", &ParameterInfo::choices)
      .def_ro("takes_file", &ParameterInfo::takes_file);
  nb::class_<FilterInfo>(core, "Filter")
      .def_ro("name", &FilterInfo::name)
      .def_ro("aliases", &FilterInfo::aliases)
      .def_ro("summary", &FilterInfo::summary)
      .def_ro("opencv", &FilterInfo::opencv)
      .def_ro("output", &FilterInfo::output)
      .def_ro("tolerance", &FilterInfo::tolerance)
      .def_ro("parameters", &FilterInfo::parameters)
      .def_ro("examples", &FilterInfo::examples);
  core.def("filters", [] { return std::vector(filters().begin(), filters().end()); });

  nb::class_<HeldStep>(core, "Step")
      .def("__init__", construct)
      .def_static("parse", [](std::string_view name,
                              std::string_view argument) { return HeldStep{parse_step(name, argument)}; })
      .def_prop_ro("filter", [](const HeldStep& held) { return info_of(held.step); })
      .def("kind", kind_of)
      .def("text", [](const HeldStep& held,
                      std::string_view name) { return parameter_of(held, name).print(held.step); })
      .def("set_text", set_text)
      .def("set_grid", set_grid, nb::sig("def set_grid(self, name: str, grid: object, /) -> None"))
      .def("set_factors", set_factors,
           nb::sig("def set_factors(self, name: str, row: object, column: object, /) -> None"))
      .def("set_map", set_map, nb::call_guard<nb::gil_scoped_release>())
      .def("map", map_of, nb::sig("def map(self, name: str, /) -> object"))
      .def("validate", [](const HeldStep& held) { validate(held.step); });
}

}  // namespace halotile::python
