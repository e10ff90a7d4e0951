// Thresholds and stretches, straight from row to row.
#include <mutex>

#include "kernels/cpu/histogram.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/tiles.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/levels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/edges-inl.hpp"
#include "kernels/cpu/schedules-inl.hpp"
#include "kernels/cpu/streaming-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
namespace {

using Floats = ScalableTag<float>;

template <class Sample, class Byte>
auto* samples_at(const Window<Byte>& window, Format format, int x, int y) {
  return reinterpret_cast<std::conditional_t<std::is_const_v<Byte>, const Sample, Sample>*>(
      pixel_at(window, format, x, y));
}

std::string described(const char* loop) { return std::string(loop) + ", " + hwy::TargetName(HWY_TARGET); }

/// `bases` has a whole vector even if the row is shorter.
template <class Sample, class Out>
void cut_row(const Sample* in, const Sample* bases, Out* out, int count, const Cut& how) {
  const ScalableTag<Sample> d;
  const auto white = Set(d, std::numeric_limits<Out>::max());
  const auto where = [&](auto yes, auto no, auto test) HWY_ATTR {
    stream_row(d, in, out, count, [=](const Sample* samples, std::ptrdiff_t x) HWY_ATTR {
      return converted(Rebind<Out, ScalableTag<Sample>>(),
                       IfThenElse(test(LoadU(d, samples), LoadU(d, bases + x)), yes, no));
    });
  };
  if constexpr (std::is_same_v<Sample, float>) {
    const auto level = Set(d, how.level);
    if (how.invert)
      return where(white, Zero(d), [=](auto v, auto base) HWY_ATTR { return Le(Sub(v, base), level); });
    where(white, Zero(d), [=](auto v, auto base) HWY_ATTR { return Lt(level, Sub(v, base)); });
  } else {
    // As unsigned keys, sums that saturate still compare rightly.
    using Key = hwy::MakeUnsigned<Sample>;
    const RebindToUnsigned<decltype(d)> keys;
    const auto sign = Set(keys, static_cast<Key>(std::numeric_limits<Sample>::lowest()));
    const float size = how.level >= 0 ? how.level : -how.level - 1;
    const auto margin = Set(keys, static_cast<Key>(std::min<float>(size, std::numeric_limits<Key>::max())));
    const auto exceeds = [=](auto a, auto b) HWY_ATTR {
      return RebindMask(d,
                        Lt(SaturatedAdd(Xor(BitCast(keys, b), sign), margin), Xor(BitCast(keys, a), sign)));
    };
    const auto above = how.invert ? Zero(d) : white;
    const auto below = how.invert ? white : Zero(d);
    if (how.level >= 0) return where(above, below, exceeds);
    where(below, above, [=](auto v, auto base) HWY_ATTR { return exceeds(base, v); });
  }
}

template <class Sample>
class CutSchedule final : public Schedule {
  using Out = std::conditional_t<std::is_same_v<Sample, std::uint16_t>, Sample, std::uint8_t>;

 public:
  CutSchedule(const Pass& pass, const Cut& cut) : format_(pass.in), cut_(cut), has_second_(pass.second) {}

  void run(const Job& job, int threads) const override {
    const std::vector<int> thresholds =
        cut_.otsu ? otsu_thresholds(job, format_, threads) : std::vector<int>();
    const Tiling tiling{.widest = job.out.rect.width, .pixel_cycles = 0.1 * format_.pixel_bytes()};
    for_each_tile(job.out.rect, tiling, threads, [&](Rect tile) {
      const int count = tile.width * format_.channels;
      Scratch scratch;
      Sample* const own_bases = scratch.take<Sample>(count + kOverhang).data();
      for (int x = 0; cut_.otsu && x < count; ++x)
        own_bases[x] = static_cast<Sample>(thresholds[x % format_.channels]);
      for (int y = tile.y; y < tile.y + tile.height; ++y) {
        const Sample* bases = has_second_ ? samples_at<Sample>(job.second, format_, tile.x, y) : own_bases;
        if (has_second_ && count < kLanes<ScalableTag<Sample>>)
          bases = std::copy_n(bases, count, own_bases) - count;
        cut_row(samples_at<Sample>(job.in, format_, tile.x, y), bases,
                samples_at<Out>(job.out, {kTypeOf<Out>, format_.channels}, tile.x, y), count, cut_);
      }
    });
  }

