#include <fmt/core.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <cstdint>

#include "halotile/error.hpp"
#include "lib/python/bind.hpp"
#include "lib/python/images.hpp"

namespace halotile::python {
namespace {

using namespace nb::literals;

ChannelOrder order_named(std::string_view name) {
  if (name == "rgb") return ChannelOrder::rgb;
  if (name == "bgr") return ChannelOrder::bgr;
  throw InvalidArgument(fmt::format(R"(order is "{}", but must be "rgb" or "bgr")", name));
}

}  // namespace

void bind_images(nb::module_& core) {
  nb::enum_<Type> types(core, "Type");
  for (const Type type : {Type::u8, Type::u16, Type::s16, Type::f32}) types.value(dtype_of(type), type);

  nb::class_<Batch>(core, "Batch")
      .def(nb::init<PerAxis, Type, std::optional<std::string_view>>(), "shape"_a, "type"_a, "layout"_a.none())
      .def_prop_ro("shape", &Batch::lengths)
      .def_prop_ro("layout", &Batch::letters)
      .def_prop_ro("type", [](const Batch& batch) { return batch.image().type; });

  nb::class_<Images>(core, "Images")
      .def(
          "__init__",
          [](Images* images, nb::handle exported, std::uintptr_t stream,
             std::optional<std::string_view> layout, std::string_view order, bool alpha) {
            new (images) Images(Samples(exported), std::bit_cast<Stream>(stream), layout, order_named(order),
                                alpha ? Alpha::straight : Alpha::independent);
          },
          "exported"_a, "stream"_a, "layout"_a.none(), "order"_a, "alpha"_a)
      .def("target", [](const Images& images, nb::handle exported,
                        const Batch& result) { return images.target(Samples(exported), result); })
      .def("clashes_with", &Images::clashes_with)
      .def("wait", &Images::wait, nb::call_guard<nb::gil_scoped_release>());

  core.def("allocate", allocate, nb::sig("def allocate(batch: Batch, beside: Images, /) -> object"));
}

}  // namespace halotile::python
