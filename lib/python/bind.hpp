// The parts of halotile._core, which the package's Python wraps.
#pragma once

#include <nanobind/nanobind.h>

#include "halotile/filters.hpp"

namespace halotile::python {

namespace nb = nanobind;

/// Keeps nanobind from taking a Step for a variant to unpack.
struct HeldStep {
  Step step;
};

void bind_images(nb::module_& core);
void bind_steps(nb::module_& core);
void bind_pipeline(nb::module_& core);
void bind_files(nb::module_& core);

}  // namespace halotile::python
