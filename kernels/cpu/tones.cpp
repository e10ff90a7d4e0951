// Any point operation. A stretch of a row is loaded into planes of f32 that stay in the first-level cache,
// mapped there and stored, so loads, operations and stores are each compiled once, not in every combination.
#include <bit>

#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/tiles.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/tones.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.hpp"
#include "kernels/cpu/schedules-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
namespace {

using Floats = ScalableTag<float>;
using Words = RebindToSigned<Floats>;
constexpr int kStep = kLanes<Floats>;
constexpr int kStretch = 192;

struct alignas(kLine) Planes {
  float colours[3][kStretch];
  float alphas[kStretch];
};

/// Without alpha, each sample counts as a pixel of one channel.
template <class Sample, int kChannels>
struct Pixels {
  static constexpr int kColours = std::max(kChannels - 1, 1);
  static constexpr int kBytes = sizeof(Sample) * kChannels;
  static constexpr int kSamples = kStep * kChannels;  ///< In a vector of pixels.
  /// Shifts part the bytes of a word in fewer steps than shuffles do.
  static constexpr bool kBytesOfWord =
      sizeof(Sample) == 1 && kChannels == 4 && std::endian::native == std::endian::little && kStep > 1;
  using Samples = Rebind<Sample, Floats>;

  static HWY_INLINE void load_vector(const Sample* from, Planes& to, int x) {
    const Floats d;
    Vec<Floats> values[kChannels];
    if constexpr (kBytesOfWord) {
      const auto words = BitCast(Words(), LoadU(Repartition<Sample, Floats>(), from));
      for (int c = 0; c < 4; ++c)
        values[c] = ConvertTo(d, And(ShiftRightSame(words, 8 * c), Set(Words(), 0xFF)));
    } else {
      Vec<Samples> parts[kChannels];
      if constexpr (kChannels == 1) parts[0] = LoadU(Samples(), from);
      if constexpr (kChannels == 2) LoadInterleaved2(Samples(), from, parts[0], parts[1]);
      if constexpr (kChannels == 4) LoadInterleaved4(Samples(), from, parts[0], parts[1], parts[2], parts[3]);
      for (int c = 0; c < kChannels; ++c) values[c] = converted(d, parts[c]);
    }
    for (int c = 0; c < kColours; ++c) Store(values[c], d, to.colours[c] + x);
    if constexpr (kChannels > 1) Store(loaded_alpha(d, values[kColours], kTypeOf<Sample>), d, to.alphas + x);
  }

  static HWY_INLINE void store_vector(const Planes& from, int x, Sample* to) {
    const Floats d;
    Vec<Floats> values[kChannels];
    for (int c = 0; c < kColours; ++c) values[c] = Load(d, from.colours[c] + x);
    if constexpr (kChannels > 1) {
      values[kColours] = stored_alpha(d, Load(d, from.alphas + x), kTypeOf<Sample>);
      for (int c = 0; c < kColours; ++c) values[c] = unless_hidden(d, values[c], values[kColours]);
    }
    if constexpr (kBytesOfWord) {
      auto words = ShiftLeft<24>(ConvertTo(Words(), values[3]));
      for (int c = 0; c < 3; ++c) {
        words = Or(words, ShiftLeftSame(ConvertTo(Words(), nearest_level(d, values[c], Type::u8)), 8 * c));
      }
      const Repartition<Sample, Floats> bytes;
      StoreU(BitCast(bytes, words), bytes, to);
    } else {
      Vec<Samples> parts[kChannels];
      for (int c = 0; c < kChannels; ++c) parts[c] = as_sample<Sample>(d, values[c]);
      if constexpr (kChannels == 1) StoreU(parts[0], Samples(), to);
      if constexpr (kChannels == 2) StoreInterleaved2(parts[0], parts[1], Samples(), to);
      if constexpr (kChannels == 4) StoreInterleaved4(parts[0], parts[1], parts[2], parts[3], Samples(), to);
    }
  }

  static void load(const std::byte* row, int count, Planes& to) {
    const auto* from = reinterpret_cast<const Sample*>(row);
    int x = 0;
    for (; x + kStep <= count; x += kStep, from += kSamples) load_vector(from, to, x);
    if (x == count) return;
    std::array<Sample, kSamples> tail{};
    std::copy_n(from, (count - x) * kChannels, tail.data());
    load_vector(tail.data(), to, x);
  }

