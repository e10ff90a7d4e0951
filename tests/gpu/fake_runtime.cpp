#include "tests/gpu/fake_runtime.hpp"

#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <utility>

namespace halotile::test {

FakeRuntime& fake_runtime() {
  static FakeRuntime runtime;
  return runtime;
}

namespace {

cudaError_t allocate(void** pointer, std::size_t bytes, bool managed, const char* call) {
  FakeRuntime& fake = fake_runtime();
  if (fake.allocations_fail) return cudaErrorMemoryAllocation;
  FakeRuntime::Block block{static_cast<char>('A' + fake.blocks.size()), managed,
                           std::vector<std::byte>(bytes)};
  fake.calls.push_back(fmt::format("{} {} {}", call, block.name, bytes));
  *pointer = block.bytes.data();
  fake.blocks.emplace(*pointer, std::move(block));
  return cudaSuccess;
}

cudaError_t record(const char* call, const void* pointer, const std::string& rest = "") {
  FakeRuntime& fake = fake_runtime();
  fake.calls.push_back(fmt::format("{} {}{}", call, fake.blocks.at(pointer).name, rest));
  return cudaSuccess;
}

cudaError_t prefetch(const void* pointer, std::size_t bytes, bool to_host, int device, cudaStream_t stream) {
  return record("prefetch", pointer,
                fmt::format(" {} to {} on {}", bytes, to_host ? "host" : fmt::format("gpu {}", device),
                            stream == cudaStreamPerThread ? "the stream" : "another stream"));
}

}  // namespace
}  // namespace halotile::test

namespace test = halotile::test;

cudaError_t cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorString(cudaError_t /*error*/) { return "a fake error"; }
cudaError_t cudaSetDevice(int /*device*/) { return cudaSuccess; }

cudaError_t cudaGetDevice(int* device) {
  *device = test::FakeRuntime::kDevice;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
  if (attr != cudaDevAttrConcurrentManagedAccess || device != test::FakeRuntime::kDevice) {
    return cudaErrorInvalidValue;
  }
  *value = test::fake_runtime().concurrent_managed_access ? 1 : 0;
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *free = test::fake_runtime().free_bytes;
  *total = 100 * *free;
  return cudaSuccess;
}

cudaError_t cudaMallocManaged(void** devPtr, size_t size, unsigned int flags) {
  return flags == cudaMemAttachGlobal ? test::allocate(devPtr, size, true, "managed") : cudaErrorInvalidValue;
}

cudaError_t cudaHostAlloc(void** pHost, size_t size, unsigned int flags) {
  return test::allocate(pHost, size, false, (flags & cudaHostAllocMapped) != 0 ? "mapped" : "pinned");
}

cudaError_t cudaFree(void* devPtr) { return test::record("cudaFree", devPtr); }
cudaError_t cudaFreeHost(void* ptr) { return test::record("cudaFreeHost", ptr); }

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* ptr) {
  attributes->type = test::fake_runtime().blocks.at(ptr).managed ? cudaMemoryTypeManaged : cudaMemoryTypeHost;
  return cudaSuccess;
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void* devPtr, size_t count, cudaMemLocation location,
                                 unsigned int flags, cudaStream_t stream) {
  const bool to_host = location.type == cudaMemLocationTypeHost;
  if (flags != 0 || (!to_host && location.type != cudaMemLocationTypeDevice)) return cudaErrorInvalidValue;
  return test::prefetch(devPtr, count, to_host, location.id, stream);
}
#else
cudaError_t cudaMemPrefetchAsync(const void* devPtr, size_t count, int dstDevice, cudaStream_t stream) {
  return test::prefetch(devPtr, count, dstDevice == cudaCpuDeviceId, dstDevice, stream);
}
#endif