  std::string describe() const override {
    return described(cut_.otsu ? "histograms -> pixel by pixel" : "pixel by pixel");
  }

 private:
  Format format_;
  Cut cut_;
  bool has_second_;
};

/// The lowest and the highest of the samples that count.
template <class Sample>
struct Range {
  using Limits = std::numeric_limits<Sample>;

  Sample lowest = Limits::max();
  Sample highest = Limits::lowest();

  bool is_whole() const { return lowest == Limits::lowest() && highest == Limits::max(); }

  void add(Sample sample) {
    if (!std::isfinite(sample)) return;
    lowest = std::min(lowest, sample);
    highest = std::max(highest, sample);
  }

  void add(const Range& other) {
    if (other.lowest > other.highest) return;
    add(other.lowest);
    add(other.highest);
  }

  /// Stops early once nothing could widen the range.
  void add_tile(const Job& job, Format format, Rect tile) {
    const ScalableTag<Sample> d;
    constexpr int kStep = kLanes<decltype(d)>;
    const int count = tile.width * format.channels;
    const int colours = format.channels - (format.alpha ? 1 : 0);
    const auto top = Set(d, Limits::max());
    const auto bottom = Set(d, Limits::lowest());
    auto lows = top;
    auto highs = bottom;
    for (int y = tile.y; y < tile.y + tile.height; ++y) {
      const Sample* const row = samples_at<Sample>(job.in, format, tile.x, y);
      if (format.alpha || count < kStep) {
        for (int x = 0; x < count; x += format.channels) {
          for (int c = 0; c < colours && (!format.alpha || row[x + colours] != 0); ++c) add(row[x + c]);
        }
        continue;
      }
      for (int x = 0; x < count; x += kStep) {
        prefetch<kStep>(row + x, Ahead{}.in);
        auto low = LoadU(d, row + std::min(x, count - kStep));
        auto high = low;
        if constexpr (std::is_same_v<Sample, float>) {
          const auto finite = IsFinite(low);
          low = IfThenElse(finite, low, top);
          high = IfThenElse(finite, high, bottom);
        }
        lows = Min(lows, low);
        highs = Max(highs, high);
      }
      if (!AllFalse(d, Eq(lows, bottom)) && !AllFalse(d, Eq(highs, top))) break;
    }
    std::array<Sample, kStep> lanes;
    StoreU(lows, d, lanes.data());
    lowest = std::min(lowest, std::ranges::min(lanes));
    StoreU(highs, d, lanes.data());
    highest = std::max(highest, std::ranges::max(lanes));
  }
};

template <class In, class Out>
void stretch_row(const In* in, std::byte* out, int count, Ramp ramp, float white) {
  const Floats d;
  const RebindToSigned<Floats> words;
  const auto rounder = Set(d, 0x1.8p23F);
  stream_row(d, in, reinterpret_cast<Out*>(out), count, [=](const In* samples, std::ptrdiff_t) HWY_ATTR {
    if constexpr (std::is_same_v<In, float> || std::is_same_v<Out, float>) {
      return as_sample<Out>(d, stretched(d, load_as(d, samples), ramp.offset, ramp.scale, white));
    } else {
      // Between integers, only samples that a later pass replaces can leave the range.
      const auto value = ramped(d, load_as(d, samples), ramp.offset, ramp.scale);
      return DemoteTo(Rebind<Out, Floats>(),
                      Sub(BitCast(words, Add(value, rounder)), BitCast(words, rounder)));
    }
  });
}

template <class Sample>
class StretchSchedule final : public Schedule {
 public:
  StretchSchedule(const Pass& pass, const Stretch& stretch)
      : in_(pass.in),
        out_(pass.out),
        white_(stretch.white),
        row_(with_sample_type(out_.type, []<class Out>(Out) { return &stretch_row<Sample, Out>; })) {}

