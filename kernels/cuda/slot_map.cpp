#include "kernels/cuda/slot_map.hpp"

#include <algorithm>

namespace halotile::kernels::cuda {
namespace {

std::ptrdiff_t units_in(std::size_t bytes) {
  return static_cast<std::ptrdiff_t>((bytes + SlotMap::kUnit - 1) / SlotMap::kUnit);
}

}  // namespace

SlotMap::SlotMap(std::size_t bytes) : units_(bytes / kUnit, State::free) {}

std::optional<std::size_t> SlotMap::take(std::size_t bytes) {
  const auto found = std::search_n(units_.begin(), units_.end(), units_in(bytes), State::free);
  if (found == units_.end()) return std::nullopt;
  const std::size_t offset = (found - units_.begin()) * kUnit;
  mark(offset, bytes, State::taken);
  return offset;
}

void SlotMap::retire(std::size_t offset, std::size_t bytes) { mark(offset, bytes, State::retired); }

bool SlotMap::fits_after_reclaim(std::size_t bytes) const {
  SlotMap later = *this;
  later.reclaim();
  return later.take(bytes).has_value();
}

void SlotMap::reclaim() { std::ranges::replace(units_, State::retired, State::free); }

void SlotMap::mark(std::size_t offset, std::size_t bytes, State state) {
  std::fill_n(units_.begin() + units_in(offset), units_in(bytes), state);
}

}  // namespace halotile::kernels::cuda
