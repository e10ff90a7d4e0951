#include "cuda.hpp"

namespace halotile::bench {
namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kVectorsPerThread = 4;
constexpr std::size_t kVectorsPerBlock = kThreads * kVectorsPerThread;

// All of a thread's loads are in flight before its first store.
__global__ void copy_vectors(const uint4* __restrict__ from, uint4* __restrict__ to, std::size_t count) {
  const std::size_t first = blockIdx.x * kVectorsPerBlock + threadIdx.x;
  uint4 vectors[kVectorsPerThread];
  for (unsigned i = 0; i < kVectorsPerThread; ++i) {
    if (first + i * kThreads < count) vectors[i] = from[first + i * kThreads];
  }
  for (unsigned i = 0; i < kVectorsPerThread; ++i) {
    if (first + i * kThreads < count) to[first + i * kThreads] = vectors[i];
  }
}

}  // namespace

void queue_copy_kernel(const void* from, void* to, std::size_t bytes, cudaStream_t stream) {
  const std::size_t count = (bytes + sizeof(uint4) - 1) / sizeof(uint4);
  const auto blocks = static_cast<unsigned>((count + kVectorsPerBlock - 1) / kVectorsPerBlock);
  copy_vectors<<<blocks, kThreads, 0, stream>>>(static_cast<const uint4*>(from), static_cast<uint4*>(to),
                                                count);
  check(cudaGetLastError(), "launching the copy kernel");
}

}  // namespace halotile::bench
