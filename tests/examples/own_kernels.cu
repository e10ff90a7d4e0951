// A pipeline between an application's own kernels: first on its stream, then in a CUDA graph.
#include <cuda_runtime.h>

#include <cstdio>
#include <halotile/halotile.hpp>
#include <stdexcept>

namespace ht = halotile;

namespace {

constexpr int kSide = 512;
constexpr int kPixels = kSide * kSide;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// A square of 100x100 among specks. A thread takes a pixel, and a block a row.
__global__ void draw(std::uint8_t* image) {
  const int x = threadIdx.x;
  const int y = blockIdx.x;
  const bool bright = (x / 100 == 2 && y / 100 == 2) || (x % 32 == 0 && y % 32 == 0);
  image[y * kSide + x] = bright ? 255 : 0;
}

__global__ void count_bright(const std::uint8_t* image, int* count) {
  if (image[blockIdx.x * kSide + threadIdx.x] != 0) atomicAdd(count, 1);
}

}  // namespace

int main() {
  if (ht::devices().gpus.empty()) {
    std::printf("no usable GPU: %s\n", ht::devices().why_no_gpu.c_str());
    return 1;
  }
  const ht::Shape shape{kSide, kSide};
  const ht::PreparedPipeline clean = ht::Pipeline{ht::Open{}, ht::Erode{}}.prepare(shape, ht::Device::cuda());

  std::uint8_t* drawn = nullptr;
  std::uint8_t* cleaned = nullptr;
  std::byte* scratch = nullptr;
  int* count = nullptr;
  cudaStream_t stream = nullptr;
  check(cudaMalloc(&drawn, kPixels));
  check(cudaMalloc(&cleaned, kPixels));
  check(cudaMalloc(&scratch, clean.scratch_bytes()));
  check(cudaMalloc(&count, sizeof *count));
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  const auto queue_work = [&] {
    check(cudaMemsetAsync(count, 0, sizeof *count, stream));
    draw<<<kSide, kSide, 0, stream>>>(drawn);
    clean.run({drawn, shape, 0, ht::Memory::device}, {cleaned, shape, 0, ht::Memory::device}, stream,
              {scratch, clean.scratch_bytes()});
    count_bright<<<kSide, kSide, 0, stream>>>(cleaned, count);
    check(cudaGetLastError());
  };
  const auto report = [&](const char* way) {
    int bright = 0;
    check(cudaMemcpyAsync(&bright, count, sizeof bright, cudaMemcpyDeviceToHost, stream));
    check(cudaMemsetAsync(count, 0, sizeof *count, stream));
    check(cudaStreamSynchronize(stream));
    std::printf("%s: %d bright pixels\n", way, bright);
  };

  queue_work();
  report("on the stream");

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;  // `clean` must outlive it.
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  queue_work();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&replay, graph));
  for (int frame = 0; frame < 2; ++frame) {
    check(cudaGraphLaunch(replay, stream));
    report("from the graph");
  }

  check(cudaGraphExecDestroy(replay));
  check(cudaGraphDestroy(graph));
  check(cudaStreamDestroy(stream));
  for (void* memory : std::initializer_list<void*>{drawn, cleaned, scratch, count}) check(cudaFree(memory));
}
