#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/traits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/finish.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/finish-inl.hpp"
#include "kernels/cpu/packing-inl.hpp"
#include "kernels/cpu/sliding-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
namespace {

template <class Sum, class Out, Combine kCombine, bool kFinite = false>
void finish_row(const Linear& linear, const Scaling<Sum>& scaling, const RowOfSums<Sum>& row, std::byte* to) {
  const ScalableTag<Sum> d;
  const Rebind<float, decltype(d)> floats;
  // The copies stay in registers, whatever the stores may alias.
  const Scaling<Sum> how = scaling;
  const Sharpening mix = linear.sharpening;
  const Sum* first = row.first;
  Out* out = reinterpret_cast<Out*>(to);
  if constexpr (kCombine == Combine::unsharp) {
    map_row(d, reinterpret_cast<const Out*>(row.source), out, row.count,
            [=](const Out* in, std::ptrdiff_t x) HWY_ATTR {
              const auto blurred =
                  converted(floats, as_sample<Out>(d, finished(d, LoadU(d, first + x), how)));
              return as_sample<Out>(floats, sharpened(floats, load_as(floats, in), blurred, mix));
            });
  } else {
    map_to_samples<kFinite>(
        d, first, out, row.count, [=, second = row.second](const Sum* in, std::ptrdiff_t x) HWY_ATTR {
          if constexpr (kCombine == Combine::magnitude) {
            // Clang would otherwise take a root's own NaN for the one that is stored.
            return in_register(magnitude(LoadU(d, in), LoadU(d, second + x)));
          } else {
            const auto sum =
                kCombine == Combine::sum ? Add(LoadU(d, in), LoadU(d, second + x)) : LoadU(d, in);
            return finished(d, sum, how);
          }
        });
  }
}

}  // namespace

template <class Sum>
FinishRow<Sum> finisher_for(const Pass& pass) {
  const auto& linear = std::get<Linear>(pass.operation);
  return with_sample_type(pass.out.type, [&]<class Out>(Out) {
    if (linear.combine == Combine::sum) return &finish_row<Sum, Out, Combine::sum>;
    if (linear.combine == Combine::unsharp) return &finish_row<Sum, Out, Combine::unsharp>;
    if constexpr (std::is_same_v<Sum, float>) {
      if (linear.combine == Combine::magnitude) return &finish_row<Sum, Out, Combine::magnitude>;
      if (makes_no_nan(linear)) return &finish_row<Sum, Out, Combine::none, true>;
    }
    return &finish_row<Sum, Out, Combine::none>;
  });
}

template FinishRow<std::int32_t> finisher_for(const Pass&);
template FinishRow<float> finisher_for(const Pass&);
template FinishRow<double> finisher_for(const Pass&);

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
