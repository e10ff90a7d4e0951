#include "lib/gpu/callers_array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "halotile/error.hpp"
#include "kernels/cuda/sampling.hpp"
#include "lib/gpu/gpu.hpp"
#include "lib/gpu/runtime.hpp"

namespace halotile::gpu {
namespace {

int checked_texel_samples(cudaArray_t array, const Shape& shape) {
  cudaChannelFormatDesc format{};
  cudaExtent texels{};
  check(cudaArrayGetInfo(&format, &texels, nullptr, array), "inspecting a CUDA array");
  const cudaChannelFormatKind kind = shape.type == Type::f32   ? cudaChannelFormatKindFloat
                                     : shape.type == Type::s16 ? cudaChannelFormatKindSigned
                                                               : cudaChannelFormatKindUnsigned;
  if (format.f != kind || format.x != 8 * size_of(shape.type))
    throw InvalidArgument(fmt::format("the CUDA array's samples are not {}", to_string(shape.type)));

  const auto samples =
      static_cast<int>(std::ranges::count(std::array{format.x, format.y, format.z, format.w}, format.x));
  if (texels.depth != 0) throw InvalidArgument("the CUDA array has layers or depth, but must be 2-D");
  if ((samples != 1 && samples != shape.channels) ||
      std::cmp_not_equal(texels.width * samples, shape.width * shape.channels) ||
      std::cmp_not_equal(texels.height, shape.height)) {
    throw InvalidArgument(fmt::format("the CUDA array has {}x{} texels of {} samples, which is not {}",
                                      texels.width, texels.height, samples, to_string(shape)));
  }
  return samples;
}

}  // namespace

CallersArray::CallersArray(cudaArray_t held, const Shape& image)
    : array(held),
      shape(image),
      device(current_device()),
      texel_samples(checked_texel_samples(held, image)),
      plain(held, false) {
  if (texel_samples == shape.channels && kernels::cuda::can_filter({shape.type, shape.channels}))
    filtered.emplace(array, true);
}

void CallersArray::copy_to(const View& view, cudaStream_t stream) const {
  check(cudaMemcpy2DFromArrayAsync(view.data, view.row_stride, array, 0, 0, shape.row_bytes(), shape.height,
                                   cudaMemcpyDeviceToDevice, stream),
        "copying a CUDA array");
}

std::shared_ptr<const CallersArray> adopt(cudaArray* array, const Shape& shape) {
  validate(shape);
  resolve(Device::kCurrent, {}, {});
  if (array == nullptr) throw InvalidArgument("the input has no pixels: its CUDA array is null");
  return std::make_shared<const CallersArray>(array, shape);
}

int holder_of(const CallersArray& array) { return array.device; }

cudaArray* array_under(unsigned long long texture) {
  resolve(Device::kCurrent, {}, {});
  cudaResourceDesc resource{};
  check(cudaGetTextureObjectResourceDesc(&resource, texture), "inspecting a texture");
  if (resource.resType != cudaResourceTypeArray)
    throw InvalidArgument("the texture is not over a plain CUDA array. Pass linear memory as a View");
  return resource.res.array.array;
}

}  // namespace halotile::gpu
