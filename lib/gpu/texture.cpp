#include "lib/gpu/texture.hpp"

#include "lib/gpu/runtime.hpp"

namespace halotile::gpu {

Texture::Texture(cudaArray_t array, bool filtered) : device_(current_device()) {
  constexpr const char* kDoing = "making a texture";
  cudaChannelFormatDesc format{};
  check(cudaGetChannelDesc(&format, array), kDoing);
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = array;
  cudaTextureDesc sampling{};
  sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
  if (filtered) sampling.filterMode = cudaFilterModeLinear;
  if (filtered && format.f != cudaChannelFormatKindFloat) sampling.readMode = cudaReadModeNormalizedFloat;
  check(cudaCreateTextureObject(&object_, &resource, &sampling, nullptr), kDoing);
}

Texture::~Texture() {
  // A texture is known only to its own GPU.
  int current = device_;
  cudaGetDevice(&current);
  if (current != device_) cudaSetDevice(device_);
  cudaDestroyTextureObject(object_);
  if (current != device_) cudaSetDevice(current);
}

}  // namespace halotile::gpu
