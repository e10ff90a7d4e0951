#include "kernels/cpu/traits.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace halotile::kernels::cpu {
namespace {

const Linear& linear_of(const Pass& pass) { return std::get<Linear>(pass.operation); }

bool is_exact_on_u8(const Pass& pass) { return linear_of(pass).exact && pass.in.type == Type::u8; }

bool sums_to_256(std::span<const double> weights) {
  return std::ranges::min(weights) >= 0 && std::reduce(weights.begin(), weights.end()) == 256;
}

double gain_of(std::span<const double> weights) {
  return std::transform_reduce(weights.begin(), weights.end(), 0.0, std::plus(),
                               [](double weight) { return std::abs(weight); });
}

bool is_bell(std::span<const double> weights) {
  return weights.size() % 2 == 1 && std::equal(weights.begin(), weights.end(), weights.rbegin());
}

}  // namespace

bool is_8_bit_gaussian(const Pass& pass) {
  const Linear& linear = linear_of(pass);
  const Term& term = linear.terms.front();
  const Finish& finish = linear.finish;
  return is_exact_on_u8(pass) && pass.out.type == Type::u8 && linear.terms.size() == 1 && term.separable &&
         sums_to_256(term.across()) && sums_to_256(term.down()) && finish.half_up &&
         finish.scale == 0x1p-16 && finish.divisor == 1 && finish.offset == 0 &&
         std::isfinite(linear.sharpening.amount) && is_bell(term.across()) && is_bell(term.down());
}

bool is_integer_box(const Pass& pass) {
  const Linear& linear = linear_of(pass);
  return makes_no_nan(linear) && linear.combine == Combine::none && !linear.finish.half_up &&
         pass.in.type == pass.out.type &&
         std::ranges::all_of(linear.terms.front().weights, [](double weight) { return weight == 1; });
}

bool is_integer_mean(const Pass& pass) {
  const Finish& finish = linear_of(pass).finish;
  const Size size = linear_of(pass).terms.front().size;
  return is_integer_box(pass) && finish.offset == 0 &&
         finish.scale / finish.divisor == 1.0 / (size.width * size.height);
}

bool sums_fit_i16(const Pass& pass) {
  return weights_fit_i16(pass) && std::ranges::all_of(linear_of(pass).terms, [](const Term& term) {
           const double gain =
               term.separable ? gain_of(term.across()) * gain_of(term.down()) : gain_of(term.weights);
           return gain * highest_of(Type::u8) <= highest_of(Type::s16);
         });
}

bool weights_fit_i16(const Pass& pass) {
  return is_exact_on_u8(pass) && std::ranges::all_of(linear_of(pass).terms, [](const Term& term) {
           return std::ranges::all_of(
               term.weights, [](double weight) { return std::abs(weight) <= highest_of(Type::s16); });
         });
}

bool makes_no_nan(const Linear& linear) {
  const Scaling<float> how(linear.finish);
  return linear.exact && std::isfinite(how.scale) && std::isnormal(how.divisor) && std::isfinite(how.offset);
}

}  // namespace halotile::kernels::cpu
