// Luma, and Rescale and the Difference of integers without alpha, straight from row to row.
#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/tiles.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/point.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/packing-inl.hpp"
#include "kernels/cpu/schedules-inl.hpp"
#include "kernels/cpu/streaming-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
namespace {

using PointRow = void (*)(const Pass& pass, const std::byte* in, const std::byte* second, std::byte* out,
                          int pixels);

template <class In, class Out>
void rescale_row(const Pass& pass, const std::byte* in, const std::byte* /*second*/, std::byte* out,
                 int pixels) {
  const ScalableTag<float> d;
  const auto* const from = reinterpret_cast<const In*>(in);
  auto* const to = reinterpret_cast<Out*>(out);
  const auto value = [d, how = std::get<Rescale>(pass.operation)](const In* samples, std::ptrdiff_t)
                         HWY_ATTR { return rescaled(d, load_as(d, samples), how); };
  map_to_samples(d, from, to, pixels * pass.in.channels, prefetching(d, from, to, value));
}

template <int kChannels, class D>
HWY_INLINE Vec<D> luma_of(D d, const TFromD<D>* pixels, Luma how) {
  Vec<D> first, second, third, fourth;
  if constexpr (kChannels == 1) first = LoadU(d, pixels);
  if constexpr (kChannels == 2) LoadInterleaved2(d, pixels, first, second);
  if constexpr (kChannels == 3) LoadInterleaved3(d, pixels, first, second, third);
  if constexpr (kChannels == 4) LoadInterleaved4(d, pixels, first, second, third, fourth);
  if constexpr (kChannels < 3) {
    return first;
  } else {
    const Vec<D> red = how.blue_first ? third : first;
    const Vec<D> blue = how.blue_first ? first : third;
    if constexpr (std::is_same_v<TFromD<D>, float>) {
      return float_luma(d, red, second, blue, how.luminance);
    } else if constexpr (kLanes<D> > kLanes<ScalableTag<float>>) {
      // Each byte of a word in turn, so that none changes lanes.
      const Repartition<std::int32_t, D> words;
      auto lumas = Zero(words);
      HWY_UNROLL(4)
      for (int shift = 0; shift < 32; shift += 8) {
        const auto byte = [&](Vec<D> bytes) HWY_ATTR {
          return And(ShiftRightSame(BitCast(words, bytes), shift), Set(words, 0xFF));
        };
        lumas = Or(lumas,
                   ShiftLeftSame(integer_luma(words, byte(red), byte(second), byte(blue), Type::u8), shift));
      }
      return BitCast(d, lumas);
    } else {
      const Rebind<std::int32_t, D> wide;
      return converted(d, integer_luma(wide, converted(wide, red), converted(wide, second),
                                       converted(wide, blue), kTypeOf<TFromD<D>>));
    }
  }
}

template <class Sample, int kChannels>
void luma_row(const Pass& pass, const std::byte* in, const std::byte* /*second*/, std::byte* out,
              int pixels) {
  const std::conditional_t<sizeof(Sample) == 1, ScalableTag<Sample>, Rebind<Sample, ScalableTag<float>>> d;
  const Luma how = std::get<Luma>(pass.operation);
  stream_row<kChannels>(d, reinterpret_cast<const Sample*>(in), reinterpret_cast<Sample*>(out), pixels,
                        [=](const Sample* samples, std::ptrdiff_t) HWY_ATTR {
                          const auto luma = luma_of<kChannels>(d, samples, how);
                          if constexpr (std::is_same_v<Sample, float>) return with_one_nan(d, luma);
                          return luma;
                        });
}

template <class Sample>
void difference_row(const Pass& pass, const std::byte* in, const std::byte* second, std::byte* out,
                    int pixels) {
  const auto subtract = [&](auto d, int x) HWY_ATTR {
    const auto at = [&](const std::byte* row)
                        HWY_ATTR { return LoadU(d, reinterpret_cast<const Sample*>(row) + x); };
    StoreU(SaturatedSub(at(in), at(second)), d, reinterpret_cast<Sample*>(out) + x);
  };
  using Whole = ScalableTag<Sample>;
  const int count = pixels * pass.in.channels;
  int x = 0;
  for (; x + kLanes<Whole> <= count; x += kLanes<Whole>) subtract(Whole(), x);
  for (; x < count; ++x) subtract(CappedTag<Sample, 1>(), x);
}

PointRow row_for(const Pass& pass) {
  return with_sample_type(pass.in.type, [&]<class In>(In) {
    if constexpr (std::is_integral_v<In>) {
      if (std::holds_alternative<Difference>(pass.operation)) return &difference_row<In>;
    }
    if (std::holds_alternative<Rescale>(pass.operation)) {
      return with_sample_type(pass.out.type, []<class Out>(Out) { return &rescale_row<In, Out>; });
    }
    constexpr std::array kRows{&luma_row<In, 1>, &luma_row<In, 2>, &luma_row<In, 3>, &luma_row<In, 4>};
    return kRows.at(pass.in.channels - 1);
  });
}

class PointSchedule final : public Schedule {
 public:
  explicit PointSchedule(const Pass& pass) : pass_(pass), row_(row_for(pass)) {}

  void run(const Job& job, int threads) const override {
    const Tiling tiling{.widest = job.out.rect.width, .pixel_cycles = 0.25 * pass_.in.channels};
    for_each_tile(job.out.rect, tiling, threads, [&](Rect tile) {
      for (int y = tile.y; y < tile.y + tile.height; ++y) {
        const std::byte* second = pass_.second ? pixel_at(job.second, pass_.in, tile.x, y) : nullptr;
        row_(pass_, pixel_at(job.in, pass_.in, tile.x, y), second, pixel_at(job.out, pass_.out, tile.x, y),
             tile.width);
      }
    });
  }

  std::string describe() const override {
    return std::string("pixel by pixel, ") + hwy::TargetName(HWY_TARGET);
  }

 private:
  Pass pass_;
  PointRow row_;
};

}  // namespace

std::unique_ptr<const Schedule> point_schedule(const Pass& pass) {
  const bool subtracts = std::holds_alternative<Difference>(pass.operation) && pass.in.type != Type::f32 &&
                         pass.in == pass.out && pass.second && pass.second->format == pass.out;
  const bool by_sample = (subtracts || std::holds_alternative<Rescale>(pass.operation)) && !pass.out.alpha;
  if (!by_sample && !std::holds_alternative<Luma>(pass.operation)) return nullptr;
  return std::make_unique<PointSchedule>(pass);
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
