#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/repack.hpp"

namespace halotile::kernels::cuda {
namespace {

constexpr int kThreads = 256;

struct RepackArguments {
  Strided<const std::byte> from;
  Strided<std::byte> to;
  int width;
  Format format;
};

__global__ void repack_pixels(const __grid_constant__ RepackArguments args) {
  const int x = blockIdx.y * kThreads + threadIdx.x;
  const int y = blockIdx.x;
  if (x >= args.width) return;
  for (int channel = 0; channel < args.format.channels; ++channel) {
    const auto sample = [&](const auto& image) {
      return image.data + y * image.row + x * image.pixel + channel * image.channel;
    };
    memcpy(sample(args.to), sample(args.from), size_of(args.format.type));
  }
}

}  // namespace

void repack(const Strided<const std::byte>& from, const Strided<std::byte>& to, Size size, Format format,
            cudaStream_t stream) {
  launch_kernel(repack_pixels, {dim3(size.height, divide_up(size.width, kThreads)), kThreads, 0, stream},
                RepackArguments{from, to, size.width, format});
}

}  // namespace halotile::kernels::cuda
