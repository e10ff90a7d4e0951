#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace halotile::kernels::cuda {

/// All of a module's 64 KiB of `__constant__` memory, less what the compiler may want.
inline constexpr std::size_t kBankBytes = std::size_t{62} << 10;

/// Defined beside the kernels that read the bank, which is private to their module.
cudaError_t copy_to_bank(std::size_t offset, std::span<const std::byte> bytes, cudaStream_t stream);

/// Read-only data on the current GPU. Its place is given to other data only after the device has been
/// seen idle, so it never changes under queued work, on whatever stream, even once this object is gone.
class Coefficients {
 public:
  enum class Place : std::uint8_t { constant_if_room, global };

  /// Returns when the upload is done. Now and then it first waits for the device, to reclaim room.
  Coefficients(std::span<const std::byte> bytes, Place place);
  ~Coefficients();
  Coefficients(const Coefficients&) = delete;
  Coefficients& operator=(const Coefficients&) = delete;

  /// One of the two is set.
  std::optional<std::size_t> bank_offset() const { return bank_offset_; }
  const void* global() const { return global_; }

 private:
  struct Store;

  void retire() noexcept;

  Store* store_;
  std::size_t bytes_;
  std::optional<std::size_t> bank_offset_;
  void* global_ = nullptr;
};

}  // namespace halotile::kernels::cuda
