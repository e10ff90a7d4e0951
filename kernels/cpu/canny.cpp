// Canny's edges. Each tile finds its peaks and follows them inside itself; one thread then follows those that
// cross the tiles' rims.
#include <mutex>

#include "kernels/cpu/peak_bits.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/tiles.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/canny.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/edges-inl.hpp"
#include "kernels/cpu/schedules-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
namespace {

using Floats = ScalableTag<float>;
using Vector = Vec<Floats>;
constexpr int kStep = kLanes<Floats>;
constexpr int kWordPixels = PeakBits::kWordPixels;
constexpr int kHalo = 2;

/// Writes the strength, gx and gy of the strongest colour as three planes, from the column left of the tile.
template <bool kSquares>
void slope_row(const PlaneRows& planes, int colours, float* out) {
  const Floats d;
  const std::ptrdiff_t stride = planes.stride();
  for (int c = 0; c < colours; ++c) {
    const float* const above = planes.rows()[0] + c * stride;
    const float* const middle = planes.rows()[1] + c * stride;
    const float* const below = planes.rows()[2] + c * stride;
    for (int x = 0; x < planes.width() - 2; x += kStep) {
      const auto slope = [&](const float* row)
                             HWY_ATTR { return Sub(LoadU(d, row + x + 2), Load(d, row + x)); };
      const auto smooth = [&](const float* row) HWY_ATTR {
        return smoothed(d, Load(d, row + x), LoadU(d, row + x + 1), LoadU(d, row + x + 2));
      };
      const Vector gx = smoothed(d, slope(above), slope(middle), slope(below));
      const Vector gy = Sub(smooth(below), smooth(above));
      Vector found[] = {edge_strength(gx, gy, kSquares), gx, gy};
      if (c > 0) {
        const auto wins = Lt(Load(d, out + x), found[0]);
        for (int i = 0; i < 3; ++i) found[i] = IfThenElse(wins, found[i], Load(d, out + i * stride + x));
      }
      for (int i = 0; i < 3; ++i) Store(found[i], d, out + i * stride + x);
    }
  }
}

HWY_INLINE std::uint64_t bits_of(Mask<Floats> mask) {
  std::uint8_t bytes[8] = {};
  StoreMaskBits(Floats(), mask, bytes);
  return bytes[0] | bytes[1] << 8;
}

/// From three rows of slopes, for the 64 pixels from `first` of the tile.
HWY_INLINE PeakBits::Word peaks_of(const float* const* rows, std::ptrdiff_t stride, int first,
                                   const EdgeTrace& how) {
  const Floats d;
  const float* const own = rows[1] + first + 1;
  auto any = Lt(Set(d, how.low), LoadU(d, own));
  for (int x = kStep; x < kWordPixels; x += kStep) any = Or(any, Lt(Set(d, how.low), LoadU(d, own + x)));
  if (AllFalse(d, any)) return {};

  std::uint64_t peaks = 0;
  std::uint64_t strong = 0;
  for (int x = 0; x < kWordPixels; x += kStep) {
    const auto at = [&](int i, int j) HWY_ATTR { return LoadU(d, rows[j + 1] + first + x + i + 1); };
    const auto peak = is_peak(d, LoadU(d, own + stride + x), LoadU(d, own + 2 * stride + x), at);
    peaks |= bits_of(And(peak, Lt(Set(d, how.low), at(0, 0)))) << x;
    strong |= bits_of(Lt(Set(d, how.high), at(0, 0))) << x;
  }
  return {peaks & ~strong, peaks & strong};
}

class CannySchedule final : public Schedule {
 public:
  CannySchedule(const Pass& pass, const EdgeTrace& trace) : in_(pass.in), out_(pass.out), trace_(trace) {}

  void run(const Job& job, int threads) const override {
    PeakBits bits(job.image);
    std::vector<Rect> tiles;
    std::mutex mutex;
    const Tiling tiling{.widest = 4096, .halo = {0, 2 * kHalo}, .pixel_cycles = 1.0 + in_.channels};
    for_each_tile(job.out.rect, tiling, threads, [&](Rect tile) {
      find_peaks(job, tile, bits);
      const Rect words = PeakBits::words_of(tile);
      bits.spread(words, words);
      const std::lock_guard lock(mutex);
      tiles.push_back(words);
    });
    for (const auto [x, y, width, height] : tiles) {
      for (const Rect rim : {Rect{x, y, width, 1},
                             {x, y + height - 1, width, 1},
                             {x, y, 1, height},
                             {x + width - 1, y, 1, height}}) {
        bits.spread(rim, PeakBits::words_of(job.out.rect));
      }
    }
    for_each_tile(job.out.rect, {.widest = job.image.width, .pixel_cycles = 0.1}, threads,
                  [&](Rect tile) { draw(bits, tile, job); });
  }

  std::string describe() const override {
    return std::string("planes of f32 -> bits of peaks -> flood fill, ") + hwy::TargetName(HWY_TARGET);
  }

 private:
  void find_peaks(const Job& job, Rect tile, PeakBits& bits) const {
    Scratch scratch;
    PlaneRows planes(job, in_, trace_.border, kHalo, tile, 3, 0, scratch);
    Ring<float> slopes(3, 3 * static_cast<int>(planes.stride()), scratch);
    const Rect words = PeakBits::words_of(tile);
    planes.advance();
    planes.advance();
    for (int y = tile.y - 1; y <= tile.y + tile.height; ++y) {
      planes.advance();
      float* const row = *slopes.push(1);
      const bool inside = y >= 0 && y < job.image.height;
      if (inside)
        (trace_.squares ? slope_row<true> : slope_row<false>)(planes, in_.channels - (in_.alpha ? 1 : 0),
                                                              row);
      // Outside the image there is no strength.
      const int end = inside ? std::min(job.image.width - tile.x, tile.width + 1) + 1 : 0;
      std::fill(row + end, row + planes.stride(), 0.0F);
      if (tile.x == 0) row[0] = 0;
      for (int x = 0; y > tile.y && x < words.width; ++x) {
        bits.at(words.x + x, y - 1) = peaks_of(slopes.rows(), planes.stride(), x * kWordPixels, trace_);
      }
    }
  }

  void draw(PeakBits& bits, Rect tile, const Job& job) const {
    const ScalableTag<std::uint8_t> d;
    constexpr int kBytes = kLanes<decltype(d)>;
    for (int y = tile.y; y < tile.y + tile.height; ++y) {
      auto* const out = reinterpret_cast<std::uint8_t*>(pixel_at(job.out, out_, 0, y));
      const int end = tile.x + tile.width;
      const auto from = [&](int x) { return bits.at(x / kWordPixels, y).strong >> x % kWordPixels; };
      int x = tile.x;
      for (; x + kBytes <= end; x += kBytes) {
        std::uint8_t mask[8];
        for (int i = 0; i < 8; ++i) mask[i] = static_cast<std::uint8_t>(from(x) >> 8 * i);
        StoreU(VecFromMask(d, LoadMaskBits(d, mask)), d, out + x);
      }
      for (; x < end; ++x) out[x] = (from(x) & 1) != 0 ? 255 : 0;
    }
  }

  Format in_;
  Format out_;
  EdgeTrace trace_;
};

}  // namespace

std::unique_ptr<const Schedule> canny_schedule(const Pass& pass) {
  const auto* trace = std::get_if<EdgeTrace>(&pass.operation);
  return trace == nullptr ? nullptr : std::make_unique<CannySchedule>(pass, *trace);
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
