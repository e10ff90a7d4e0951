#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace halotile::kernels::cuda {

/// Hands out ranges of the constant bank. A released range is only retired, since queued work may still
/// read it; it comes back through reclaim(), once that work has finished.
class SlotMap {
 public:
  /// No two slots share a line of the constant cache.
  static constexpr std::size_t kUnit = 256;

  explicit SlotMap(std::size_t bytes);

  /// The offset of a free range.
  std::optional<std::size_t> take(std::size_t bytes);
  void retire(std::size_t offset, std::size_t bytes);
  bool fits_after_reclaim(std::size_t bytes) const;
  void reclaim();

 private:
  enum class State : unsigned char { free, taken, retired };

  void mark(std::size_t offset, std::size_t bytes, State state);

  std::vector<State> units_;
};

}  // namespace halotile::kernels::cuda
