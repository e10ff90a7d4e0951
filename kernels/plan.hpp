// What a schedule is asked to compute. A pass fixes every output byte, whatever runs it.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "halotile/pixel.hpp"
#include "kernels/edges.hpp"
#include "kernels/levels.hpp"

namespace halotile::kernels {

struct Format {
  Type type = Type::u8;
  int channels = 1;
  bool alpha = false;  ///< The last of 2 or 4 channels is opacity. Linear and Luma pay it no heed.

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
  Window<const std::byte> second = {};  ///< If the pass has one; it holds `out.rect`.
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
constexpr bool is_unsigned(Type type) { return type == Type::u8 || type == Type::u16; }
/// The alpha of an opaque pixel. For each type, its product with its reciprocal is exactly 1 in f32.
constexpr float opaque_of(Type type) { return type == Type::f32 ? 1 : static_cast<float>(highest_of(type)); }

/// The greatest or the least sample under a mask, which lies on the image as a Term does. -0 is below +0, and
/// a NaN wins either way.
struct Extremum {
  Size size;
  Point anchor;
  std::vector<bool> mask = {};  ///< Row after row, with a cell set; empty for the whole rectangle.
  bool least = false;
  Border border = {};  ///< Its value is one that the input's type holds.

  bool has(Point cell) const { return mask.empty() || mask[cell.y * size.width + cell.x]; }
};

/// The sample that comes at `rank`, from 0, when the square window around it is sorted as order.hpp says.
struct Rank {
  int side = 3;  ///< Odd.
  int rank = 4;
  Border border = {};  ///< Its value is one that the input's type holds.

  bool is_median() const { return rank == side * side / 2; }
};

struct Sampling;

/// Reads the input at other positions, and may give another size; see sampling.hpp.
struct Resample {
  std::shared_ptr<const Sampling> how;
};

/// Luma of 3 or 4 channels; the first channel of 1 or 2.
struct Luma {
  bool blue_first = false;
  bool luminance = false;  ///< Of linear sRGB in f32, by Rec. 709's weights.
};

// Point operations. Each has an overload of `mapped` in arithmetic-inl.hpp, and needs nothing on either
// device.
//
// It maps a colour sample of one or two images, with their pixels' alpha, to a colour and an alpha, in f32.
// Alpha is divided by opaque_of when it is loaded and multiplied when it is stored, and colour is stored as
// 0 where alpha is. If the output has no alpha, all samples are colours and all images have its channels.
// Otherwise an input has the output's channels, or the output has two and the input one or four.

struct Rescale {
  static constexpr const char* kSummary = "scales and rounds";
  float scale = 1;
  float offset = 0;
  bool absolute = false;
};

/// Colour times alpha, for a Linear pass to sum.
struct Weigh {
  static constexpr const char* kSummary = "weighs colour by alpha";
  float unit = 1;      ///< What an opaque alpha becomes.
  bool whole = false;  ///< Alphas become whole numbers.
};

/// From unfinished sums of Weigh's results to colours. The second image, if any, is the one that was weighed.
struct Unweigh {
  static constexpr const char* kSummary = "makes up for hidden colour";
  enum Alpha : std::uint8_t {
    own,    ///< The second image's.
    mean,   ///< The window's.
    plain,  ///< The finished sum, as a whole number of 1 / per_unit.
  };
  /// Divides by the visible share of the weights; otherwise the pixel's own colour takes the hidden share.
  bool divides = true;
  Alpha alpha = mean;
  float per_unit = 1;  ///< 1 / Weigh::unit.
  float total = 1;     ///< Of the weights.
  float slack = 0;     ///< The sums' rounding: a window that hides less than this of `total` is opaque.
  Scaling<float> finish = {};
};

/// The first image's colour, or the second's where that is a fair rounding of it.
struct Settle {
  static constexpr const char* kSummary = "rounds as the plain filter did";
  Type type = Type::u8;  ///< Of the second image and the output.
  float reach = 0;       ///< Fair is nearer than this.
  bool second_alpha = false;
};

/// From the input and its blur.
struct UnsharpMix {
  static constexpr const char* kSummary = "mixes the input with its blur";
  Sharpening sharpening = {};
};

struct Magnitude {
  static constexpr const char* kSummary = "takes the magnitude";
};

/// The first image's colour with the second's alpha.
struct TakeAlpha {
  static constexpr const char* kSummary = "puts alpha back";
};

struct MakeOpaque {
  static constexpr const char* kSummary = "makes alpha opaque";
};

/// `white` stays as it is, in both directions.
struct DecodeSrgb {
  static constexpr const char* kSummary = "turns sRGB into linear light";
  float white = 1;
};

struct EncodeSrgb {
  static constexpr const char* kSummary = "turns linear light into sRGB";
  float white = 1;
};

/// The first image's colour, or `colour` where the second image is hidden. It is opaque, or 0 would be
/// stored.
struct FillHidden {
  static constexpr const char* kSummary = "puts hidden colour out of the running";
  float colour = 0;
};

/// The first image minus the second.
struct Difference {
  static constexpr const char* kSummary = "subtracts";
};

/// x y * product + x * first + y * second, of the first image's colour x and the second's y.
struct Blend {
  static constexpr const char* kSummary = "multiplies and adds";
  float product = 0;
  float first = 0;
  float second = 0;
};

/// eps / (variance + eps), from a mean and a mean of squares.
struct Flatness {
  static constexpr const char* kSummary = "sets eps against the variance";
  float eps = 1;
};

using Operation =
    std::variant<Linear, Extremum, Rank, RangeMean, EdgeTrace, Cut, Stretch, PairedColumn, Resample, Luma,
                 Rescale, Weigh, Unweigh, Settle, UnsharpMix, Magnitude, TakeAlpha, MakeOpaque, DecodeSrgb,
                 EncodeSrgb, FillHidden, Difference, Blend, Flatness>;

template <class T>
concept PointOperation = requires { T::kSummary; };

/// An earlier image of a pipeline: 0 is its input, and i + 1 is the result of pass i.
struct Image {
  int index = 0;
  Format format = {};
};

/// One trip through the image.
struct Pass {
  Format in;
  Format out;
  Operation operation;
  int source = 0;                    ///< The index of the image that `in` describes.
  std::optional<Image> second = {};  ///< For a point operation, or a Cut.
  int step = 0;                      ///< Of the pipeline, from 0.
};

}  // namespace halotile::kernels