  void run(const Job& job, int threads) const override {
    const Tiling tiling{.widest = job.out.rect.width, .pixel_cycles = 0.25 * in_.channels};
    Range<Sample> range;
    std::mutex mutex;
    for_each_tile(job.out.rect, tiling, threads, [&](Rect tile) {
      Range<Sample> own;
      own.add_tile(job, in_, tile);
      const std::lock_guard lock(mutex);
      range.add(own);
    });
    const Ramp ramp(range.lowest, range.highest, white_);
    const auto row = range.is_whole() && is_unsigned(in_.type) && in_.type == out_.type ? &copy_row : row_;
    for_each_tile(job.out.rect, tiling, threads, [&](Rect tile) {
      for (int y = tile.y; y < tile.y + tile.height; ++y) {
        row(samples_at<Sample>(job.in, in_, tile.x, y), pixel_at(job.out, out_, tile.x, y),
            tile.width * in_.channels, ramp, white_);
      }
    });
  }

  std::string describe() const override { return described("a reduction -> pixel by pixel"); }

 private:
  static void copy_row(const Sample* in, std::byte* out, int count, Ramp /*ramp*/, float /*white*/) {
    stream_bytes(reinterpret_cast<const std::byte*>(in), out, count * int{sizeof(Sample)});
  }

  Format in_;
  Format out_;
  float white_;
  void (*row_)(const Sample* in, std::byte* out, int count, Ramp ramp, float white);
};

class ColumnSchedule final : public Schedule {
 public:
  ColumnSchedule(const Pass& pass, PairedColumn column)
      : in_(pass.in), out_(pass.out), column_(std::move(column)) {}

  void run(const Job& job, int threads) const override {
    const Tiling tiling{
        .widest = 512, .halo = {0, column_.reach()}, .pixel_cycles = 0.1 * column_.reach() * in_.channels};
    for_each_tile(job.out.rect, tiling, threads, [&](Rect tile) { run_tile(job, tile); });
  }

  std::string describe() const override { return described("a ring of rows"); }

 private:
  void run_tile(const Job& job, Rect tile) const {
    constexpr int kVectors = 4;
    constexpr std::ptrdiff_t kStep = kLanes<Floats>;
    const Floats d;
    const int reach = column_.reach();
    const int count = tile.width * in_.channels;
    Scratch scratch;
    Source source(job, in_, column_.border, {1, 2 * reach + 1}, {0, reach}, tile, scratch);
    Ring<float> ring(2 * reach + 1, count, scratch);
    float* const results = scratch.take<float>(count + kOverhang).data();
    for (int y = tile.y - 2 * reach; y < tile.y + tile.height; ++y) {
      read_row(source, *ring.push(1));
      if (y < tile.y) continue;
      const float* const* rows = ring.rows() + reach;
      for (std::ptrdiff_t x = 0; x < count; x += kVectors * kStep) {
        Vec<Floats> sums[kVectors];
        for (int i = 0; i < kVectors; ++i)
          sums[i] = Mul(Load(d, rows[0] + x + i * kStep), Set(d, column_.taps[0]));
        for (int tap = 1; tap <= reach; ++tap) {
          for (int i = 0; i < kVectors; ++i) {
            const auto pair = Add(Load(d, rows[-tap] + x + i * kStep), Load(d, rows[tap] + x + i * kStep));
            sums[i] = MulAdd(pair, Set(d, column_.taps[tap]), sums[i]);
          }
        }
        for (int i = 0; i < kVectors; ++i) Store(sums[i], d, results + x + i * kStep);
      }
      write_row(results, count, out_.type, pixel_at(job.out, out_, tile.x, y));
    }
  }

  Format in_;
  Format out_;
  PairedColumn column_;
};

}  // namespace

std::unique_ptr<const Schedule> level_schedule(const Pass& pass) {
  if (const auto* column = std::get_if<PairedColumn>(&pass.operation)) {
    return std::make_unique<ColumnSchedule>(pass, *column);
  }
  return with_sample_type(pass.in.type, [&]<class Sample>(Sample) -> std::unique_ptr<const Schedule> {
    if (const auto* cut = std::get_if<Cut>(&pass.operation))
      return std::make_unique<CutSchedule<Sample>>(pass, *cut);
    const auto* stretch = std::get_if<Stretch>(&pass.operation);
    return stretch == nullptr ? nullptr : std::make_unique<StretchSchedule<Sample>>(pass, *stretch);
  });
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
