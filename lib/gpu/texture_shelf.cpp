#include "lib/gpu/texture_shelf.hpp"

#include <algorithm>
#include <list>
#include <mutex>
#include <utility>

#include "halotile/error.hpp"
#include "lib/gpu/runtime.hpp"
#include "lib/gpu/texture.hpp"
#include "lib/gpu/transfer.hpp"

namespace halotile::gpu {

struct TexturedArray {
  struct Key {
    int device = 0;
    Texels form;
    Size texels;

    friend bool operator==(const Key&, const Key&) = default;
  };

  Key key;
  cudaArray_t array = nullptr;
  std::unique_ptr<Texture> texture;
  cudaEvent_t idle = nullptr;  ///< Follows the last work that used the array.
  cudaStream_t last_stream = nullptr;

  explicit TexturedArray(const Key& wanted) : key(wanted) {}
  TexturedArray(const TexturedArray&) = delete;
  TexturedArray& operator=(const TexturedArray&) = delete;

  ~TexturedArray() {
    if (idle != nullptr) {
      cudaEventSynchronize(idle);
      cudaEventDestroy(idle);
    }
    texture.reset();
    cudaFreeArray(array);
  }

  std::size_t bytes() const { return std::size_t{1} * key.form.bytes * key.texels.width * key.texels.height; }

  bool is_idle() const {
    if (cudaEventQuery(idle) == cudaSuccess) return true;
    cudaGetLastError();  // "Not ready" must not reach the caller's next check.
    return false;
  }

  void allocate() {
    constexpr const char* kDoing = "allocating a CUDA array";
    const int part_bytes = key.form.part_bytes;
    const auto bits = [&](int part) { return part * part_bytes < key.form.bytes ? 8 * part_bytes : 0; };
    const bool floats = key.form.filtered && part_bytes == size_of(Type::f32);
    const cudaChannelFormatDesc format{bits(0), bits(1), bits(2), bits(3),
                                       floats ? cudaChannelFormatKindFloat : cudaChannelFormatKindUnsigned};
    check(cudaMallocArray(&array, &format, key.texels.width, key.texels.height), kDoing);
    texture = std::make_unique<Texture>(array, key.form.filtered);
    check(cudaEventCreateWithFlags(&idle, cudaEventDisableTiming), kDoing);
  }
};

namespace {

class Shelf {
 public:
  /// Never destroyed: CUDA may have shut down by then.
  static Shelf& instance() {
    static auto* const shelf = new Shelf;
    return *shelf;
  }

  /// An array that another stream is still using would hold this one up, so it is left where it is.
  std::unique_ptr<TexturedArray> take(const TexturedArray::Key& key, cudaStream_t stream) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(arrays_, [&](const auto& kept) {
      return kept->key == key && (kept->last_stream == stream || kept->is_idle());
    });
    if (found == arrays_.end()) return nullptr;
    auto array = std::move(*found);
    arrays_.erase(found);
    return array;
  }

  void put(std::unique_ptr<TexturedArray> array) {
    std::list<std::unique_ptr<TexturedArray>> evicted;  // Destroyed after the lock is released.
    const std::lock_guard lock(mutex_);
    arrays_.push_front(std::move(array));
    std::size_t count = 0;
    std::size_t bytes = 0;
    const auto first_too_many = std::ranges::find_if(arrays_, [&](const auto& kept) {
      bytes += kept->bytes();
      return ++count > kMostKept || bytes > kMostKeptBytes;
    });
    evicted.splice(evicted.end(), arrays_, first_too_many, arrays_.end());
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    arrays_.clear();
  }

 private:
  static constexpr std::size_t kMostKept = 32;
  static constexpr std::size_t kMostKeptBytes = std::size_t{512} << 20;

  std::mutex mutex_;
  std::list<std::unique_ptr<TexturedArray>> arrays_;  ///< The most recently used first.
};

Size texels_of(const Shape& shape, int texel_bytes) {
  return {static_cast<int>(shape.row_bytes() / texel_bytes), shape.height};
}

}  // namespace

bool BorrowedTexture::can_hold(const Shape& shape, int texel_bytes, int device) {
  const Size texels = texels_of(shape, texel_bytes);
  const Size limit = usable_gpu(device).largest_texture;
  return texels.width <= limit.width && texels.height <= limit.height;
}

BorrowedTexture::BorrowedTexture(const Shape& shape, const Texels& form, cudaStream_t stream)
    : stream_(stream) {
  const TexturedArray::Key key{current_device(), form, texels_of(shape, form.bytes)};
  array_ = Shelf::instance().take(key, stream);
  if (array_) {
    // A stream's handle can be reused, so having the same one proves nothing.
    check(cudaStreamWaitEvent(stream, array_->idle, 0), "reusing a CUDA array");
    return;
  }
  array_ = std::make_unique<TexturedArray>(key);
  try {
    array_->allocate();
  } catch (const OutOfMemory&) {
    Shelf::instance().clear();
    array_ = std::make_unique<TexturedArray>(key);
    array_->allocate();
  }
}

BorrowedTexture::~BorrowedTexture() {
  array_->last_stream = stream_;
  if (cudaEventRecord(array_->idle, stream_) == cudaSuccess) Shelf::instance().put(std::move(array_));
}

void BorrowedTexture::upload(const ConstView& view) const {
  check(cudaMemcpy2DToArrayAsync(array_->array, 0, 0, view.data, pitch_for_copies(view),
                                 view.shape.row_bytes(), view.shape.height, cudaMemcpyDefault, stream_),
        "uploading a frame");
}

cudaTextureObject_t BorrowedTexture::texture() const { return array_->texture->object(); }

}  // namespace halotile::gpu
