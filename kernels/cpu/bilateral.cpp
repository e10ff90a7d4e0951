// The bilateral filter. Weights are computed, since a polynomial costs less than a gather.
#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/tiles.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/bilateral.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/edges-inl.hpp"
#include "kernels/cpu/schedules-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
namespace {

using Floats = ScalableTag<float>;
using Vector = Vec<Floats>;
constexpr int kStep = kLanes<Floats>;

struct Tap {
  Point at;  ///< From the window's corner.
  float spatial;
};

/// Taps that are summed apart from the rest.
using Part = std::vector<Tap>;

/// With alpha, a row's planes are the colours, alpha, and its share.
struct Neighbourhood {
  const float* const* rows;
  std::ptrdiff_t stride;
  std::span<const Part> parts;
  int radius;
  float per_unit;
};

template <bool kBytes, int kColours, bool kAlpha>
struct Mean {
  static constexpr int kChannels = kColours + (kAlpha ? 1 : 0);

  Vector centre[kColours];
  Vector sums[kColours];
  Vector total;
  Vector earlier[kColours + 1];  ///< The sums and the total of finished parts.

  HWY_INLINE void begin(const float* pixels, std::ptrdiff_t stride) {
    const Floats d;
    total = kAlpha ? Max(LoadU(d, pixels + kChannels * stride), Set(d, kLeastShare)) : Set(d, 1);
    for (int c = 0; c < kColours; ++c) {
      centre[c] = LoadU(d, pixels + c * stride);
      sums[c] = kBytes ? Mul(centre[c], total) : Zero(d);
    }
    for (Vector& sum : earlier) sum = Zero(d);
  }

  HWY_INLINE void end_part() {
    for (int c = 0; c <= kColours; ++c) {
      Vector& sum = c < kColours ? sums[c] : total;
      earlier[c] = Add(earlier[c], sum);
      sum = Zero(Floats());
    }
  }

  HWY_INLINE void add(const float* pixels, std::ptrdiff_t stride, Vector spatial, Vector per_unit) {
    const Floats d;
    Vector terms[kColours];
    Vector distance;
    for (int c = 0; c < kColours; ++c) {
      const Vector colour = LoadU(d, pixels + c * stride);
      const Vector difference = Sub(colour, centre[c]);
      terms[c] = kBytes ? colour : difference;
      // A distance is squared, so a single one may keep its sign.
      distance = kColours == 1 ? difference : c == 0 ? Abs(difference) : Add(distance, Abs(difference));
    }
    Vector weight = range_weight(d, distance, per_unit, kBytes ? Set(d, 1) : spatial);
    if constexpr (kBytes) weight = Mul(weight, spatial);
    if constexpr (kAlpha) weight = Mul(weight, LoadU(d, pixels + kChannels * stride));
    for (int c = 0; c < kColours; ++c) sums[c] = MulAdd(weight, terms[c], sums[c]);
    total = Add(total, weight);
  }

  HWY_INLINE void finish(const float* pixels, std::ptrdiff_t stride, float* out) const {
    const Floats d;
    const Vector rounder = Set(d, 0x1p23F);
    const Vector reciprocal = Div(Set(d, 1), earlier[kColours]);
    Vector values[kChannels];
    for (int c = 0; c < kColours; ++c) {
      values[c] = kBytes ? Sub(MulAdd(earlier[c], reciprocal, rounder), rounder)
                         : MulAdd(earlier[c], reciprocal, centre[c]);
      if constexpr (kAlpha) values[c] = unless_hidden(d, values[c], LoadU(d, pixels + kChannels * stride));
    }
    if constexpr (kAlpha) values[kColours] = LoadU(d, pixels + kColours * stride);
    if constexpr (kChannels == 1) StoreU(values[0], d, out);
    if constexpr (kChannels == 2) StoreInterleaved2(values[0], values[1], d, out);
    if constexpr (kChannels == 3) StoreInterleaved3(values[0], values[1], values[2], d, out);
    if constexpr (kChannels == 4) StoreInterleaved4(values[0], values[1], values[2], values[3], d, out);
  }

