// Any linear pass, summed in the order that plan.hpp fixes.
#include <optional>

#include "kernels/cpu/schedules.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/tiles.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/general.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
namespace {

constexpr int kBand = 4;  // Output rows summed together, which share their loads.

template <class V>
HWY_INLINE V multiply_add(V a, V b, V sum) {
  if constexpr (std::is_floating_point_v<TFromV<V>>) {
    return MulAdd(a, b, sum);
  } else {
    return Add(Mul(a, b), sum);
  }
}

template <class D, std::size_t kCount>
HWY_INLINE void add_run(D d, const Vec<D> (&run)[kCount], bool is_first, TFromD<D>* total) {
  for (const Vec<D>& part : run) {
    Store(is_first ? part : Add(Load(d, total), part), d, total);
    total += kLanes<D>;
  }
}

template <class Sum>
void sum_across(const Sum* row, std::span<const Sum> weights, int channels, int count, Sum* out) {
  const ScalableTag<Sum> d;
  constexpr std::ptrdiff_t kStep = kLanes<decltype(d)>;
  constexpr int kVectors = 8;
  const auto taps = std::ssize(weights);
  for (std::ptrdiff_t x = 0; x < count; x += kVectors * kStep) {
    for (std::ptrdiff_t first = 0; first < taps; first += kRun) {
      Vec<decltype(d)> run[kVectors];
      for (auto& part : run) part = Zero(d);
      for (auto tap = first; tap < std::min(first + kRun, taps); ++tap) {
        const auto weight = Set(d, weights[tap]);
        const Sum* in = row + x + tap * channels;
        for (int v = 0; v < kVectors; ++v) run[v] = multiply_add(LoadU(d, in + v * kStep), weight, run[v]);
      }
      add_run(d, run, first == 0, out + x);
    }
  }
}

template <class Sum>
void sum_down(Sum* const* rows, const Sum* weights, Size size, int channels, int count, Sum* const* out) {
  const ScalableTag<Sum> d;
  constexpr std::ptrdiff_t kStep = kLanes<decltype(d)>;
  constexpr int kVectors = HWY_TARGET == HWY_AVX3 ? 4 : 2;
  for (std::ptrdiff_t x = 0; x < count; x += kVectors * kStep) {
    for (int top = 0; top < size.height; top += kRun) {
      const int taps = std::min(kRun, size.height - top);
      for (std::ptrdiff_t column = 0; column < size.width; ++column) {
        const Sum* down = weights + column * size.height + top;
        Vec<decltype(d)> runs[kBand][kVectors];
        for (auto& run : runs) {
          for (auto& part : run) part = Zero(d);
        }
        for (int row = 0; row < taps + kBand - 1; ++row) {
          const Sum* in = rows[top + row] + x + column * channels;
          Vec<decltype(d)> samples[kVectors];
          for (int v = 0; v < kVectors; ++v) samples[v] = LoadU(d, in + v * kStep);
          for (int line = 0; line < kBand; ++line) {
            if (row < line || row - line >= taps) continue;
            const auto weight = Set(d, down[row - line]);
            for (int v = 0; v < kVectors; ++v)
              runs[line][v] = multiply_add(samples[v], weight, runs[line][v]);
          }
        }
        for (int line = 0; line < kBand; ++line)
          add_run(d, runs[line], top == 0 && column == 0, out[line] + x);
      }
    }
  }
}

template <class Sum>
class TermSums {
 public:
  TermSums(const Job& job, const Pass& pass, const Term& term, std::span<const Sum> weights, Rect tile,
           Scratch& scratch)
      : term_(term),
        weights_(weights),
        in_(pass.in),
        count_(tile.width * in_.channels),
        source_(job, pass, term, tile, scratch),
        padded_(scratch.take<Sum>(source_.row_samples() + kOverhang).data()),
        ring_(term.size.height + kBand - 1, term.separable ? count_ : source_.row_samples(), scratch),
        sums_(kBand, count_, scratch) {
    for (int row = 1; row < term.size.height; ++row) read();
  }

  Sum* const* next_band() {
    for (int row = 0; row < kBand; ++row) read();
    const Size size{term_.separable ? 1 : term_.size.width, term_.size.height};
    sum_down(ring_.rows(), weights_.data() + (term_.separable ? term_.size.width : 0), size, in_.channels,
             count_, sums_.rows());
    return sums_.rows();
  }

