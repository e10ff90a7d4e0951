// Resizing by sums. Input rows become f32, are summed across a few at a time into a ring, and each output row
// is a sum down the ring. Exact sums that shrink go down first, which leaves fewer rows to sum across.
#include "kernels/cpu/resize_tables.hpp"
#include "kernels/cpu/resizer.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/tiles.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/resize.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/packing-inl.hpp"
#include "kernels/cpu/sampling-inl.hpp"
#include "kernels/cpu/schedules-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
namespace {

using Floats = ScalableTag<float>;
using Lines = float* const*;

/// How a tap is added.
enum class Tap : std::uint8_t {
  fused,
  unfused,
  guarded,  ///< Unfused, and not at all where it only pads a shorter cover: it might be NaN.
};

template <Tap kTap>
HWY_INLINE Vec<Floats> with_tap(Vec<Floats> sum, Vec<Floats> weight, Vec<Floats> sample) {
  if constexpr (kTap == Tap::fused) return MulAdd(weight, sample, sum);
  if constexpr (kTap == Tap::guarded) sample = IfThenZeroElse(Eq(weight, Zero(Floats())), sample);
  return Add(sum, Mul(weight, sample));
}

/// kBand lines at once, which share their weights. `kTaps` is 0 where only `taps` knows. If all outputs
/// have the same weights, `kAlike`, every position is summed and the outputs are picked afterwards.
template <int kTaps, Tap kTap, class Sum, bool kAlike = false>
void sum_across(const ResizeStrip& strip, int taps, int channels, Lines lines, Sum* const* sums) {
  const Floats d;
  const std::array<const float*, kBand> in{lines[0], lines[1], lines[2], lines[3]};
  const std::array<Sum*, kBand> out{sums[0], sums[1], sums[2], sums[3]};
  const int* lanes = strip.lanes.get();
  const float* weights = strip.weights.get();
  for (const auto [from, to] : strip.groups) {
    const auto choice = SetTableIndices(d, lanes);
    lanes += kLanes<Floats>;
    Vec<Floats> sum[kBand];
    for (auto& each : sum) each = Zero(d);
    std::ptrdiff_t at = from;
    for (int tap = 0; tap < (kTaps > 0 ? kTaps : taps); ++tap, at += channels, weights += kLanes<Floats>) {
      const auto weight = kAlike ? Set(d, *weights) : Load(d, weights);
      HWY_UNROLL(4)
      for (int row = 0; row < kBand; ++row) {
        const auto samples = LoadU(d, in[row] + at);
        sum[row] = with_tap<kTap>(sum[row], weight, kAlike ? samples : TableLookupLanes(samples, choice));
      }
    }
    HWY_UNROLL(4)
    for (int row = 0; row < kBand; ++row) {
      if constexpr (std::is_same_v<Sum, float>) {
        StoreU(kAlike ? TableLookupLanes(sum[row], choice) : sum[row], d, out[row] + to);
      } else {
        // Adding 2^19 leaves the sum's sixteenths in the low bits.
        const auto bits = BitCast(RebindToUnsigned<Floats>(), Add(sum[row], Set(d, 0x1p19F)));
        StoreU(truncated<Sum>(RebindToUnsigned<Floats>(), ShiftRight<4>(bits)), Rebind<Sum, Floats>(),
               out[row] + to);
      }
    }
  }
}

/// One output row from the rows under it. `next` is memory that will be written soon.
template <int kTaps, Tap kTap, class Sample>
HWY_FLATTEN void sum_down(Lines rows, const float* weights, int taps, const Scaling<float>& finish, int count,
                          std::byte* out, const std::byte* next) {
  const Floats d;
  std::array<const float*, kTaps> row;
  Vec<Floats> weight[std::max(kTaps, 1)];
  for (int tap = 0; tap < kTaps; ++tap) {
    row[tap] = rows[tap];
    weight[tap] = Set(d, weights[tap]);
  }
  const auto write = [&](const Scaling<float> how) HWY_ATTR {
    map_to_samples<true>(d, rows[0], reinterpret_cast<Sample*>(out), count,
                         [&](const float*, std::ptrdiff_t x) HWY_ATTR {
                           __builtin_prefetch(next + x * sizeof(Sample));
                           auto sum = Zero(d);
                           if constexpr (kTaps > 0) {
                             HWY_UNROLL(8)
                             for (int tap = 0; tap < kTaps; ++tap)
                               sum = with_tap<kTap>(sum, weight[tap], LoadU(d, row[tap] + x));
                           } else {
                             for (int tap = 0; tap < taps; ++tap)
                               sum = with_tap<kTap>(sum, Set(d, weights[tap]), LoadU(d, rows[tap] + x));
                           }
                           return finished(d, sum, how);
                         });
  };
  Scaling<float> plain = only_multiplying(finish);
  if (!finish.half_up) return write(plain);
  plain.half_up = true;
  write(plain);
}

HWY_FLATTEN void blend_down(std::int16_t* const* rows, const float* weights, int /*taps*/,
                            const Scaling<float>& /*finish*/, int count, std::byte* out,
                            const std::byte* next) {
  const ScalableTag<std::int16_t> d;
  const auto upper = Set(d, static_cast<std::int16_t>(weights[0]));
  const auto lower = Set(d, static_cast<std::int16_t>(weights[1]));
  const std::int16_t* const below = rows[1];
  map_row(d, rows[0], reinterpret_cast<std::uint8_t*>(out), count,
          [&](const std::int16_t* above, std::ptrdiff_t x) HWY_ATTR {
            __builtin_prefetch(next + x);
            return DemoteTo(
                Rebind<std::uint8_t, decltype(d)>(),
                fixed_blend(d, MulHigh(LoadU(d, above), upper), MulHigh(LoadU(d, below + x), lower)));
          });
}

/// The samples of one input row, or the exact sum of several. Each row's samples `ahead` bytes on are
/// prefetched.
template <int kRows, class Sample>
HWY_FLATTEN void load_line(const std::byte* const* rows, const float* weights, int taps, std::ptrdiff_t ahead,
                           int count, float* line) {
  const Floats d;
  const auto at = [&](const std::byte* row, auto tag, std::ptrdiff_t x) HWY_ATTR {
    __builtin_prefetch(row + x * sizeof(Sample) + ahead);
    return load_as(tag, reinterpret_cast<const Sample*>(row) + x);
  };
  std::array<const std::byte*, kRows> row;
  Vec<Floats> weight[std::max(kRows, 1)];
  for (int tap = 0; tap < kRows; ++tap) {
    row[tap] = rows[tap];
    weight[tap] = Set(d, weights[tap]);
  }
  const auto load = [&](std::ptrdiff_t x) HWY_ATTR {
    auto sum = Zero(d);
    if constexpr (kRows == 1) {
      sum = at(row[0], d, x);
    } else if constexpr (kRows > 1) {
      HWY_UNROLL(5)
      for (int tap = 0; tap < kRows; ++tap) sum = MulAdd(weight[tap], at(row[tap], d, x), sum);
    } else {
      for (int tap = 0; tap < taps; ++tap) sum = MulAdd(Set(d, weights[tap]), at(rows[tap], d, x), sum);
    }
    StoreU(sum, d, line + x);
  };
  if (count >= kLanes<Floats>) {
    const std::ptrdiff_t last = count - kLanes<Floats>;
    for (std::ptrdiff_t x = 0; x < last; x += kLanes<Floats>) load(x);
    return load(last);
  }
  for (int x = 0; x < count; ++x) {
    const auto sample = [&](int tap) {
      return static_cast<float>(reinterpret_cast<const Sample*>(rows[tap])[x]);
    };
    line[x] = kRows == 1 ? sample(0) : 0;
    for (int tap = 0; kRows != 1 && tap < taps; ++tap) line[x] += weights[tap] * sample(tap);
  }
}

using LoadLine = decltype(&load_line<1, float>);

LoadLine line_loader(Type type, int rows) {
  return with_sample_type(type, [&]<class Sample>(Sample) {
    if constexpr (std::is_integral_v<Sample>) {
      if (rows == 2) return &load_line<2, Sample>;
      if (rows == 3) return &load_line<3, Sample>;
      if (rows == 5) return &load_line<5, Sample>;
      if (rows > 1) return &load_line<0, Sample>;
    }
    return &load_line<1, Sample>;
  });
}

template <class Sum>
struct Loops {
  void (*across)(const ResizeStrip&, int, int, Lines, Sum* const*);
  void (*down)(Sum* const*, const float*, int, const Scaling<float>&, int, std::byte*, const std::byte*);
};

/// `Sum` holds the sums across.
template <class Sum>
class SummingResizer final : public Resizer {
 public:
  SummingResizer(const Resizing& how, Format format, Size out, Loops<Sum> loops)
      : how_(how), format_(format), loops_(loops), down_(how, false, out.height), list_(down_) {
    TapTable across(how, true, out.width);
    taps_ = across.longest;
    if (!how.across.covers() && (how.across.step - taps_) * format.channels > kLongestGap)
      windows_ = across.pack();
    // Narrow strips keep f32 lines in the first cache, which pays only where the input is small beside them.
    const bool narrow = format.type == Type::u8 && !goes_down_first(how) && how.sums != Resizing::unfused;
    strips_ = strips_of(across, format.channels, kLanes<Floats>,
                        narrow ? StripLimits{1280, 2560} : StripLimits{6144, 4096});
    load_ = line_loader(format.type, rows_in_line());
    for (const ResizeStrip& strip : strips_) widest_ = std::max(widest_, strip.input_width * format.channels);
  }

