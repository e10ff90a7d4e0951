#include "cases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>
#include <random>
#include <ranges>

#include "feeding.hpp"
#include "halotile/error.hpp"
#include "halotile/limits.hpp"
#include "halotile/registry.hpp"

namespace halotile::bench {
namespace {

constexpr std::int64_t kMostSamples = std::int64_t{1} << 30;  // A check holds five such frames.
constexpr std::array<std::string_view, 4> kTunedTypes{"u8c1", "u8c3", "u8c4", "f32c1"};

struct Targets {
  std::string_view name;
  std::array<double, kTunedTypes.size()> copies;  // 0 where the type is not a row.
};

constexpr auto kTable = std::to_array<Targets>({
    {"gaussian 3", {1.2, 1.2, 1.2, 1.1}},
    {"gaussian 5", {1.25, 1.25, 1.25, 1.2}},
    {"gaussian 15", {1.35, 1.5, 1.5, 1.3}},
    {"gaussian 31", {1.35, 1.7, 1.7, 1.8}},
    {"gaussian 63", {2, 2.5, 2.5, 3}},
    {"box 5", {1.25, 1.25, 1.25, 1.2}},
    {"box 15", {1.35, 1.5, 1.5, 1.3}},
    {"box 63", {2, 2, 2, 2}},
    {"correlate 3", {1.25, 1.25, 1.25, 1.1}},
    {"correlate 5", {1.5, 1.8, 1.8, 1.25}},
    {"correlate 7", {2, 2.5, 2.5, 1.4}},
    {"correlate 15", {3.5, 4.5, 4.5, 3.2}},
    {"correlate 31", {8, 10, 10, 13}},
    {"unsharp sigma 2", {1.6, 1.6, 0, 0}},
    {"median 3", {1.4, 1.4, 1.4, 1.2}},
    {"median 5", {3, 3.5, 3.5, 2}},
    {"median 7", {5, 6, 6, 4}},
    {"median 15", {30, 35, 35, 20}},
    {"dilate 3", {1.2, 1.2, 1.2, 1.15}},
    {"dilate 15", {1.8, 1.8, 1.8, 1.4}},
    {"dilate 63", {3, 3, 3, 2.5}},
    {"dilate disk 15", {4, 4, 4, 2.5}},
    {"bilateral 5", {3.5, 2.5, 0, 1.6}},
    {"bilateral 9", {11, 7, 0, 5}},
    {"bilateral 15", {32, 20, 0, 14}},
    {"resize from 1080p linear", {1.5, 1.2, 1.1, 0.8}},
    {"resize from 1080p cubic", {2, 1.6, 1.5, 1}},
    {"resize from 1080p lanczos", {3, 2.5, 2.2, 1.4}},
    {"resize to 720p area", {0.9, 0.7, 0.7, 0.7}},
    {"rotate 30 linear", {2.5, 1.9, 1.5, 1.25}},
    {"rotate 30 cubic", {5, 5, 2.8, 2}},
});

// Timed beside their own steps one by one, on RGB.
constexpr std::string_view kThen = " | ";
constexpr auto kChains =
    std::to_array<std::string_view>({"gray | gaussian 1.4 | gradient sobel | threshold 100",
                                     "median 3 | unsharp 1.5", "gray | gaussian 1.0 | adaptive 15 | open 3"});

// Timed beside the least that handing such frames over can take, on RGB.
struct Embedding {
  std::string_view name;
  Size size;
  double copies;
  double more_us = 0;
};

constexpr auto kEmbeddings = std::to_array<Embedding>({{"call gaussian 5", {64, 64}, 1, 3},
                                                       {"batch 256 gaussian 5", {224, 224}, 2},
                                                       {"mixed batch 256 gaussian 5", {224, 224}, 2},
                                                       {"stream gaussian 5", kTunedFrame, 1 / 0.85}});

Size own_size(std::string_view name) {
  const auto kind_of = [](const Embedding& row) { return feeding_of(row.name).kind; };
  const auto* row = std::ranges::find(kEmbeddings, feeding_of(name).kind, kind_of);
  return row == kEmbeddings.end() ? kTunedFrame : row->size;
}

// Each is followed by a method. On frames of other sizes they keep their ratios.
constexpr std::string_view kDoubling = "resize from 1080p ";
constexpr auto kWithMethod = std::to_array<std::array<std::string_view, 3>>(
    {{kDoubling, "resize", "200%"}, {"resize to 720p ", "resize", "100/3%"}, {"rotate 30 ", "rotate", "30"}});

constexpr auto kSamplingSteps = std::to_array<std::string_view>(
    {"resize", "pyr-down", "pyr-up", "rotate", "affine", "perspective", "remap", "crop", "flip"});

constexpr auto kNonlinearSteps = std::to_array<std::string_view>(
    {"erode", "dilate", "open", "close", "tophat", "blackhat", "outline", "median", "percentile", "bilateral",
     "guided", "canny", "threshold", "adaptive", "normalize"});

constexpr Targets kWideTargets{kWideGaussian, {12, 12, 12, 0}};

const Targets* targets_of(std::string_view name) {
  if (name == kWideGaussian) return &kWideTargets;
  const auto* found = std::ranges::find(kTable, name, &Targets::name);
  return found == kTable.end() ? nullptr : found;
}

std::pair<std::string_view, std::string_view> split_first_word(std::string_view text) {
  const std::size_t space = text.find(' ');
  if (space == std::string_view::npos) return {text, {}};
  return {text.substr(0, space), text.substr(space + 1)};
}

// Random weights, so that no shortcut for zeros, integers, symmetry or low rank applies.
Kernel dense_kernel(int taps) {
  std::minstd_rand random(taps);
  random.discard(8);
  std::vector<double> weights(static_cast<std::size_t>(taps) * taps);
  for (double& weight : weights) weight = 0.5 + static_cast<double>(random()) / std::minstd_rand::max();
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= sum;
  return {{taps, taps}, std::move(weights)};
}

Step step_of(const Member& member, const std::optional<Border>& given) {
  const int taps = member.taps;
  const bool is_grid = member.family == "correlate" || member.family == "dilate";
  const int most = is_grid ? limits::kKernelSide : limits::kSeparableTaps;
  if (taps < 1 || taps > most) {
    throw InvalidArgument(fmt::format("the size is {}, but must be from 1 to {}", taps, most));
  }
  if (member.family == "dilate") return parse_step("dilate", std::to_string(taps), given);
  const Border border = given.value_or(Border{});
  if (member.family == "box") return Box{.size = {taps, taps}, .border = border};
  if (member.family == "correlate") return Correlate{.kernel = dense_kernel(taps), .border = border};
  if (taps % 2 == 0) {
    throw InvalidArgument(fmt::format(
        "a whole number is a size, which must be odd. For a sigma, write \"gaussian {}.0\"", taps));
  }
  // OpenCV's sigma for the size. Left at 0, it would pick tables of simpler weights.
  return Gaussian{.sigma = 0.15 * taps + 0.35, .size = {taps, taps}, .border = border};
}

/// Those of `halotile help`, other than the ones that would read as a row with a target.
void add_examples(std::vector<std::string>& names) {
  for (const FilterInfo& filter : filters()) {
    for (const std::string& example : filter.examples) {
      std::string name =
          example.empty() ? std::string(filter.name) : fmt::format("{} {}", filter.name, example);
      if (!member_of(name)) names.push_back(std::move(name));
    }
  }
}

std::vector<std::string> names_of(const Selection& selection) {
  std::vector<std::string> known;
  known.reserve(std::size(kTable) + kChains.size() + kEmbeddings.size());
  for (const Targets& row : kTable) known.emplace_back(row.name);
  known.insert(known.end(), kChains.begin(), kChains.end());
  for (const Embedding& row : kEmbeddings) known.emplace_back(row.name);
  if (selection.names.empty()) return known;
  std::vector<std::string> names;
  for (const std::string& wanted : selection.names) {
    const std::size_t before = names.size();
    if (wanted == "examples") add_examples(names);
    for (const std::string& name : known) {
      if (matches(name, wanted)) names.push_back(name);
    }
    if (names.size() == before) names.push_back(wanted);
  }
  return names;
}

std::vector<std::string> default_types(std::string_view name) {
  if (group_of(name) == "chained" || group_of(name) == "embedding") return {"u8c3"};
  const Targets* targets = targets_of(name);
  std::vector<std::string> types;
  for (std::size_t i = 0; i < kTunedTypes.size(); ++i) {
    if (targets == nullptr || targets->copies[i] > 0) types.emplace_back(kTunedTypes[i]);
  }
  return types;
}

}  // namespace

std::optional<Member> member_of(std::string_view name) {
  const auto [family, number] = split_first_word(name);
  if (family != "gaussian" && family != "box" && family != "correlate" && family != "dilate")
    return std::nullopt;
  int taps = 0;
  const auto [end, error] = std::from_chars(number.begin(), number.end(), taps);
  if (error != std::errc{} || end != number.end()) return std::nullopt;
  return Member{std::string(family), taps};
}

std::string name_of(const Member& member) { return fmt::format("{} {}", member.family, member.taps); }

Step step_of(std::string_view name, const std::optional<Border>& border) {
  constexpr std::string_view kUnsharp = "unsharp sigma ";
  constexpr std::string_view kDisk = "dilate disk ";
  try {
    if (name.starts_with(kDisk))
      return parse_step("dilate", std::string(name.substr(kDisk.size())) + ",shape=ellipse", border);
    if (name.starts_with(kUnsharp)) return parse_step("unsharp", name.substr(kUnsharp.size()), border);
    for (const auto& [start, filter, value] : kWithMethod) {
      if (name.starts_with(start))
        return parse_step(filter, fmt::format("{},method={}", value, name.substr(start.size())), border);
    }
    const auto member = member_of(name);
    const auto [filter, argument] = split_first_word(name);
    if (filter == "bilateral" && !argument.contains(','))
      return parse_step(filter, fmt::format("3,range=30,size={}", argument), border);
    Step step = member ? step_of(*member, border) : parse_step(filter, argument, border);
    validate(step);
    return step;
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("--case \"{}\": {}", name, error.what()));
  }
}

