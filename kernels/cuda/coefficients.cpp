#include "kernels/cuda/coefficients.hpp"

#include <forward_list>
#include <map>
#include <mutex>

#include "kernels/cuda/slot_map.hpp"
#include "kernels/cuda/status.hpp"

namespace halotile::kernels::cuda {

// An event after every launch would let room come back sooner, but every run would pay for it.
struct Coefficients::Store {
  static constexpr std::size_t kMostRetiredBytes = std::size_t{4} << 20;
  static constexpr std::size_t kAllocationOverhead = 4096;

  std::mutex mutex;
  cudaStream_t uploads = nullptr;
  SlotMap slots{kBankBytes};
  std::forward_list<void*> retired;
  std::size_t retired_bytes = 0;

  /// Never destroyed: static pipelines may outlive it otherwise.
  static Store& of_current_device() {
    static auto* const stores = new std::map<int, Store>;
    static std::mutex stores_mutex;
    const std::lock_guard lock(stores_mutex);
    return (*stores)[current_device()];
  }

  void reclaim() {
    check(cudaDeviceSynchronize(), "waiting for earlier work");
    slots.reclaim();
    for (; !retired.empty(); retired.pop_front()) check(cudaFree(retired.front()), "freeing coefficients");
    retired_bytes = 0;
  }

  std::optional<std::size_t> take_slot(std::size_t bytes) {
    if (const auto offset = slots.take(bytes)) return offset;
    if (!slots.fits_after_reclaim(bytes)) return std::nullopt;
    reclaim();
    return slots.take(bytes);
  }
};

Coefficients::Coefficients(std::span<const std::byte> bytes, Place place)
    : store_(&Store::of_current_device()), bytes_(bytes.size()) {
  constexpr const char* kDoing = "uploading coefficients";
  const std::lock_guard lock(store_->mutex);
  cudaStream_t& stream = store_->uploads;
  if (stream == nullptr) check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), kDoing);
  if (store_->retired_bytes > Store::kMostRetiredBytes) store_->reclaim();

  if (place == Place::constant_if_room) bank_offset_ = store_->take_slot(bytes_);
  if (!bank_offset_) check(cudaMalloc(&global_, bytes_), kDoing);
  cudaError_t status = bank_offset_
                           ? copy_to_bank(*bank_offset_, bytes, stream)
                           : cudaMemcpyAsync(global_, bytes.data(), bytes_, cudaMemcpyHostToDevice, stream);
  if (status == cudaSuccess) status = cudaStreamSynchronize(stream);
  if (status != cudaSuccess) retire();
  check(status, kDoing);
}

Coefficients::~Coefficients() {
  const std::lock_guard lock(store_->mutex);
  retire();
}

void Coefficients::retire() noexcept {
  if (bank_offset_) {
    store_->slots.retire(*bank_offset_, bytes_);
  } else {
    store_->retired.push_front(global_);
    store_->retired_bytes += bytes_ + Store::kAllocationOverhead;
  }
}

}  // namespace halotile::kernels::cuda
