#include "halotile/gpu_jpeg.hpp"

#include <mutex>
#include <utility>
#include <vector>

#include "lib/gpu/gpu.hpp"
#include "lib/gpu/runtime.hpp"
#include "lib/io/codecs.hpp"
#include "lib/io/gpu/coder.hpp"
#include "lib/io/input_file.hpp"
#include "lib/io/metadata.hpp"
#include "lib/io/naming.hpp"

namespace halotile {

class GpuJpeg::State {
 public:
  explicit State(int index) : gpu_(gpu::resolve(index, {}, {})) {
    const gpu::OnDevice current(gpu_);
    library_ = io::owned(HALOTILE_NVJPEG(Destroy), [](auto made) {
      return HALOTILE_NVJPEG(CreateEx)(NVJPEG_BACKEND_GPU_HYBRID, nullptr, nullptr,
                                       NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION, made);
    });
    // Freeing memory waits for every stream, so buffers should seldom grow.
    constexpr std::size_t kPadding = 2 << 20;
    io::require(HALOTILE_NVJPEG(SetDeviceMemoryPadding)(kPadding, library_.get()));
    io::require(HALOTILE_NVJPEG(SetPinnedMemoryPadding)(kPadding, library_.get()));
  }

  /// A coder whose work throws is not used again.
  template <class Work>
  bool with_coder(const Work& work) {
    const gpu::OnDevice current(gpu_);
    std::unique_ptr<io::Coder> coder = take_idle();
    if (!coder) coder = std::make_unique<io::Coder>(library_.get());
    const bool done = work(*coder);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(coder));
    return done;
  }

 private:
  std::unique_ptr<io::Coder> take_idle() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<io::Coder> coder = std::move(idle_.back());
    idle_.pop_back();
    return coder;
  }

  int gpu_;
  io::Owned<nvjpegHandle_t> library_{nullptr, nullptr};
  std::mutex mutex_;
  std::vector<std::unique_ptr<io::Coder>> idle_;
};

GpuJpeg::GpuJpeg(int gpu) : state_(std::make_unique<State>(gpu)) {}

GpuJpeg::~GpuJpeg() = default;

bool GpuJpeg::filter(const Source& source, const FileInfo& info, const Pipeline& pipeline, const Sink& sink,
                     const WriteOptions& options) const {
  if (info.format != FileFormat::jpeg || info.images != 1) return false;
  const Shape shape = pipeline.output_of(info.shape);
  if (shape.type != Type::u8) return false;
  check_fits(FileFormat::jpeg, shape);
  io::check_jpeg_quality(options.quality);

  std::optional<io::InputFile> file;
  // nvJPEG does not promise to report damaged data, so libjpeg reads it through first.
  const auto is_sound = [&] { return io::is_sound_plain_jpeg(file.emplace(source).bytes()); };
  if (!io::naming_file("read", source.name, is_sound) || !file) return false;

  Shape stored = info.shape;
  if (io::is_sideways(info.orientation)) std::swap(stored.width, stored.height);
  return state_->with_coder([&](io::Coder& coder) {
    const std::optional<ConstView> decoded = coder.decode(file->bytes(), stored);
    if (!decoded) return false;
    const View result = coder.result(shape);
    pipeline.run(io::upright(*decoded, info.orientation), result, coder.stream());
    write_jpeg(sink, coder.encode(result, options.quality), shape, options.metadata);
    return true;
  });
}

}  // namespace halotile
