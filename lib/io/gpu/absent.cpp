// Stands in for GpuJpeg in builds without nvJPEG.
#include "halotile/error.hpp"
#include "halotile/gpu_jpeg.hpp"

namespace halotile {

class GpuJpeg::State {};

GpuJpeg::GpuJpeg(int /*gpu*/) {
  throw DeviceUnavailable(
      "this build has no nvJPEG. Install CUDA with it, or set HALOTILE_NVJPEG_ROOT, and build again.");
}

GpuJpeg::~GpuJpeg() = default;

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is a member where there is nvJPEG.
bool GpuJpeg::filter(const Source& /*source*/, const FileInfo& /*info*/, const Pipeline& /*pipeline*/,
                     const Sink& /*sink*/, const WriteOptions& /*options*/) const {
  return false;
}

}  // namespace halotile
