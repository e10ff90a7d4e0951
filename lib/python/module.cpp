#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <exception>

#include "halotile/device.hpp"
#include "halotile/error.hpp"
#include "lib/python/bind.hpp"

namespace halotile::python {
namespace {

/// A message may quote a path that is not UTF-8.
void raise_as(const char* name, const Error& error) {
  const nb::object message = nb::steal(PyUnicode_DecodeFSDefault(error.what()));
  PyErr_SetObject(nb::module_::import_("halotile._errors").attr(name).ptr(), message.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const LimitExceeded& error) {
    raise_as("LimitExceeded", error);
  } catch (const InvalidArgument& error) {
    raise_as("InvalidArgument", error);
  } catch (const DeviceUnavailable& error) {
    raise_as("DeviceUnavailable", error);
  } catch (const DeviceError& error) {
    raise_as("DeviceError", error);
  } catch (const OutOfMemory& error) {
    raise_as("OutOfMemory", error);
  } catch (const FileError& error) {
    raise_as("FileError", error);
  } catch (const Error& error) {
    raise_as("Error", error);
  }
}

void bind_devices(nb::module_& core) {
  nb::class_<GpuInfo>(core, "Gpu")
      .def_ro("index", &GpuInfo::index)
      .def_ro("name", &GpuInfo::name)
      .def_ro("compute_capability", &GpuInfo::compute_capability)
      .def_ro("memory_bytes", &GpuInfo::memory_bytes)
      .def("__repr__",
           [](const GpuInfo& gpu) { return to_string(Device::cuda(gpu.index)) + " " + gpu.name; });
  core.def("gpus", [] { return devices().gpus; }, "The GPUs that halotile can use.");
}

}  // namespace
}  // namespace halotile::python

NB_MODULE(_core, core) {  // NOLINT(performance-unnecessary-value-param): the macro's own.
  using namespace halotile::python;
  nb::set_leak_warnings(false);  // Caches of other libraries may hold a pipeline until the very end.
  nb::register_exception_translator(translate);
  core.attr("version") = HALOTILE_VERSION;
  bind_devices(core);
  bind_images(core);
  bind_steps(core);
  bind_pipeline(core);
  bind_files(core);
}
