// Passes whose output pixel depends on one input pixel.
#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/tiles.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/point.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.hpp"
#include "kernels/cpu/schedules-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
namespace {

using PointRow = void (*)(const Pass& pass, const std::byte* in, std::byte* out, int pixels);

template <class In, class Out>
void rescale_row(const Pass& pass, const std::byte* in, std::byte* out, int pixels) {
  const ScalableTag<float> d;
  map_row(d, reinterpret_cast<const In*>(in), reinterpret_cast<Out*>(out), pixels * pass.in.channels,
          [d, how = std::get<Rescale>(pass.operation)](const In* samples, std::ptrdiff_t)
              HWY_ATTR { return as_sample<Out>(d, rescaled(d, load_as(d, samples), how)); });
}

template <int kChannels, class D>
HWY_INLINE Vec<D> luma_of(D d, const TFromD<D>* pixels, bool blue_first) {
  Vec<D> first, second, third, fourth;
  if constexpr (kChannels == 1) first = LoadU(d, pixels);
  if constexpr (kChannels == 2) LoadInterleaved2(d, pixels, first, second);
  if constexpr (kChannels == 3) LoadInterleaved3(d, pixels, first, second, third);
  if constexpr (kChannels == 4) LoadInterleaved4(d, pixels, first, second, third, fourth);
  if constexpr (kChannels < 3) {
    return first;
  } else {
    const Vec<D> red = blue_first ? third : first;
    const Vec<D> blue = blue_first ? first : third;
    if constexpr (std::is_same_v<TFromD<D>, float>) {
      return float_luma(d, red, second, blue);
    } else {
      const Rebind<std::int32_t, D> wide;
      return converted(d, integer_luma(wide, converted(wide, red), converted(wide, second),
                                       converted(wide, blue), kTypeOf<TFromD<D>>));
    }
  }
}

template <class Sample, int kChannels>
void luma_row(const Pass& pass, const std::byte* in, std::byte* out, int pixels) {
  const Rebind<Sample, ScalableTag<float>> d;
  const bool blue_first = std::get<Luma>(pass.operation).blue_first;
  map_row<kChannels>(d, reinterpret_cast<const Sample*>(in), reinterpret_cast<Sample*>(out), pixels,
                     [=](const Sample* samples, std::ptrdiff_t) HWY_ATTR {
                       const auto luma = luma_of<kChannels>(d, samples, blue_first);
                       if constexpr (std::is_same_v<Sample, float>) return with_one_nan(d, luma);
                       return luma;
                     });
}

PointRow row_for(const Pass& pass) {
  return with_sample_type(pass.in.type, [&]<class In>(In) {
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
        row_(pass_, pixel_at(job.in, pass_.in, tile.x, y), pixel_at(job.out, pass_.out, tile.x, y),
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
  return std::make_unique<PointSchedule>(pass);
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