Pipeline pipeline_of(std::string_view name, const std::optional<Border>& border) {
  std::vector<Step> steps;
  for (const auto part : std::views::split(feeding_of(name).steps, kThen))
    steps.push_back(step_of({part.begin(), part.end()}, border));
  if (steps.empty()) throw InvalidArgument("--case is empty. Try --case gaussian");
  return Pipeline(std::move(steps));
}

Shape input_of(const Case& run) {
  Shape input = run.shape;
  if (!feeding_of(run.name).steps.starts_with(kDoubling)) return input;
  input.width = (input.width + 1) / 2;
  input.height = (input.height + 1) / 2;
  return input;
}

std::string type_name(const Shape& shape) {
  return fmt::format("{}c{}", to_string(shape.type), shape.channels);
}

Shape shape_of(Size size, std::string_view type) {
  for (const Type sample : {Type::u8, Type::u16, Type::s16, Type::f32}) {
    for (int channels = 1; channels <= limits::kChannels; ++channels) {
      const Shape shape{size.width, size.height, channels, sample};
      if (type_name(shape) == type) return shape;
    }
  }
  throw InvalidArgument(fmt::format(
      "--type is \"{}\", but must be u8, u16, s16 or f32 followed by c1 to c4. Try --type u8c3", type));
}