 private:
  void read() {
    read_row(source_, in_.type, term_.separable ? padded_ : ring_.push());
    if (term_.separable)
      sum_across(padded_, weights_.first(term_.size.width), in_.channels, count_, ring_.push());
  }

  const Term& term_;
  std::span<const Sum> weights_;
  Format in_;
  int count_;
  Source source_;
  Sum* padded_;
  Ring<Sum> ring_;
  Ring<Sum> sums_;
};

template <class Sum, class Out>
void finish_row(const Linear& linear, const Sum* first, const Sum* second, const std::byte* source,
                std::byte* to, int count) {
  const ScalableTag<Sum> d;
  const Rebind<float, decltype(d)> floats;
  const Scaling<Sum> how(linear.finish);
  Out* out = reinterpret_cast<Out*>(to);
  if (linear.combine == Combine::unsharp) {
    map_row(d, reinterpret_cast<const Out*>(source), out, count,
            [=, mix = linear.sharpening](const Out* in, std::ptrdiff_t x) HWY_ATTR {
              const auto blurred =
                  converted(floats, as_sample<Out>(d, finished(d, LoadU(d, first + x), how)));
              return as_sample<Out>(floats, sharpened(floats, load_as(floats, in), blurred, mix));
            });
  } else if (linear.combine == Combine::magnitude) {
    map_row(d, first, out, count, [=](const Sum* in, std::ptrdiff_t x) HWY_ATTR {
      return as_sample<Out>(floats, magnitude(load_as(floats, in), load_as(floats, second + x)));
    });
  } else {
    map_row(d, first, out, count, [=](const Sum* in, std::ptrdiff_t x) HWY_ATTR {
      return as_sample<Out>(
          d, finished(d, second ? Add(LoadU(d, in), LoadU(d, second + x)) : LoadU(d, in), how));
    });
  }
}

template <class Sum>
class GeneralSchedule final : public Schedule {
 public:
  explicit GeneralSchedule(const Pass& pass) : pass_(pass), linear_(std::get<Linear>(pass_.operation)) {
    for (const Term& term : linear_.terms) weights_.emplace_back(term.weights.begin(), term.weights.end());
  }

  void run(const Job& job, int threads) const override {
    const Term& term = linear_.terms[0];
    const Tiling tiling{1024 / pass_.in.channels, term.size,
                        0.1 * static_cast<double>(term.weights.size()) * pass_.in.channels};
    const auto finish =
        with_sample_type(pass_.out.type, []<class Out>(Out) { return &finish_row<Sum, Out>; });
    for_each_tile(job.out.rect, tiling, threads, [&](Rect tile) {
      Scratch scratch;
      TermSums<Sum> first(job, pass_, term, weights_[0], tile, scratch);
      std::optional<TermSums<Sum>> second;
      if (weights_.size() > 1) second.emplace(job, pass_, linear_.terms[1], weights_[1], tile, scratch);
      for (int top = tile.y; top < tile.y + tile.height; top += kBand) {
        Sum* const* a = first.next_band();
        Sum* const* b = second ? second->next_band() : nullptr;
        for (int y = top; y < std::min(top + kBand, tile.y + tile.height); ++y) {
          finish(linear_, a[y - top], b ? b[y - top] : nullptr, pixel_at(job.in, pass_.in, tile.x, y),
                 pixel_at(job.out, pass_.out, tile.x, y), tile.width * pass_.in.channels);
        }
      }
    });
  }

  std::string describe() const override {
    return std::string("weighted sums, ") + hwy::TargetName(HWY_TARGET);
  }

 private:
  Pass pass_;
  const Linear& linear_;
  std::vector<std::vector<Sum>> weights_;
};

const Schedule* new_general_schedule(const Pass& pass) {
  const Accumulator accumulator = std::get<Linear>(pass.operation).accumulator;
  if (accumulator == Accumulator::i32) return new GeneralSchedule<std::int32_t>(pass);
  if (accumulator == Accumulator::f32) return new GeneralSchedule<float>(pass);
  return new GeneralSchedule<double>(pass);
}

}  // namespace
}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace halotile::kernels::cpu {

HWY_EXPORT(new_general_schedule);

std::unique_ptr<const Schedule> general_schedule(const Pass& pass) {
  return std::unique_ptr<const Schedule>(HWY_DYNAMIC_DISPATCH(new_general_schedule)(pass));
}

}  // namespace halotile::kernels::cpu
#endif
