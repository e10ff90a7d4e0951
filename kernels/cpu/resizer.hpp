// What the loops for a Resizing have in common.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "kernels/cpu/schedule.hpp"
#include "kernels/resizing.hpp"

namespace halotile::kernels::cpu {

/// A Resizing with its tables, for one pair of sizes. Immutable, so threads may share it.
class Resizer {
 public:
  virtual ~Resizer() = default;

  /// From all of the input, to whole rows of the input's type.
  virtual void run(const Window<const std::byte>& in, const Window<std::byte>& out) const = 0;
};

using MakeResizer = std::unique_ptr<const Resizer> (*)(const Resizing& how, Format format, Size out);

/// The loops of one instruction set.
struct Resizers {
  MakeResizer copying;  ///< For Resizing::none.
  MakeResizer summing;  ///< For the rest, other than `wide`.
  const char* target;
};

/// Keeps the tables of the latest sizes, shares rows among threads, and applies Sampling::then.
std::unique_ptr<const Schedule> schedule_with(const Resizers& resizers, const Pass& pass);

/// A pixel of the constant border, in its first bytes.
std::array<std::byte, 16> filled_pixel(float value, Type type);

}  // namespace halotile::kernels::cpu
