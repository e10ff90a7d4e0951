#include "lib/pipeline/explain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <variant>

#include "halotile/registry.hpp"
#include "kernels/sampling.hpp"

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

template <class Weight>
std::string grid_of(std::string_view label, Size size, Weight weight) {
  std::string text;
  for (int y = 0; y < std::min(size.height, kMostRows); ++y) {
    text += line_of(y == 0 ? label : "", size.width, [&](int x) { return weight(x, y); });
  }
  if (size.height > kMostRows) text += fmt::format("{:14}and {} more rows\n", "", size.height - kMostRows);
  return text;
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
  return text + grid_of("weights:", term.size, [&](int x, int y) { return term.at(x, y); });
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

std::string window_of(const kernels::Extremum& filter) {
  const Size size = filter.size;
  std::string text =
      fmt::format("  window:     the {} of {}x{}, anchor {}x{}\n", filter.least ? "least" : "greatest",
                  size.width, size.height, filter.anchor.x, filter.anchor.y);
  if (!filter.mask.empty())
    text += grid_of("mask:", size, [&](int x, int y) { return filter.has({x, y}) ? 1.0 : 0.0; });
  return text + fmt::format("  border:     {}\n", to_string(filter.border));
}

std::string window_of(const kernels::Rank& rank) {
  return fmt::format("  window:     {0}x{0}, number {1} of {2} from the least\n  border:     {3}\n",
                     rank.side, rank.rank + 1, rank.side * rank.side, to_string(rank.border));
}

/// The settings of the passes that have no weights or window to show.
struct Settings {
  std::string operator()(const kernels::RangeMean& filter) const {
    return fmt::format("  window:     a disk of radius {}, {} taps\n  border:     {}\n", filter.radius,
                       filter.spatial.size(), to_string(filter.border));
  }
  std::string operator()(const kernels::EdgeTrace& trace) const {
    return fmt::format("  peaks:      of {}, weak above {:g} and strong above {:g}\n  border:     {}\n",
                       trace.squares ? "gx^2 + gy^2" : "|gx| + |gy|", trace.low, trace.high,
                       to_string(trace.border));
  }
  std::string operator()(const kernels::Cut& cut) const {
    return fmt::format("  white:      {} {}\n", cut.invert ? "up to" : "above",
                       cut.otsu ? "Otsu's threshold" : fmt::format("{:g}", cut.level));
  }
  std::string operator()(const kernels::Stretch& stretch) const {
    return fmt::format("  range:      0 to {:g}\n", stretch.white);
  }
  std::string operator()(const kernels::Resample& resample) const {
    constexpr std::array kKernels{"the nearest pixel",
                                  "linear",
                                  "cubic",
                                  "lanczos",
                                  "area",
                                  "area where it shrinks, linear where it grows",
                                  "1 4 6 4 1 at every second pixel",
                                  "1 4 6 4 1 on the doubled grid"};
    const kernels::Sampling& how = *resample.how;
    return fmt::format(
        "  kernel:     {}{}\n  border:     {}\n", kKernels.at(static_cast<std::size_t>(how.kernel)),
        how.then ? "; the next step's conversion is part of this pass" : "", to_string(how.border));
  }
  std::string operator()(const auto& /*operation*/) const { return {}; }
};

std::string heading_of(const kernels::Pass& pass, std::size_t number) {
  const auto name_of = [](int image) { return image == 0 ? "the input" : fmt::format("pass {}", image); };
  const char* const summary = std::visit(
      []<class Operation>(const Operation&) -> const char* {
        if constexpr (kernels::PointOperation<Operation>) return Operation::kSummary;
        if constexpr (std::is_same_v<Operation, kernels::Resample>) return "resamples";
        return std::is_same_v<Operation, kernels::Luma> ? "takes the luma" : "filters";
      },
      pass.operation);
  return fmt::format(" pass {}: {}, from {}{} to {}c{}\n", number, summary, name_of(pass.source),
                     pass.second ? " and " + name_of(pass.second->index) : "", to_string(pass.out.type),
                     pass.out.channels);
}

}  // namespace

std::string explain(std::span<const Step> steps, const Program& program, const ConstView& in, int threads) {
  std::string text = fmt::format("device: {} ({})\ninput: {} in {} memory\n", to_string(program.device()),
                                 program.hardware(threads), to_string(in.shape), to_string(in.memory));
  const std::span<const kernels::Pass> passes(program.passes());
  for (std::size_t i = 0; i < passes.size(); ++i) {
    const int step = passes[i].step;
    const auto of_step = std::ranges::equal_range(passes, step, {}, &kernels::Pass::step);
    if (&of_step.front() == &passes[i]) {
      text += fmt::format("step {} ({}): gives {}\n", step + 1, info_of(steps[step]).name,
                          to_string(shape_after(passes.first(i + of_step.size()), in.shape)));
    }
    if (of_step.size() > 1) text += heading_of(passes[i], i + 1);
    if (const auto* filter = std::get_if<Linear>(&passes[i].operation)) {
      for (const Term& term : filter->terms) text += weights_of(term);
      text += arithmetic_of(*filter);
    }
    if (const auto* filter = std::get_if<kernels::Extremum>(&passes[i].operation)) text += window_of(*filter);
    if (const auto* rank = std::get_if<kernels::Rank>(&passes[i].operation)) text += window_of(*rank);
    text += std::visit(Settings(), passes[i].operation);
    text += fmt::format("  route:      {}\n", program.route(i, in));
  }
  return text;
}

}  // namespace halotile
