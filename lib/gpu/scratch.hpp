#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <span>

namespace halotile::gpu {

/// Creates the current GPU's pool, which cannot be done while a stream is being captured.
void prepare_scratch();

/// Device memory for the work that is queued on `stream` while this object lives.
/// It is `offered` if that is large enough, else from the current GPU's stream-ordered pool.
class Scratch {
 public:
  Scratch(std::size_t bytes, cudaStream_t stream, std::span<std::byte> offered = {});
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  std::byte* data() const { return data_; }

 private:
  cudaStream_t stream_;
  std::byte* data_;
  bool pooled_;
};

}  // namespace halotile::gpu
