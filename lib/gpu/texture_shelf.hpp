#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "halotile/view.hpp"

namespace halotile::gpu {

struct TexturedArray;

/// How a kernel reads an array. Unless they are filtered, the parts of a texel are unsigned integers.
struct Texels {
  int bytes = 0;
  int part_bytes = 0;
  bool filtered = false;

  friend bool operator==(const Texels&, const Texels&) = default;
};

/// A CUDA array with a texture object over it, for the work that is queued on `stream` while this lives.
/// Arrays are slow to allocate, so recent ones are kept and handed on in stream order.
class BorrowedTexture {
 public:
  /// Whether the GPU has arrays that large.
  static bool can_hold(const Shape& shape, int texel_bytes, int device);

  BorrowedTexture(const Shape& shape, const Texels& form, cudaStream_t stream);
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
