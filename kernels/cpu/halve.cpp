// The commonest shrinking of all: 8-bit means of 2x2 blocks, in 16-bit lanes.
#include "kernels/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/halve.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/sampling-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR
std::unique_ptr<const Resizer> halving_resizer(const Resizing& /*how*/, Format /*format*/, Size /*out*/) {
  return nullptr;
}
#else
namespace {

using Bytes = ScalableTag<std::uint8_t>;
using Pairs = Repartition<std::uint16_t, Bytes>;
constexpr int kPixels = kLanes<Pairs>;

template <int kChannels>
HWY_INLINE void add_neighbours(const std::uint8_t* in, std::ptrdiff_t ahead, Vec<Pairs> (&sums)[kChannels]) {
  for (int at = 0; at < kChannels * kLanes<Bytes>; at += kLine) __builtin_prefetch(in + ahead + at);
  Vec<Bytes> planes[kChannels];
  if constexpr (kChannels == 1) planes[0] = LoadU(Bytes(), in);
  if constexpr (kChannels == 3) LoadInterleaved3(Bytes(), in, planes[0], planes[1], planes[2]);
  if constexpr (kChannels == 4) LoadInterleaved4(Bytes(), in, planes[0], planes[1], planes[2], planes[3]);
  HWY_UNROLL(4)
  for (int c = 0; c < kChannels; ++c) {
    const auto pairs = BitCast(Pairs(), planes[c]);
    sums[c] = Add(sums[c], Add(And(pairs, Set(Pairs(), 0xFF)), ShiftRight<8>(pairs)));
  }
}

template <int kChannels>
class HalvingResizer final : public Resizer {
 public:
  HWY_FLATTEN void run(const Window<const std::byte>& in, const Window<std::byte>& out) const override {
    constexpr Format kFormat{Type::u8, kChannels};
    const Rebind<std::uint8_t, Pairs> d;
    const std::ptrdiff_t pitch = in.pitch;
    const std::ptrdiff_t out_pitch = out.pitch;
    const std::ptrdiff_t width = out.rect.width;
    for (int y = out.rect.y; y < out.rect.y + out.rect.height; ++y) {
      const auto* upper = reinterpret_cast<const std::uint8_t*>(pixel_at(in, kFormat, 0, 2 * y));
      auto* row = reinterpret_cast<std::uint8_t*>(pixel_at(out, kFormat, 0, y));
      for (std::ptrdiff_t x = 0; x < width; x += kPixels) {
        const std::ptrdiff_t at = std::min(x, width - kPixels) * kChannels;  // The last may overlap.
        Vec<Pairs> sums[kChannels];
        for (auto& sum : sums) sum = Set(Pairs(), 2);
        add_neighbours(upper + 2 * at, 2 * pitch, sums);
        add_neighbours(upper + 2 * at + pitch, 2 * pitch, sums);
        for (int line = 0; line < kChannels * kPixels; line += kLine)
          __builtin_prefetch(row + at + out_pitch + line);
        const auto mean = [&](int c) HWY_ATTR {
          return DemoteTo(d, BitCast(RebindToSigned<Pairs>(), ShiftRight<2>(sums[c])));
        };
        if constexpr (kChannels == 1) StoreU(mean(0), d, row + at);
        if constexpr (kChannels == 3) StoreInterleaved3(mean(0), mean(1), mean(2), d, row + at);
        if constexpr (kChannels == 4) StoreInterleaved4(mean(0), mean(1), mean(2), mean(3), d, row + at);
      }
    }
  }
};

}  // namespace

std::unique_ptr<const Resizer> halving_resizer(const Resizing& how, Format format, Size out) {
  // Of all blocks, only 2x2 round their ties up.
  if (format.type != Type::u8 || how.across.taps != Axis::blocks || !how.finish.half_up ||
      out.width < kPixels)
    return nullptr;
  if (format.channels == 1) return std::make_unique<HalvingResizer<1> >();
  if (format.channels == 3) return std::make_unique<HalvingResizer<3> >();
  if (format.channels == 4) return std::make_unique<HalvingResizer<4> >();
  return nullptr;
}
#endif

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
