// The GPU's ways to run a pass.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "kernels/cuda/image.hpp"
#include "kernels/plan.hpp"

namespace halotile::kernels::cuda {

/// The newest architecture in this build that a GPU can run, as in 90; 0 if there is none.
int code_version(int compute_capability);

struct Gpu {
  int index = 0;
  int code_version = 0;
  int shared_bytes = 0;  ///< The most that a block can have.
  int multiprocessors = 1;

  int tile_bytes() const { return shared_bytes - kStaticSharedBytes; }
  /// Then a job's time is one block's, and smaller tiles shorten it.
  bool is_underfilled(Size output, Size tile) const {
    const dim3 tiles = tiles_over(output, tile);
    return std::int64_t{tiles.x} * tiles.y < multiprocessors;
  }
  bool has_tensor_path() const { return code_version >= 80; }
  /// Graphs can capture such launches from CUDA 12.3 on.
  bool overlaps_launches() const { return code_version >= 90 && CUDART_VERSION >= 12030; }
};

struct Launch {
  cudaStream_t stream = nullptr;
  cudaTextureObject_t texture = 0;  ///< If set, it holds the input window, and `Job::in.data` is unused.
  std::byte* scratch = nullptr;     ///< Aligned to 256 bytes.
};

/// A pass with its coefficients on one GPU. Immutable, so threads and streams may share it.
/// It may be destroyed while its launches are still queued.
class Schedule {
 public:
  virtual ~Schedule() = default;

  /// The size of the texels through which it can read an input `width` pixels wide; 0 for none. They are
  /// unsigned, unless filters_texels says otherwise.
  virtual int texel_bytes(int /*width*/) const { return 0; }

  /// For an output `width` pixels wide from an input of `rows` rows.
  virtual std::size_t scratch_bytes(int /*width*/, int /*rows*/) const { return 0; }

  /// Queues the work on the current GPU, which must be the schedule's.
  virtual void launch(const Job& job, const Launch& how) const = 0;

  /// The way from the input to the output, in a few words.
  virtual std::string describe() const = 0;
};

/// Where the input comes from.
enum class Origin : std::uint8_t { device, host };

/// Uploads the coefficients to `gpu`, which must be the current one, and waits for them.
std::unique_ptr<const Schedule> schedule(const Pass& pass, const Gpu& gpu, Origin origin);

/// Each way gives nullptr for a pass that it cannot run. `tiled` runs every Linear one, `tones` every point
/// operation.
std::unique_ptr<const Schedule> bilateral(const Pass& pass, const Gpu& gpu);
std::unique_ptr<const Schedule> canny(const Pass& pass, const Gpu& gpu);
std::unique_ptr<const Schedule> levels(const Pass& pass, const Gpu& gpu);
std::unique_ptr<const Schedule> banded_separable(const Pass& pass, const Gpu& gpu);
std::unique_ptr<const Schedule> banded_grid(const Pass& pass, const Gpu& gpu);
std::unique_ptr<const Schedule> banded_mean(const Pass& pass, const Gpu& gpu);
std::unique_ptr<const Schedule> rolling(const Pass& pass, const Gpu& gpu);
std::unique_ptr<const Schedule> tiled(const Pass& pass, const Gpu& gpu);
std::unique_ptr<const Schedule> extremum(const Pass& pass, const Gpu& gpu);
std::unique_ptr<const Schedule> resize(const Pass& pass, const Gpu& gpu);
std::unique_ptr<const Schedule> warp(const Pass& pass, const Gpu& gpu, Origin origin);
std::unique_ptr<const Schedule> point(const Pass& pass, const Gpu& gpu);
std::unique_ptr<const Schedule> tones(const Pass& pass, const Gpu& gpu);

}  // namespace halotile::kernels::cuda
