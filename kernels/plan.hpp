// What a schedule is asked to compute. A pass fixes every output byte, whatever runs it.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "halotile/pixel.hpp"

namespace halotile::kernels {

struct Format {
  Type type = Type::u8;
  int channels = 1;

  constexpr int pixel_bytes() const { return size_of(type) * channels; }
  friend bool operator==(const Format&, const Format&) = default;
};

/// One correlation: out(x, y) sums weight(i, j) * in(x + i - anchor.x, y + j - anchor.y).
struct Term {
  Size size;
  Point anchor;
  bool separable = false;
  /// Separable: the taps across, then the taps down. Otherwise the grid, column after column.
  /// Each is exactly representable in the accumulator.
  std::vector<double> weights;

  std::span<const double> across() const { return std::span(weights).first(size.width); }
  std::span<const double> down() const { return std::span(weights).last(size.height); }
  double at(int column, int row) const {
    return separable ? across()[column] * down()[row] : weights[column * size.height + row];
  }
};

// The order of a floating-point sum, the same on every device.
//
// A run is up to kRun consecutive taps of a line, counted from the line's first tap. It starts at zero
// and takes one fused multiply-add per tap, zero weights included. A total starts at zero and adds runs.
// Short chains keep the rounding error of large kernels small.
//   separable: the total of the runs across; then, on those totals, the total of the runs down
//   grid:      one total; for each kRun rows from the top, a run down each column from the left
inline constexpr int kRun = 64;

// Under Linear::shares_sums, neighbouring outputs share parts of their runs. Nothing is subtracted, so no
// error builds up and a NaN stays in its window.
//   across: a run adds as many trees of 16 taps as fit, then trees of 4, then single taps.
//           A tree is (a + b) + (c + d), of four taps or of four trees of 4.
//   down:   the outputs in rows 16 g to 16 g + 15 of the image are a group. For a run of n >= 16 taps, with
//           r[0] to r[n + 14] the rows under the group, output i adds two chains, each summed left to right:
//           (r[15] + r[16] + ... + r[n - 1] + r[14] + r[13] + ... + r[i]) + (r[n] + ... + r[n + i - 1])
inline constexpr int kGroup = 16;

/// The largest integer weight that splits into two signed bytes.
inline constexpr int kLargestFixedWeight = 127 * 256 + 127;

enum class Accumulator : std::uint8_t { i32, f32, f64 };

/// From a sum to a value: sum * scale + offset, or sum / divisor + offset.
/// With an i32 accumulator, scale is 2^-n, offset is a multiple of it, and the output is an integer type.
struct Finish {
  double scale = 1;
  double divisor = 1;
  double offset = 0;
  bool half_up = false;  ///< Ties round up, as in OpenCV's fixed-point Gaussian, rather than to even.

  friend bool operator==(const Finish&, const Finish&) = default;
};

enum class Combine : std::uint8_t {
  none,       ///< One term.
  sum,        ///< Two terms, added in the accumulator, then finished.
  magnitude,  ///< Two terms in f32; nothing to finish.
  unsharp,    ///< One term, finished to the input's type, then mixed with the input.
};

struct Sharpening {
  float amount = 0;
  float threshold = 0;
};

/// The separable and stencil shapes. Two terms are both separable or both grids.
struct Linear {
  std::vector<Term> terms = {};
  Border border = {};  ///< Its value is one that the input's type holds.
  Accumulator accumulator = Accumulator::f32;
  /// Samples and weights are integers and every partial sum fits the accumulator, so a schedule may sum
  /// in any order and by any exact means.
  bool exact = false;
  /// Unless 0, the sums across are rounded to multiples of 2^dropped_bits, ties up, before they are summed
  /// down. Only for one exact separable term on u8 in f64, whose taps across fit i16 and sum to such a
  /// multiple, below 2^23.
  int dropped_bits = 0;
  bool shares_sums = false;  ///< Only for one separable term whose weights are all 1; see kGroup.
  Finish finish = {};
  Combine combine = Combine::none;
  Sharpening sharpening = {};
};

/// Luma of 3 or 4 channels; the first channel of 1 or 2.
struct Luma {
  bool blue_first = false;
};

struct Rescale {
  float scale = 1;
  float offset = 0;
  bool absolute = false;
};

/// One trip through the image.
struct Pass {
  Format in;
  Format out;
  std::variant<Linear, Luma, Rescale> operation;
};

/// Lets a kernel step over a few rows in 32 bits. The longest row is 2^25 bytes, in f64 sums.
inline constexpr std::ptrdiff_t kLargestPitch = 1 << 27;

/// A rectangle of an image, as interleaved rows of samples that are aligned to their own size.
template <class Byte>
struct Window {
  Byte* data = nullptr;      ///< The pixel at (rect.x, rect.y).
  std::ptrdiff_t pitch = 0;  ///< Bytes from a row to the next; may be negative, and is within kLargestPitch.
  Rect rect;                 ///< In image coordinates.
};

/// Compute `out` from `in`, which holds every pixel that it needs once borders are mapped into `image`.
/// The two do not overlap, and no byte outside them is touched.
struct Job {
  Window<const std::byte> in;
  Window<std::byte> out;
  Size image;
};

/// A Finish in the accumulator's own type.
template <class Sum>
struct Scaling {
  Sum scale = 1;
  Sum divisor = 1;
  Sum offset = 0;
  bool half_up = false;

  Scaling() = default;
  explicit Scaling(const Finish& finish)
      : scale(static_cast<Sum>(finish.scale)),
        divisor(static_cast<Sum>(finish.divisor)),
        offset(static_cast<Sum>(finish.offset)),
        half_up(finish.half_up) {}
};

template <>
struct Scaling<std::int32_t> {
  int shift = 0;
  std::int32_t bias = 0;     ///< The offset, and just under half a level.
  std::int32_t to_sign = 0;  ///< Moves a level's lowest bit into the sign; 0 where there are no fractions.

  Scaling() = default;
  explicit Scaling(const Finish& finish)
      : shift(-std::ilogb(finish.scale)),
        bias(static_cast<std::int32_t>(finish.offset / finish.scale) + ((1 << shift) - 1) / 2),
        to_sign(shift > 0 ? 1 << (31 - shift) : 0) {}
};

/// The range of an integer type.
constexpr int lowest_of(Type type) { return type == Type::s16 ? -32768 : 0; }
constexpr int highest_of(Type type) { return type == Type::u8 ? 255 : type == Type::u16 ? 65535 : 32767; }

}  // namespace halotile::kernels
