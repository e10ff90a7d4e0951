// JPEG files that are decoded and encoded on the GPU. Link halotile::io.
#pragma once

#include <memory>

#include "halotile/io.hpp"
#include "halotile/pipeline.hpp"

#pragma GCC visibility push(default)
namespace halotile {

/// Takes a JPEG through nvJPEG's decoder, a pipeline and nvJPEG's encoder, so that only compressed bytes
/// cross the bus. Its pixels differ slightly from those of `read` and `write`. Any number of threads may use
/// one at once, and it takes several to keep a GPU busy.
class GpuJpeg {
 public:
  /// Loads nvJPEG. Throws DeviceUnavailable without it, or without a GPU.
  explicit GpuJpeg(int gpu = Device::kCurrent);
  ~GpuJpeg();

  /// Filters the upright picture and writes it as a JPEG. `info` is a Reader's for `source`.
  /// Returns false, with nothing written, if the file or the result is not of a kind that nvJPEG takes.
  /// Damage throws FileError, as in `read`.
  bool filter(const Source& source, const FileInfo& info, const Pipeline& pipeline, const Sink& sink,
              const WriteOptions& options = {}) const;

 private:
  class [[gnu::visibility("hidden")]] State;
  std::unique_ptr<State> state_;
};

}  // namespace halotile
#pragma GCC visibility pop