  static bool goes_down_first(const Resizing& how) { return how.exact && how.down.step > 1; }

  void run(const Window<const std::byte>& in, const Window<std::byte>& out) const override {
    Scratch scratch;
    Work work{
        in,
        Ring<float>(kBand, widest_, scratch),
        Ring<Sum>(ring_rows(), strips_.front().width * format_.channels, scratch),
        scratch.take<const std::byte*>(rows_in_line()),
        constant_row(scratch),
        scratch.take<std::byte>(windows_.empty() ? 0 : widest_ * size_of(format_.type) + kPiece).data()};
    for (const ResizeStrip& strip : strips_) run_strip(strip, work, out);
  }

 private:
  struct Work {
    const Window<const std::byte>& in;
    Ring<float> lines;
    Ring<Sum> sums;
    std::span<const std::byte*> rows;
    const std::byte* constant;
    std::byte* packed;
  };

  static constexpr int kPiece = 16;  // Bytes that are copied at once.
  static constexpr float kWhole = 1;
  static constexpr int kLongestGap =
      8;  // Of samples between two windows, that is quicker to load than to skip.

  int rows_in_line() const { return goes_down_first(how_) ? down_.longest : 1; }
  /// A whole number of bands, so that the ring's rows are found by a line's number alone.
  int ring_rows() const {
    return goes_down_first(how_) ? kBand : (down_.longest + 2 * kBand - 2) / kBand * kBand;
  }

