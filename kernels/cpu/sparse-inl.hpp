// Grids that are mostly zeros, such as a slanted line, for each SIMD target.
//
// Adding 0 x sample changes no total, so those taps are left out, unless a sample may be NaN or infinite.
#if defined(HALOTILE_CPU_SPARSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HALOTILE_CPU_SPARSE_INL
#undef HALOTILE_CPU_SPARSE_INL
#else
#define HALOTILE_CPU_SPARSE_INL
#endif

#include "kernels/cpu/sliding-inl.hpp"
#include "kernels/cpu/traits.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {

template <class Lane>
struct SparseTap {
  int row;
  int offset;  ///< In samples.
  Lane weight;
  bool ends_run;
};

/// The taps other than 0, in their order. Empty where sum_down, which shares its loads, would be quicker.
template <class Lane>
std::vector<SparseTap<Lane>> sparse_taps(const Weights<Lane>& weights) {
  const auto [columns, rows] = weights.size;
  std::vector<SparseTap<Lane>> taps;
  for (int top = 0; top < rows; top += kRun) {
    for (int column = 0; column < columns; ++column) {
      for (int row = top; row < std::min(top + kRun, rows); ++row) {
        const Lane weight = weights.values[column * rows + row];
        if (weight != 0) taps.push_back({row, column * weights.stride, weight, false});
      }
      if (!taps.empty()) taps.back().ends_run = true;
    }
  }
  if (kSparseTapCost * taps.size() > weights.values.size()) taps.clear();
  return taps;
}

template <class Lane>
bool is_finite(const Lane* row, int count) {
  if constexpr (std::is_floating_point_v<Lane>) {
    const ScalableTag<Lane> d;
    auto finite = FirstN(d, kLanes<decltype(d)>);
    for (int x = 0; x < count; x += kLanes<decltype(d)>) finite = And(finite, IsFinite(Load(d, row + x)));
    return AllTrue(d, finite);
  }
  return true;
}

/// As sum_down.
template <class Tap, class Out>
HWY_NOINLINE void sum_sparse(std::span<const SparseTap<typename Tap::Lane>> taps,
                             Band<typename Tap::Lane, Out> band, Tile& tile) {
  const ScalableTag<typename Tap::Lane> d;
  constexpr std::ptrdiff_t kStep = kLanes<decltype(d)>;
  constexpr int kVectors = kLiveSums / 2;
  for (std::ptrdiff_t x = 0; x < band.count; x += kVectors * kStep) {
    for (int line = 0; line < kBand; ++line) {
      tile.prefetch(kVectors * kStep);
      typename Tap::V totals[kVectors];
      typename Tap::V runs[kVectors];
      for (int v = 0; v < kVectors; ++v) totals[v] = runs[v] = Zero(d);
      for (const auto& tap : taps) {
        const auto* from = band.in[line + tap.row] + x + tap.offset;
        const auto weight = Set(d, tap.weight);
        for (int v = 0; v < kVectors; ++v) runs[v] = Tap::add(runs[v], LoadU(d, from + v * kStep), weight);
        if (!tap.ends_run) continue;
        for (int v = 0; v < kVectors; ++v) {
          totals[v] = Add(totals[v], runs[v]);
          runs[v] = Zero(d);
        }
      }
      for (int v = 0; v < kVectors; ++v)
        Store(ConvertedTo<Out>()(totals[v]), Rebind<Out, decltype(d)>(), band.out[line] + x + v * kStep);
    }
  }
}

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
