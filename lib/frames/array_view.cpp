#include "halotile/array_view.hpp"

#include "lib/gpu/gpu.hpp"

namespace halotile {

ArrayView::ArrayView(cudaArray* array, const Shape& shape, ChannelOrder order, Alpha alpha)
    : array_(gpu::adopt(array, shape)), shape_(shape), order_(order), alpha_(alpha) {}

ArrayView ArrayView::of_texture(unsigned long long texture, const Shape& shape, ChannelOrder order,
                                Alpha alpha) {
  return {gpu::array_under(texture), shape, order, alpha};
}

}  // namespace halotile