  const std::byte* constant_row(Scratch& scratch) const {
    if (how_.down.border != Border::constant) return nullptr;
    return with_sample_type(format_.type, [&]<class Sample>(Sample) {
      const std::span<Sample> row = scratch.take<Sample>(widest_);
      std::ranges::fill(row, static_cast<Sample>(how_.fill));
      return std::as_bytes(row).data();
    });
  }

  void run_strip(const ResizeStrip& strip, Work& work, const Window<std::byte>& out) const {
    const bool down_first = goes_down_first(how_);
    const auto start_of = [&](int y) { return down_first ? y : list_.starts[y]; };
    const auto taps_of = [&](int y) { return down_first ? 1 : down_.count[y]; };
    const int bottom = out.rect.y + out.rect.height;
    const int first = start_of(out.rect.y);
    const int end = start_of(bottom - 1) + taps_of(bottom - 1);
    const auto ring_at = [&, rows = ring_rows()](int line) {
      return work.sums.rows() + (line - first) % rows;
    };
    for (int y = out.rect.y, summed = first; y < bottom; ++y) {
      for (; summed < start_of(y) + taps_of(y); summed += kBand) {
        for (int i = 0; i < std::min(kBand, end - summed); ++i)
          load(strip, summed + i, work, work.lines.rows()[i]);
        loops_.across(strip, taps_, format_.channels, work.lines.rows(), ring_at(summed));
      }
      std::byte* const row = pixel_at(out, format_, strip.x, y);
      loops_.down(ring_at(start_of(y)), down_first ? &kWhole : down_.weights_of(y), taps_of(y), how_.finish,
                  strip.width * format_.channels, row, row + (y + 2 < bottom ? 2 * out.pitch : 0));
    }
  }

  /// Line `number` is that entry of the list of rows, or else that output row's sums down.
  void load(const ResizeStrip& strip, int number, Work& work, float* line) const {
    const bool down_first = goes_down_first(how_);
    const auto top_of = [&](int at) {
      const std::vector<int>& tops = down_first ? down_.first : list_.rows;
      return tops[std::min<std::size_t>(at, tops.size() - 1)];
    };
    const int top = top_of(number);
    const std::ptrdiff_t ahead = (top_of(number + (down_first ? 2 : kBand)) - top) * work.in.pitch;
    const int channels = format_.channels;
    if (!windows_.empty()) {
      const int y = how_.down.source(top);
      const std::byte* row =
          y == kOutside ? work.constant : packed(strip, pixel_at(work.in, format_, 0, y), ahead, work);
      return load_(&row, &kWhole, 1, 0, strip.input_width * channels, line);
    }
    const auto load_pixels = [&](int column, int source, int pixels) {
      for (int tap = 0; tap < std::ssize(work.rows); ++tap) {
        const int y = how_.down.source(top + tap);
        work.rows[tap] =
            y == kOutside || source == kOutside ? work.constant : pixel_at(work.in, format_, source, y);
      }
      load_(work.rows.data(), down_first ? down_.weights_of(number) : &kWhole, rows_in_line(), ahead,
            pixels * channels, line + std::ptrdiff_t{column - strip.input_x} * channels);
    };
    const int right = strip.input_x + strip.input_width;
    const int inside = std::max(strip.input_x, 0);
    const int inside_end = std::min(right, how_.across.length);
    for (int x = strip.input_x; x < inside; ++x) load_pixels(x, how_.across.source(x), 1);
    load_pixels(inside, inside, inside_end - inside);
    // Past a cover lie only taps that pad it.
    for (int x = inside_end; x < right && !how_.across.covers(); ++x)
      load_pixels(x, how_.across.source(x), 1);
  }

