#include "cases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>
#include <random>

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

constexpr std::array<Targets, 14> kTable{{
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
}};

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

Step step_of(const Member& member, const Border& border) {
  const int taps = member.taps;
  const int most = member.family == "correlate" ? limits::kKernelSide : limits::kSeparableTaps;
  if (taps < 1 || taps > most) {
    throw InvalidArgument(fmt::format("the size is {}, but must be from 1 to {}", taps, most));
  }
  if (member.family == "box") return Box{.size = {taps, taps}, .border = border};
  if (member.family == "correlate") return Correlate{.kernel = dense_kernel(taps), .border = border};
  if (taps % 2 == 0) {
    throw InvalidArgument(fmt::format(
        "a whole number is a size, which must be odd. For a sigma, write \"gaussian {}.0\"", taps));
  }
  // OpenCV's sigma for the size. Left at 0, it would pick tables of simpler weights.
  return Gaussian{.sigma = 0.15 * taps + 0.35, .size = {taps, taps}, .border = border};
}

std::vector<std::string> names_of(const Selection& selection) {
  std::vector<std::string> names;
  if (selection.names.empty()) {
    for (const Targets& row : kTable) names.emplace_back(row.name);
  }
  for (const std::string& wanted : selection.names) {
    const std::size_t before = names.size();
    for (const Targets& row : kTable) {
      if (matches(row.name, wanted)) names.emplace_back(row.name);
    }
    if (names.size() == before) names.push_back(wanted);
  }
  return names;
}

std::vector<std::string> default_types(std::string_view name) {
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
  if (family != "gaussian" && family != "box" && family != "correlate") return std::nullopt;
  int taps = 0;
  const auto [end, error] = std::from_chars(number.begin(), number.end(), taps);
  if (error != std::errc{} || end != number.end()) return std::nullopt;
  return Member{std::string(family), taps};
}

std::string name_of(const Member& member) { return fmt::format("{} {}", member.family, member.taps); }

Step step_of(std::string_view name, const Border& border) {
  constexpr std::string_view kUnsharp = "unsharp sigma ";
  try {
    if (name.starts_with(kUnsharp)) return parse_step("unsharp", name.substr(kUnsharp.size()), border);
    const auto member = member_of(name);
    const auto [filter, argument] = split_first_word(name);
    Step step = member ? step_of(*member, border) : parse_step(filter, argument, border);
    validate(step);
    return step;
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("--case \"{}\": {}", name, error.what()));
  }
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

std::optional<double> target_of(const Case& run) {
  const Targets* targets = targets_of(run.name);
  const auto* type = std::ranges::find(kTunedTypes, type_name(run.shape));
  const bool tuned_frame = Size{run.shape.width, run.shape.height} == kTunedFrame && run.offset == 0;
  if (targets == nullptr || type == kTunedTypes.end() || !tuned_frame) return std::nullopt;
  const double copies = targets->copies[type - kTunedTypes.begin()];
  return copies > 0 ? std::optional(copies) : std::nullopt;
}

bool matches(std::string_view name, std::string_view wanted) {
  return name == wanted || split_first_word(name).first == wanted;
}

void add_once(std::vector<Case>& cases, const Case& run) {
  validate(run.shape);
  if (run.shape.samples() > kMostSamples) {
    throw LimitExceeded(
        fmt::format("a frame of {} has {} samples, but the benchmark's limit is {}. Try a smaller --size",
                    to_string(run.shape), run.shape.samples(), kMostSamples));
  }
  if (std::ranges::find(cases, run) == cases.end()) cases.push_back(run);
}

std::vector<Case> select_cases(const Selection& selection) {
  std::vector<Case> cases;
  for (const std::string& name : names_of(selection)) {
    step_of(name, selection.border);  // A bad name is refused before the first row runs.
    for (const std::string& type : selection.types.empty() ? default_types(name) : selection.types) {
      add_once(cases, {name, shape_of(selection.size, type), selection.border, selection.offset});
    }
  }
  return cases;
}

}  // namespace halotile::bench
