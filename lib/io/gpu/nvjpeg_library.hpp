// nvJPEG, loaded when it is first called, so that programs start quickly and run without it.
#pragma once

#include <nvjpeg.h>

#include <memory>
#include <type_traits>

/// The function nvjpeg`name`.
#define HALOTILE_NVJPEG(name) \
  (reinterpret_cast<decltype(&nvjpeg##name)>(::halotile::io::nvjpeg_function("nvjpeg" #name)))

namespace halotile::io {

/// Throws DeviceUnavailable.
void* nvjpeg_function(const char* name);

/// Throws OutOfMemory or DeviceError unless nvJPEG succeeded.
void require(nvjpegStatus_t status);

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, nvjpegStatus_t (*)(Handle)>;

/// Owns the handle that `create` fills in.
template <class Handle, class Create>
Owned<Handle> owned(nvjpegStatus_t (*destroy)(Handle), Create create) {
  Handle handle = nullptr;
  require(create(&handle));
  return {handle, destroy};
}

}  // namespace halotile::io