  /// The strip's windows in `row`, side by side.
  const std::byte* packed(const ResizeStrip& strip, const std::byte* row, std::ptrdiff_t ahead,
                          const Work& work) const {
    const std::ptrdiff_t pixel_bytes = format_.pixel_bytes();
    const std::ptrdiff_t bytes = taps_ * pixel_bytes;
    const std::ptrdiff_t last = how_.across.length * pixel_bytes - (bytes + kPiece - 1) / kPiece * kPiece;
    std::byte* to = work.packed;
    for (const int first : std::span(windows_).subspan(strip.x, strip.width)) {
      if (const std::ptrdiff_t from = first * pixel_bytes; from >= 0 && from <= last) {
        __builtin_prefetch(row + from + ahead);
        std::memcpy(to, row + from, kPiece);
        for (std::ptrdiff_t at = kPiece; at < bytes; at += kPiece)
          std::memcpy(to + at, row + from + at, kPiece);
      } else {
        for (int tap = 0; tap < taps_; ++tap) {
          const int x = how_.across.source(first + tap);
          std::memcpy(to + tap * pixel_bytes, x == kOutside ? work.constant : row + x * pixel_bytes,
                      pixel_bytes);
        }
      }
      to += bytes;
    }
    return work.packed;
  }

  Resizing how_;
  Format format_;
  Loops<Sum> loops_;
  TapTable down_;
  RowList list_;
  int taps_ = 0;
  std::vector<int> windows_;  // If they lie far apart, the first tap of each; lines then hold only them.
  std::vector<ResizeStrip> strips_;
  LoadLine load_ = nullptr;
  int widest_ = 0;
};

template <class Sample>
Loops<float> float_loops(const Resizing& how) {
  Loops<float> loops{&sum_across<0, Tap::unfused, float>, &sum_down<0, Tap::unfused, Sample>};
  if (how.sums == Resizing::fused) {
    loops = with_window(how.across, [](auto taps) {
      constexpr bool kHalves = taps == 5;
      return Loops<float>{&sum_across<taps, Tap::fused, float, kHalves>, &sum_down<taps, Tap::fused, Sample>};
    });
  } else if (how.across.taps == Axis::shares && std::is_same_v<Sample, float>) {
    loops.across = &sum_across<0, Tap::guarded, float>;
  } else if (how.across.taps == Axis::blocks) {
    // Weights of 1 give the same, fused or not.
    loops.across = how.across.step == 2   ? &sum_across<2, Tap::fused, float, true>
                   : how.across.step == 3 ? &sum_across<3, Tap::fused, float, true>
                                          : &sum_across<0, Tap::fused, float, true>;
  }
  if (SummingResizer<float>::goes_down_first(how)) loops.down = &sum_down<1, Tap::fused, Sample>;
  return loops;
}

std::unique_ptr<const Resizer> summing_resizer(const Resizing& how, Format format, Size out) {
  if (auto halving = halving_resizer(how, format, out)) return halving;
  if (how.sums == Resizing::fixed) {
    const Loops<std::int16_t> loops{&sum_across<2, Tap::fused, std::int16_t>, &blend_down};
    return std::make_unique<SummingResizer<std::int16_t>>(how, format, out, loops);
  }
  const auto loops =
      with_sample_type(format.type, [&]<class Sample>(Sample) { return float_loops<Sample>(how); });
  return std::make_unique<SummingResizer<float>>(how, format, out, loops);
}

}  // namespace

std::unique_ptr<const Schedule> resize_schedule(const Pass& pass) {
  const Sampling* how = sampling_of(pass);
  if (how == nullptr || how->is_warp()) return nullptr;
  return schedule_with({&picking_resizer, &summing_resizer, hwy::TargetName(HWY_TARGET)}, pass);
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