  static void filter_row(const Neighbourhood& around, int width, float* out) {
    constexpr int kVectors = kColours == 1 ? 2 : 1;
    const Floats d;
    const std::ptrdiff_t stride = around.stride;
    const Vector per_unit = Set(d, around.per_unit);
    const float* const own = around.rows[around.radius] + around.radius;
    for (std::ptrdiff_t x = 0; x < width; x += std::ptrdiff_t{kVectors} * kStep) {
      Mean means[kVectors];
      for (std::ptrdiff_t i = 0; i < kVectors; ++i) means[i].begin(own + x + i * kStep, stride);
      for (const Part& part : around.parts) {
        for (const Tap& tap : part) {
          const float* const pixels = around.rows[tap.at.y] + tap.at.x + x;
          for (std::ptrdiff_t i = 0; i < kVectors; ++i) {
            means[i].add(pixels + i * kStep, stride, Set(d, tap.spatial), per_unit);
          }
        }
        for (Mean& mean : means) mean.end_part();
      }
      for (std::ptrdiff_t i = 0; i < kVectors; ++i) {
        means[i].finish(own + x + i * kStep, stride, out + (x + i * kStep) * kChannels);
      }
    }
  }
};

template <bool kBytes>
auto row_for(Format format) {
  if (format.alpha) {
    return format.channels == 2 ? &Mean<kBytes, 1, true>::filter_row : &Mean<kBytes, 3, true>::filter_row;
  }
  constexpr std::array kRows{&Mean<kBytes, 1, false>::filter_row, &Mean<kBytes, 2, false>::filter_row,
                             &Mean<kBytes, 3, false>::filter_row, &Mean<kBytes, 4, false>::filter_row};
  return kRows.at(format.channels - 1);
}

class BilateralSchedule final : public Schedule {
 public:
  BilateralSchedule(Format format, const RangeMean& filter)
      : format_(format),
        filter_(filter),
        row_(format.type == Type::u8 ? row_for<true>(format) : row_for<false>(format)) {
    const int radius = filter.radius;
    const float* spatial = filter.spatial.data();
    for (int x = -radius; x <= radius; ++x) {
      if (parts_.empty() || (format.type != Type::u8 && radius > kLargestSingleSum)) parts_.emplace_back();
      const int reach = disk_reach(radius, x);
      for (int y = -reach; y <= reach; ++y, ++spatial) {
        if (x != 0 || y != 0) parts_.back().push_back({{x + radius, y + radius}, *spatial});
      }
    }
  }

  void run(const Job& job, int threads) const override {
    const Tiling tiling{
        .widest = std::max(64, (1 << 16) / (side() * format_.channels)),
        .halo = {0, 1},
        .pixel_cycles = static_cast<double>(filter_.spatial.size()) * (4 + format_.channels) / kStep};
    for_each_tile(job.out.rect, tiling, threads, [&](Rect tile) { run_tile(job, tile); });
  }

  std::string describe() const override {
    return std::string("planes of f32, range weights from a polynomial, ") + hwy::TargetName(HWY_TARGET);
  }

 private:
  int side() const { return 2 * filter_.radius + 1; }

  void run_tile(const Job& job, Rect tile) const {
    const int radius = filter_.radius;
    Scratch scratch;
    PlaneRows planes(job, format_, filter_.border, radius, tile, side(), format_.alpha ? 1 : 0, scratch);
    float* const results = scratch.take<float>(planes.stride() * format_.channels).data();
    for (int y = tile.y - 2 * radius; y < tile.y + tile.height; ++y) {
      float* const row = planes.advance();
      if (format_.alpha) add_shares(planes, row, {tile.x - radius, y + radius}, job.image);
      if (y < tile.y) continue;
      row_({planes.rows(), planes.stride(), parts_, radius, filter_.per_unit}, tile.width, results);
      write_row(results, tile.width * format_.channels, format_.type, pixel_at(job.out, format_, tile.x, y));
    }
  }

  /// Also clears hidden colours. The row begins at `first` in the image.
  void add_shares(const PlaneRows& planes, float* row, Point first, Size image) const {
    const Floats d;
    const std::ptrdiff_t stride = planes.stride();
    float* const shares = row + format_.channels * stride;
    for (int x = 0; x < planes.width(); x += kStep) {
      Store(as_fraction(d, loaded_alpha(d, Load(d, shares - stride + x), format_.type)), d, shares + x);
    }
    if (filter_.border.mode == Border::constant) {
      const bool inside = first.y >= 0 && first.y < image.height;
      std::fill(shares, shares + std::max(-first.x, 0), 1.0F);
      std::fill(shares + (inside ? std::min(image.width - first.x, planes.width()) : 0),
                shares + planes.width(), 1.0F);
    }
    for (float* colours = row; colours < shares - stride; colours += stride) {
      for (int x = 0; x < planes.width(); x += kStep) {
        Store(unless_hidden(d, Load(d, colours + x), Load(d, shares + x)), d, colours + x);
      }
    }
  }

  Format format_;
  RangeMean filter_;
  void (*row_)(const Neighbourhood& around, int width, float* out);
  std::vector<Part> parts_;
};

}  // namespace

std::unique_ptr<const Schedule> bilateral_schedule(const Pass& pass) {
  const auto* filter = std::get_if<RangeMean>(&pass.operation);
  return filter == nullptr ? nullptr : std::make_unique<BilateralSchedule>(pass.in, *filter);
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
