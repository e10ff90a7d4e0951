// Inputs in the caller's own CUDA arrays and textures.
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include "halotile/halotile.hpp"
#include "tests/support/compare.hpp"
#include "tests/support/devices.hpp"

namespace halotile::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Array = std::unique_ptr<cudaArray, cudaError_t (*)(cudaArray_t)>;

constexpr RunOptions kOnCpu{.device = Device::cpu()};

Array array_of(const ConstView& image, int texel_samples) {
  const Shape& shape = image.shape;
  const auto bits = [&](int sample) { return sample < texel_samples ? 8 * size_of(shape.type) : 0; };
  const cudaChannelFormatKind kinds[] = {cudaChannelFormatKindUnsigned, cudaChannelFormatKindUnsigned,
                                         cudaChannelFormatKindSigned, cudaChannelFormatKindFloat};
  const cudaChannelFormatDesc format{bits(0), bits(1), bits(2), bits(3), kinds[static_cast<int>(shape.type)]};
  cudaArray_t array = nullptr;
  EXPECT_EQ(cudaMallocArray(&array, &format, shape.width * shape.channels / texel_samples, shape.height),
            cudaSuccess);
  EXPECT_EQ(cudaMemcpy2DToArray(array, 0, 0, image.data, image.row_stride, shape.row_bytes(), shape.height,
                                cudaMemcpyDefault),
            cudaSuccess);
  return {array, cudaFreeArray};
}

Frame filtered(const Pipeline& pipeline, const ArrayView& in, Memory memory = Memory::device) {
  Frame out(pipeline.output_of(in.shape()), memory);
  pipeline.run(in, out);
  wait();
  return out;
}

using GpuArrays = OnGpu;

TEST_F(GpuArrays, EveryTypeAndTexelGivesTheCpusBytes) {
  const Pipeline pipelines[] = {{},
                                {Gaussian{1}},
                                {Sharpen{}},
                                {Median{3}},
                                {Gray{}, Box{}},
                                {Resize{.size = {40, 90}}},
                                {Rotate{.degrees = 30}},
                                {Rotate{.degrees = 100, .method = Interpolation::nearest}, Box{}}};
  for (const Type type : kTypes) {
    for (const auto& [channels, texel_samples] : {std::pair{1, 1}, {2, 1}, {2, 2}, {3, 1}, {4, 1}, {4, 4}}) {
      const Frame image = random_image({77, 50, channels, type});
      const Array array = array_of(image, texel_samples);
      const ArrayView view(array.get(), image.shape());
      for (const Pipeline& pipeline : pipelines) {
        EXPECT_TRUE(same_bytes(filtered(pipeline, view, channels == 3 ? Memory::host : Memory::device),
                               pipeline(image, kOnCpu)))
            << to_string(image.shape()) << " in texels of " << texel_samples << ", pipeline "
            << &pipeline - pipelines;
      }
    }
  }
}

TEST_F(GpuArrays, ATexturesOwnModesPlayNoPart) {
  const Frame image = random_image({77, 50, 4});
  const Array array = array_of(image, 4);
  cudaResourceDesc resource{};
  resource.res.array.array = array.get();
  cudaTextureDesc modes{};
  modes.filterMode = cudaFilterModeLinear;
  modes.readMode = cudaReadModeNormalizedFloat;
  modes.normalizedCoords = 1;
  cudaTextureObject_t texture = 0;
  ASSERT_EQ(cudaCreateTextureObject(&texture, &resource, &modes, nullptr), cudaSuccess);
  const ArrayView view = ArrayView::of_texture(texture, image.shape());
  const Pipeline turn{Rotate{.degrees = 30}};
  EXPECT_TRUE(same_bytes(filtered(turn, view), turn(image, kOnCpu)));

  const Pipeline coarse{Rotate{.degrees = 30, .hardware = true}};
  EXPECT_TRUE(same_bytes(filtered(coarse, view), coarse(image, {.device = Device::cuda()})));
  EXPECT_FALSE(same_bytes(filtered(coarse, view), turn(image, kOnCpu)));
  cudaDestroyTextureObject(texture);
}

TEST_F(GpuArrays, AnotherShapeIsRefused) {
  const Array array = array_of(random_image({8, 6, 4}), 4);
  const auto viewing = [&](Shape shape) { return [&array, shape] { return ArrayView(array.get(), shape); }; };
  EXPECT_THAT(viewing({8, 6, 4, Type::f32}), ThrowsMessage<InvalidArgument>(HasSubstr("not f32")));
  for (const Shape& shape : {Shape{9, 6, 4}, {8, 5, 4}, {32, 6, 1}})
    EXPECT_THAT(viewing(shape), ThrowsMessage<InvalidArgument>(HasSubstr("8x6 texels of 4 samples")));
  EXPECT_THROW(ArrayView(nullptr, {8, 6, 4}), InvalidArgument);
  Frame small({7, 6, 4}, Memory::device);
  EXPECT_THROW(Pipeline{Box{}}.run(ArrayView(array.get(), {8, 6, 4}), small), InvalidArgument);
}

}  // namespace
}  // namespace halotile::test
