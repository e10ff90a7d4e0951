// The sampling shape: a map says where in the input each output pixel lies, and a kernel how it is read
// there. A job holds all of the input and all of the output; `Job::image` is the input's size.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "kernels/plan.hpp"

namespace halotile::kernels {

/// Warps take only the first four.
enum class Interpolant : std::uint8_t {
  nearest,  ///< Copies pixels, bit for bit.
  linear,
  cubic,
  lanczos,
  area,            ///< As OpenCV's, which covers pixels only if neither axis grows.
  area_or_linear,  ///< Covers pixels along an axis that shrinks, and is linear along one that grows.
  pyramid_down,
  pyramid_up,
};

/// The input fills the output. The pyramids' kernels fix the size themselves.
struct Scaled {
  Size size = {};     ///< A side of 0 keeps the proportions.
  double factor = 1;  ///< Of both sides, if `size` is empty.
};

/// Only with `nearest`. Under Border::ignore, the area must lie inside the input.
struct Cropped {
  Rect area;
};

/// Only with `nearest`.
struct Mirrored {
  bool columns = false;  ///< They come in reverse order; otherwise the rows do.
};

/// Anticlockwise about the input's centre, which lands on the output's.
struct Turned {
  double cosine = 1;
  double sine = 0;
  Size size = {};        ///< The input's, if empty.
  bool expands = false;  ///< Or else one that holds all of the input.
};

struct Projected {
  std::array<double, 9> inverse;  ///< From the output to the input, row after row.
  bool divides = false;           ///< Otherwise the last row is 0 0 1.
  Size size = {};                 ///< The input's, if empty.
};

struct Mapped {
  Size size;
  std::shared_ptr<const std::vector<float>> positions;  ///< x and y of each output pixel, row after row.
};

struct Sampling {
  std::variant<Scaled, Cropped, Mirrored, Turned, Projected, Mapped> map;
  Interpolant kernel = Interpolant::nearest;
  Border border = {};     ///< Its value is one that the input's type holds.
  bool hardware = false;  ///< A texture unit may do a warp's linear interpolation.
  /// Applied to the result, as a sample of the input's type. Not for warps, and not with alpha.
  std::optional<Rescale> then = {};

  /// Otherwise columns map to columns and rows to rows.
  bool is_warp() const {
    return std::holds_alternative<Turned>(map) || std::holds_alternative<Projected>(map) ||
           std::holds_alternative<Mapped>(map);
  }
};

/// Null for a pass of another shape.
inline const Sampling* sampling_of(const Pass& pass) {
  const auto* resample = std::get_if<Resample>(&pass.operation);
  return resample != nullptr ? resample->how.get() : nullptr;
}

}  // namespace halotile::kernels