std::vector<int> tuned_taps(std::string_view family) {
  std::vector<int> taps;
  for (const Targets& row : kTable) {
    const auto member = member_of(row.name);
    if (member && member->family == family) taps.push_back(member->taps);
  }
  return taps;
}

std::optional<double> target_of(const Case& run, double copy_us) {
  if (const auto* row = std::ranges::find(kEmbeddings, run.name, &Embedding::name);
      row != kEmbeddings.end()) {
    if (run.shape != shape_of(row->size, "u8c3") || run.offset != 0) return std::nullopt;
    return row->copies + row->more_us / copy_us;
  }
  const Targets* targets = targets_of(run.name);
  const auto* type = std::ranges::find(kTunedTypes, type_name(run.shape));
  const bool tuned_frame = Size{run.shape.width, run.shape.height} == kTunedFrame && run.offset == 0;
  if (targets == nullptr || type == kTunedTypes.end() || !tuned_frame) return std::nullopt;
  const double copies = targets->copies[type - kTunedTypes.begin()];
  return copies > 0 ? std::optional(copies) : std::nullopt;
}

std::string_view group_of(std::string_view name) {
  if (feeding_of(name).kind != Feeding::frame) return "embedding";
  if (name.contains(kThen)) return "chained";
  if (std::ranges::contains(kSamplingSteps, split_first_word(name).first)) return "sampling";
  return std::ranges::contains(kNonlinearSteps, split_first_word(name).first) ? "nonlinear" : "linear";
}

bool matches(std::string_view name, std::string_view wanted) {
  const std::string_view group = group_of(name);
  return name == wanted || group == wanted || (group != "chained" && split_first_word(name).first == wanted);
}

void add_once(std::vector<Case>& cases, const Case& run) {
  const Shape frame = stacked(run.shape, feeding_of(run.name));
  if (frame.samples() > kMostSamples) {
    throw LimitExceeded(
        fmt::format("a frame of {} has {} samples, but the benchmark's limit is {}. Try a smaller --size",
                    to_string(frame), frame.samples(), kMostSamples));
  }
  if (!std::ranges::contains(cases, run)) cases.push_back(run);
}

std::vector<Case> select_cases(const Selection& selection) {
  std::vector<Case> cases;
  for (const std::string& name : names_of(selection)) {
    pipeline_of(name, selection.border);  // A bad name is refused before the first row runs.
    for (const std::string& type : selection.types.empty() ? default_types(name) : selection.types) {
      const Size size = selection.size.value_or(own_size(name));
      add_once(cases, {name, shape_of(size, type), selection.border, selection.offset});
    }
  }
  return cases;
}

}  // namespace halotile::bench
