#include "lib/io/gpu/nvjpeg_library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "halotile/error.hpp"

namespace halotile::io {
namespace {

void* loaded(void* address) {
  if (address != nullptr) return address;
  throw DeviceUnavailable(
      fmt::format("nvJPEG did not load: {}. Add its folder to LD_LIBRARY_PATH.", dlerror()));
}

}  // namespace

void* nvjpeg_function(const char* name) {
  static void* const library =
      loaded(dlopen(fmt::format("libnvjpeg.so.{}", NVJPEG_VER_MAJOR).c_str(), RTLD_LAZY));
  return loaded(dlsym(library, name));
}

void require(nvjpegStatus_t status) {
  if (status == NVJPEG_STATUS_ALLOCATOR_FAILURE) {
    throw OutOfMemory("nvJPEG ran out of memory. Use fewer threads, or free some on the GPU.");
  }
  if (status != NVJPEG_STATUS_SUCCESS) {
    throw DeviceError(
        fmt::format("nvJPEG failed with status {}. Try the CPU's codec.", static_cast<int>(status)));
  }
}

}  // namespace halotile::io
