#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "halotile/view.hpp"

namespace halotile::gpu {

struct TexturedArray;

/// A CUDA array with a texture object over it, for the work that is queued on `stream` while this lives.
/// Arrays are slow to allocate, so recent ones are kept and handed on in stream order.
class BorrowedTexture {
 public:
  /// Whether the GPU has arrays that large.
  static bool can_hold(const Shape& shape, int texel_bytes, int device);

  /// Texels are unsigned integers, or four of them when `texel_bytes` is 16. If they are `filtered`, they are
  /// the shape's pixels instead, and are read through the unit's linear filter, with integers from 0 to 1.
  BorrowedTexture(const Shape& shape, int texel_bytes, cudaStream_t stream, bool filtered = false);
  ~BorrowedTexture();
  BorrowedTexture(const BorrowedTexture&) = delete;
  BorrowedTexture& operator=(const BorrowedTexture&) = delete;

  /// Queues the copy of a view with plain rows.
  void upload(const ConstView& view) const;
  cudaTextureObject_t texture() const;

 private:
  std::unique_ptr<TexturedArray> array_;
  cudaStream_t stream_;
};

}  // namespace halotile::gpu
