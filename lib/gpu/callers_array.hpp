#pragma once

#include <optional>

#include "halotile/view.hpp"
#include "lib/gpu/texture.hpp"

namespace halotile::gpu {

/// What an ArrayView holds.
struct CallersArray {
  /// Throws InvalidArgument unless the array holds that shape.
  CallersArray(cudaArray_t held, const Shape& image);

  /// Queues a copy into device memory with plain rows.
  void copy_to(const View& view, cudaStream_t stream) const;

  cudaArray_t array;
  Shape shape;
  int device;
  int texel_samples;
  Texture plain;
  std::optional<Texture> filtered;  ///< Where the texture unit can filter its pixels.
};

}  // namespace halotile::gpu
