#pragma once

#include <memory>

#include "halotile/view.hpp"

struct cudaArray;

namespace halotile::gpu {
struct CallersArray;
}

#pragma GCC visibility push(default)
namespace halotile {

/// An input in a CUDA array that someone else owns, on the thread's current GPU. It holds texture objects, so
/// make one for each array and keep it: like the array, it must outlive the work that reads it.
class ArrayView {
 public:
  /// The array is 2-D, and holds exactly `shape`: a texel for each pixel or for each sample, in the shape's
  /// type. Throws InvalidArgument otherwise.
  ArrayView(cudaArray* array, const Shape& shape, ChannelOrder order = ChannelOrder::rgb,
            Alpha alpha = Alpha::independent);
  /// The array under a cudaTextureObject_t. The texture's own filter and address modes play no part.
  static ArrayView of_texture(unsigned long long texture, const Shape& shape,
                              ChannelOrder order = ChannelOrder::rgb, Alpha alpha = Alpha::independent);

  const Shape& shape() const { return shape_; }

 private:
  friend class Pipeline;

  std::shared_ptr<const gpu::CallersArray> array_;
  Shape shape_;
  ChannelOrder order_;
  Alpha alpha_;
};

}  // namespace halotile
#pragma GCC visibility pop
