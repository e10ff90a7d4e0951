#pragma once

#include <cstddef>
#include <span>

namespace halotile::kernels::cpu {

/// Working memory for one tile. The thread keeps it for the next, so only one may be alive on a thread.
class Scratch {
 public:
  /// Zeroed, and aligned for any vector.
  template <class T>
  std::span<T> take(std::size_t count) {
    return {static_cast<T*>(take_bytes(count * sizeof(T))), count};
  }

 private:
  void* take_bytes(std::size_t bytes);

  std::size_t taken_ = 0;
};

}  // namespace halotile::kernels::cpu
