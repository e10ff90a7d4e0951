#pragma once

#include <cuda_runtime_api.h>

namespace halotile::gpu {

/// A texture object over an array on the current GPU. It clamps: borders are the kernels' business, since the
/// hardware has no reflect101.
class Texture {
 public:
  /// If `filtered`, it reads through the unit's linear filter, with integers from 0 to 1.
  Texture(cudaArray_t array, bool filtered);
  ~Texture();
  Texture(const Texture&) = delete;
  Texture& operator=(const Texture&) = delete;

  cudaTextureObject_t object() const { return object_; }

 private:
  int device_;
  cudaTextureObject_t object_ = 0;
};

}  // namespace halotile::gpu
