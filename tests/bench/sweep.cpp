#include "sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>

namespace halotile::bench {
namespace {

constexpr double kAllowance = 1.5;
constexpr double kUnalignedAllowance = 2;
constexpr double kSixteenBitAllowance = 4;  // Twice the cost of a float sample, in half the bytes.
constexpr int kAlignedBytes = 16;
constexpr Size kSmallFrame{640, 480};
constexpr Size kHugeFrame{16384, 16384};
constexpr Size kLaunchOnlyFrame{16, 16};

struct Derived {
  std::string_view name;
  std::string_view like;  // The member of a family with the same window.
  int term_taps = 0;      // Across, in all its terms, if it is a 2-D kernel that is a sum of separable ones.
};

constexpr auto kDerivatives = std::to_array<Derived>({
    {"sobel x", "gaussian 3"},
    {"sobel y", "gaussian 3"},
    {"sobel xy,size=5", "gaussian 5"},
    {"sobel x,size=7", "gaussian 7"},
    {"scharr x", "gaussian 3"},
    {"laplacian 1", "correlate 3"},
    {"laplacian 3", "correlate 3"},
    {"laplacian 5", "correlate 5"},
    {"gradient sobel", "gaussian 3"},
    {"gradient scharr", "gaussian 3"},
    {"log 2", "gaussian 17", 17 + 17},
    {"dog 1,sigma2=2", "gaussian 17", 9 + 17},
    {"sharpen", "correlate 3"},
    {"emboss", "correlate 3"},
    {"erode 3", "dilate 3"},
    {"erode 15", "dilate 15"},
    {"erode 63", "dilate 63"},
});

/// A filter whose time may grow only so fast with its window's side.
struct Growth {
  std::string_view family;
  std::array<std::string_view, 3> types;
  std::span<const int> sides;
  double (*work)(double side);
};

constexpr int kSmallestSide = 3;
constexpr std::array kMedianSides{5, 7, 9, 11, 13, 15, 17, 21, 25, 31, 51, 101};
constexpr std::array kErosionSides{5, 9, 17, 31, 51, 101};
constexpr auto kGrowths = std::to_array<Growth>({
    {"median", {"u8c1", "u16c1", "f32c1"}, kMedianSides, [](double side) { return side; }},
    {"erode", {"u8c1", "u8c3", "f32c1"}, kErosionSides, [](double side) { return std::log(side); }},
});

using Names = std::vector<std::string_view>;

std::vector<Case> every_case(Size frame) {
  std::vector<Case> cases;
  const auto add = [&](const Names& names, const Names& types, Size size, std::optional<Border> border = {},
                       int offset = 0) {
    for (const std::string_view name : names) {
      for (const std::string_view type : types) {
        cases.push_back({std::string(name), shape_of(size, type), border, offset});
      }
    }
  };
  const Names usual_types{"u8c1", "u8c3", "f32c1"};
  const Names typical{"gaussian 5", "gaussian 31", "box 15", "correlate 5", "dilate 15"};

  for (int taps = 3; taps <= 65; taps += 2) {
    add({name_of({"gaussian", taps})}, usual_types, frame);
    add({name_of({"box", taps}), name_of({"correlate", taps})}, {"u8c1", "f32c1"}, frame);
  }
  for (const int taps : {5, 7, 9, 11, 13, 21, 31, 33, 35, 45, 81, 101})
    add({name_of({"dilate", taps})}, usual_types, frame);
  add({"gaussian 9", "gaussian 33", "box 9", "box 33", "correlate 9", "correlate 17"}, {"u8c3", "u8c4"},
      frame);
  add({"gaussian 21", "gaussian 43", "gaussian 65"}, {"f32c3", "f32c4"}, frame);
  add(typical, {"u16c1", "u16c3", "s16c1", "u8c2", "f32c2", "f32c3"}, frame);
  add({"gaussian 63", "box 63", "correlate 15"}, {"u16c1", "s16c1", "u8c2"}, frame);
  for (const Border::Mode mode : {Border::reflect, Border::replicate, Border::wrap, Border::constant}) {
    add({"gaussian 31", "correlate 5"}, usual_types, frame, Border{mode});
  }
  for (const int width : {1023, 4097}) {
    const std::int64_t height = std::int64_t{frame.width} * frame.height / width;
    add(typical, usual_types, {width, static_cast<int>(std::clamp<std::int64_t>(height, 1, 1 << 20))});
  }
  add(typical, {"u8c1", "u8c3", "u8c4"}, frame, {}, 1);
  add(typical, {"f32c1"}, frame, {}, 4);
  for (const Growth& growth : kGrowths) {
    for (const int side : growth.sides)
      add({name_of({std::string(growth.family), side})}, {growth.types.begin(), growth.types.end()}, frame);
  }
  for (const Derived& derivative : kDerivatives) add({derivative.name}, usual_types, frame);
  add({kWideGaussian}, {"u8c1", "u8c3", "u8c4"}, frame);
  if (frame == kTunedFrame) {
    add(typical, usual_types, kSmallFrame);
    add(typical, {"u8c1"}, kHugeFrame);
    add({"gaussian 5"}, {"u8c3", "f32c1"}, kHugeFrame);
  }
  return cases;
}

Shape output_of(const Case& run) { return Pipeline{step_of(run.name, run.border)}.output_of(run.shape); }

double bytes_moved(const Case& run) {
  return static_cast<double>(bytes_of(run.shape) + bytes_of(output_of(run)));
}

double allowance_of(const Case& run) {
  if (size_of(run.shape.type) == 2) return kSixteenBitAllowance;
  const bool aligned = run.offset % kAlignedBytes == 0 && run.shape.row_bytes() % kAlignedBytes == 0;
  return aligned ? kAllowance : kUnalignedAllowance;
}

struct Neighbour {
  Case run;
  double work = 1;  // Of the case per byte, as a multiple of this one's.
  double allowance = 1;
};

std::optional<Neighbour> smallest_window_of(const Case& run) {
  for (const Growth& growth : kGrowths) {
    const std::string family(growth.family);
    for (const int side : growth.sides) {
      if (run.name != name_of({family, side})) continue;
      const Case smallest{name_of({family, kSmallestSide}), run.shape};
      return Neighbour{smallest, growth.work(side) / growth.work(kSmallestSide)};
    }
  }
  return std::nullopt;
}

std::optional<Neighbour> neighbour_of(const Case& run, Size frame) {
  if (auto smallest = smallest_window_of(run)) return smallest;
  const auto* derivative = std::ranges::find(kDerivatives, run.name, &Derived::name);
  const auto member = member_of(derivative == kDerivatives.end() ? run.name : derivative->like);
  if (!member) return std::nullopt;
  const int taps = std::ranges::min(tuned_taps(member->family), {}, [&](int tuned) {
    return std::abs(std::log(static_cast<double>(tuned) / member->taps));
  });
  Shape shape{frame.width, frame.height, 1, Type::f32};
  if (run.shape.type == Type::u8 && output_of(run).type != Type::f32) {
    shape = {frame.width, frame.height, run.shape.channels == 2 ? 3 : run.shape.channels, Type::u8};
  }
  double work = member->family == "correlate" ? std::pow(static_cast<double>(member->taps) / taps, 2) : 1;
  if (derivative != kDerivatives.end() && derivative->term_taps > 0)
    work = static_cast<double>(derivative->term_taps) / taps;
  return Neighbour{{name_of({member->family, taps}), shape}, work, allowance_of(run)};
}

void add_after_neighbours(std::vector<Case>& cases, const Case& run, Size frame) {
  const auto neighbour = neighbour_of(run, frame);
  if (neighbour && neighbour->run != run) add_after_neighbours(cases, neighbour->run, frame);
  add_once(cases, run);
}

bool selected(const Case& run, const Selection& selection) {
  const auto names_it = [&](const std::string& wanted) { return matches(run.name, wanted); };
  const auto types_it = [&](const std::string& type) {
    return shape_of({run.shape.width, run.shape.height}, type) == run.shape;
  };
  return (selection.names.empty() || std::ranges::any_of(selection.names, names_it)) &&
         (selection.types.empty() || std::ranges::any_of(selection.types, types_it));
}

}  // namespace

std::vector<Case> sweep_cases(const Selection& selection) {
  std::vector<Case> cases;
  const Size size = selection.size.value_or(kTunedFrame);
  for (const Case& run : every_case(size)) {
    if (selected(run, selection)) add_after_neighbours(cases, run, size);
  }
  if (cases.empty()) {
    throw InvalidArgument("no row of the sweep has that --case and --type. Try them without --sweep");
  }
  return cases;
}

Row Sweep::measure(const Case& run) {
  Row row = bench_.measure(run);
  const auto neighbour = neighbour_of(run, tuned_frame_);
  measured_.push_back({run, row.us});
  if (!neighbour || neighbour->run == run) return row;
  row.target.reset();  // The neighbour is the measure here.
  const auto tuned = std::ranges::find(measured_, neighbour->run, &Measured::run);
  if (tuned == measured_.end()) return row;  // Its result was wrong.

  double us = row.us;
  if (tuned_frame_ == kTunedFrame && Size{run.shape.width, run.shape.height} == kSmallFrame) {
    const Case launch_only{run.name, shape_of(kLaunchOnlyFrame, row.type)};
    us = std::max(us - bench_.measure(launch_only).us, 0.0);
  }
  const double cost = us / bytes_moved(run) / neighbour->work / (tuned->us / bytes_moved(tuned->run));
  row.relative = {fmt::format("{} {}", tuned->run.name, type_name(tuned->run.shape)), cost,
                  neighbour->allowance};
  return row;
}

}  // namespace halotile::bench
