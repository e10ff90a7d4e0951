// From rows of sums to rows of output, for each SIMD target.
#if defined(HALOTILE_CPU_FINISH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HALOTILE_CPU_FINISH_INL
#undef HALOTILE_CPU_FINISH_INL
#else
#define HALOTILE_CPU_FINISH_INL
#endif

#include <hwy/highway.h>

#include "kernels/plan.hpp"

namespace halotile::kernels::cpu::HWY_NAMESPACE {

template <class Sum>
struct RowOfSums {
  const Sum* first = nullptr;
  const Sum* second = nullptr;        ///< If there are two terms.
  const std::byte* source = nullptr;  ///< The input under the row.
  int count = 0;
};

template <class Sum>
using FinishRow = void (*)(const Linear& linear, const Scaling<Sum>& how, const RowOfSums<Sum>& row,
                           std::byte* out);

/// Scales, combines and rounds as `pass` says. `Sum` is its accumulator.
template <class Sum>
FinishRow<Sum> finisher_for(const Pass& pass);

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE

#endif
