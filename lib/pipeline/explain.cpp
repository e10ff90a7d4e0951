#include "lib/pipeline/explain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <variant>

#include "halotile/registry.hpp"

namespace halotile {
namespace {

using kernels::Linear;
using kernels::Term;

constexpr int kMostColumns = 65;
constexpr int kMostRows = 15;

template <class Weight>
std::string line_of(std::string_view label, int count, Weight weight) {
  std::string text = fmt::format("  {:<11}", label);
  for (int i = 0; i < std::min(count, kMostColumns); ++i) text += fmt::format(" {:.7g}", weight(i));
  if (count > kMostColumns) text += fmt::format(" and {} more", count - kMostColumns);
  return text + '\n';
}

std::string weights_of(const Term& term) {
  const int width = term.size.width;
  const int height = term.size.height;
  std::string text = fmt::format("  kernel:     {}x{}{}, anchor {}x{}\n", width, height,
                                 term.separable ? " separable" : "", term.anchor.x, term.anchor.y);
  if (term.separable) {
    return text + line_of("across:", width, [&](int i) { return term.across()[i]; }) +
           line_of("down:", height, [&](int i) { return term.down()[i]; });
  }
  for (int y = 0; y < std::min(height, kMostRows); ++y) {
    text += line_of(y == 0 ? "weights:" : "", width, [&](int x) { return term.at(x, y); });
  }
  if (height > kMostRows) text += fmt::format("{:14}and {} more rows\n", "", height - kMostRows);
  return text;
}

std::string arithmetic_of(const Linear& filter) {
  constexpr std::array kJoins{"", ", the two kernels added", ", the magnitude of the two kernels",
                              ", then mixed with the input"};
  const kernels::Finish& finish = filter.finish;
  std::string text = filter.exact                                      ? "exact integer sums"
                     : filter.accumulator == kernels::Accumulator::f64 ? "f64 sums"
                                                                       : "f32 sums";
  if (filter.dropped_bits > 0)
    text += fmt::format(", {} bits dropped between the passes", filter.dropped_bits);
  if (finish.scale != 1 || finish.divisor != 1) {
    text += fmt::format(", divided by {:.10g}", finish.divisor / finish.scale);
  }
  if (finish.offset != 0) text += fmt::format(", plus {:g}", finish.offset);
  return fmt::format("  arithmetic: {}{}\n  border:     {}\n", text,
                     kJoins.at(static_cast<std::size_t>(filter.combine)), to_string(filter.border));
}

}  // namespace

std::string explain(std::span<const Step> steps, const Program& program, const ConstView& in, int threads) {
  std::string text = fmt::format("device: {} ({})\ninput: {} in {} memory\n", to_string(program.device()),
                                 program.hardware(threads), to_string(in.shape), to_string(in.memory));
  const std::span<const kernels::Pass> passes(program.passes());
  for (std::size_t i = 0; i < passes.size(); ++i) {
    text += fmt::format("step {} ({}): gives {}\n", i + 1, info_of(steps[i]).name,
                        to_string(shape_after(passes.first(i + 1), in.shape)));
    if (const auto* filter = std::get_if<Linear>(&passes[i].operation)) {
      for (const Term& term : filter->terms) text += weights_of(term);
      text += arithmetic_of(*filter);
    }
    text += fmt::format("  route:      {}\n", program.route(i, in));
  }
  return text;
}

}  // namespace halotile