  static void store(const Planes& from, int count, std::byte* row) {
    auto* to = reinterpret_cast<Sample*>(row);
    int x = 0;
    for (; x + kStep <= count; x += kStep, to += kSamples) store_vector(from, x, to);
    if (x == count) return;
    std::array<Sample, kSamples> tail;
    store_vector(from, x, tail.data());
    std::copy_n(tail.data(), (count - x) * kChannels, to);
  }
};

/// How an image's pixels get into planes and out.
struct Mover {
  Format format;
  std::ptrdiff_t bytes = 0;  ///< Of what counts as a pixel.
  void (*load)(const std::byte* row, int count, Planes& to) = nullptr;
  void (*store)(const Planes& from, int count, std::byte* row) = nullptr;
};

Mover mover_for(Format format) {
  const auto with = [&]<class Kind>(Kind) { return Mover{format, Kind::kBytes, &Kind::load, &Kind::store}; };
  return with_sample_type(format.type, [&]<class Sample>(Sample) {
    if (!format.alpha) return with(Pixels<Sample, 1>{});
    return format.channels == 2 ? with(Pixels<Sample, 2>{}) : with(Pixels<Sample, 4>{});
  });
}

using MapPlanes = void (*)(const Operation& operation, Planes& first, const Planes& second, int count);

template <class Chosen, int kColours>
void map_planes(const Operation& operation, Planes& first, const Planes& second, int count) {
  using Tones = Tone<Vec<Floats>>;
  const Floats d;
  const Chosen how = std::get<Chosen>(operation);
  for (int x = 0; x < count; x += kStep) {
    // Nothing is stored until all are mapped, so that the work on alpha is done once.
    Tones tones[kColours];
    HWY_UNROLL(3)
    for (int c = 0; c < kColours; ++c) {
      tones[c] = mapped(d, how, Tones{Load(d, first.colours[c] + x), Load(d, first.alphas + x)},
                        Tones{Load(d, second.colours[c] + x), Load(d, second.alphas + x)});
    }
    for (int c = 0; c < kColours; ++c) Store(tones[c].colour, d, first.colours[c] + x);
    Store(tones[0].alpha, d, first.alphas + x);
  }
}

MapPlanes mapper_for(const Pass& pass) {
  return std::visit(
      [&]<class Chosen>(const Chosen&) -> MapPlanes {
        if constexpr (PointOperation<Chosen>) {
          return pass.out.alpha && pass.out.channels == 4 ? &map_planes<Chosen, 3> : &map_planes<Chosen, 1>;
        } else {
          return nullptr;
        }
      },
      pass.operation);
}

class ToneSchedule final : public Schedule {
 public:
  ToneSchedule(const Pass& pass, MapPlanes map)
      : operation_(pass.operation),
        map_(map),
        first_(mover_for(pass.in)),
        second_(pass.second ? mover_for(pass.second->format) : Mover{}),
        out_(mover_for(pass.out)) {}

  void run(const Job& job, int threads) const override {
    const Tiling tiling{.widest = job.out.rect.width, .pixel_cycles = 0.5 * out_.format.channels};
    for_each_tile(job.out.rect, tiling, threads, [&](Rect tile) { run_tile(job, tile); });
  }

  std::string describe() const override {
    return std::string("pixel by pixel, ") + hwy::TargetName(HWY_TARGET);
  }

 private:
  void run_tile(const Job& job, Rect tile) const {
    Planes first{};
    Planes second{};
    const int width = tile.width * (out_.format.alpha ? 1 : out_.format.channels);
    for (int y = tile.y; y < tile.y + tile.height; ++y) {
      for (int x = 0; x < width; x += kStretch) {
        const int count = std::min(kStretch, width - x);
        const auto at = [&](const auto& window, const Mover& mover) {
          return pixel_at(window, mover.format, tile.x, y) + x * mover.bytes;
        };
        first_.load(at(job.in, first_), count, first);
        if (second_.load != nullptr) second_.load(at(job.second, second_), count, second);
        map_(operation_, first, second, count);
        out_.store(first, count, at(job.out, out_));
      }
    }
  }

  Operation operation_;
  MapPlanes map_;
  Mover first_;
  Mover second_;
  Mover out_;
};

}  // namespace

std::unique_ptr<const Schedule> tone_schedule(const Pass& pass) {
  const MapPlanes map = mapper_for(pass);
  return map == nullptr ? nullptr : std::make_unique<ToneSchedule>(pass, map);
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
