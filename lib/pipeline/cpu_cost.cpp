#include "lib/pipeline/cpu_cost.hpp"

#include <algorithm>
#include <variant>

#include "kernels/cpu/rank.hpp"
#include "kernels/cpu/traits.hpp"
#include "kernels/extremum.hpp"
#include "kernels/warping.hpp"

namespace halotile {
namespace {

// Midway between a Zen 5 core and a Sapphire Rapids hyperthread.
constexpr double kSample = 0.3e-9;
constexpr double kMultiplyAdd = 0.012e-9;
constexpr double kWeight = 0.25e-9;  // Of a tap of the bilateral filter.

double seconds_of_taps(const kernels::Linear& filter) {
  double taps = 0;
  for (const kernels::Term& term : filter.terms) {
    const bool is_box = term.separable && std::ranges::count(term.weights, 1.0) == std::ssize(term.weights);
    const double shared = !is_box ? 1 : filter.exact ? 0 : 0.25;
    const auto all = std::ssize(term.weights);
    const auto sparse = kernels::cpu::kSparseTapCost * (all - std::ranges::count(term.weights, 0.0));
    taps += shared * static_cast<double>(term.separable ? all : std::min(all, sparse));
  }
  return taps * kMultiplyAdd *
         (filter.accumulator == kernels::Accumulator::f64 ? 2
          : filter.exact                                  ? 0.75
                                                          : 1);
}

/// A mask takes two maxima for each of its runs, and a rectangle about eight in all.
double seconds_of_maxima(const kernels::Extremum& filter, Type type) {
  constexpr double kByte = 0.008e-9;
  const Rect all{0, 0, filter.size.width, filter.size.height};
  const std::size_t runs = filter.mask.empty() ? 4 : runs_of(filter, all, kernels::Along::rows).size();
  return size_of(type) * (kSample / 4 + 2 * kByte * static_cast<double>(runs));
}

double seconds_of_selection(const kernels::Rank& rank, Type type) {
  constexpr double kCycle = 0.25e-9;
  constexpr int kVectorBytes = 48;
  return kCycle * std::min(kernels::cpu::network_cycles(rank, type, kVectorBytes),
                           kernels::cpu::histogram_cycles(rank, type));
}

}  // namespace

double core_seconds_per_sample(const kernels::Pass& pass) {
  if (const auto* linear = std::get_if<kernels::Linear>(&pass.operation))
    return kSample + seconds_of_taps(*linear);
  if (const auto* extremum = std::get_if<kernels::Extremum>(&pass.operation))
    return seconds_of_maxima(*extremum, pass.in.type);
  if (const auto* rank = std::get_if<kernels::Rank>(&pass.operation))
    return seconds_of_selection(*rank, pass.in.type);
  if (const auto* mean = std::get_if<kernels::RangeMean>(&pass.operation))
    return kSample +
           static_cast<double>(mean->spatial.size()) * (kWeight / pass.in.channels + 6 * kMultiplyAdd);
  if (const kernels::Sampling* how = kernels::sampling_of(pass); how != nullptr && how->is_warp())
    return kSample * (1 + kernels::warp_taps(how->kernel));
  const auto* cut = std::get_if<kernels::Cut>(&pass.operation);
  if (cut != nullptr && !cut->otsu) return size_of(pass.in.type) * kSample / 4;
  if (std::holds_alternative<kernels::Luma>(pass.operation)) return size_of(pass.in.type) * kSample / 4;
  if (std::holds_alternative<kernels::EdgeTrace>(pass.operation)) return 5 * kSample;
  return kSample;
}

}  // namespace halotile
