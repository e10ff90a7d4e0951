// What the benchmark runs.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "halotile/filters.hpp"
#include "halotile/view.hpp"

namespace halotile::bench {

/// The frame that the targets are stated for.
inline constexpr Size kTunedFrame{3840, 2160};
/// Has a target, but is a row of the sweep only.
inline constexpr std::string_view kWideGaussian = "gaussian 50.0";

/// One step on one kind of frame.
struct Case {
  std::string name;  ///< As step_of takes it.
  Shape shape;
  Border border = {};
  int offset = 0;  ///< Bytes from an aligned address to the first pixel, in and out.

  friend bool operator==(const Case&, const Case&) = default;
};

/// A filter that is measured at many kernel sizes.
struct Member {
  std::string family;  ///< "gaussian", "box" or "correlate".
  int taps = 0;        ///< Per axis.
};

/// Reads a name such as "gaussian 5"; empty for a name of any other form.
std::optional<Member> member_of(std::string_view name);
std::string name_of(const Member& member);

/// A member of a family, "unsharp sigma S", or else a step in the command line's syntax.
/// Throws InvalidArgument.
Step step_of(std::string_view name, const Border& border);

/// "u8c3" and so on.
std::string type_name(const Shape& shape);
/// From "u8c3". Throws InvalidArgument.
Shape shape_of(Size size, std::string_view type);

/// The kernel sizes of a family that have targets.
std::vector<int> tuned_taps(std::string_view family);

/// The most that the case should take between device frames on an H100, in copies; empty if none is set.
std::optional<double> target_of(const Case& run);

struct Selection {
  std::vector<std::string> names;  ///< Cases, or first words of the table's; empty for the whole table.
  std::vector<std::string> types;  ///< Empty for those of the table.
  Size size = kTunedFrame;
  Border border = {};
  int offset = 0;
};

/// Whether `wanted` is the name, or its first word.
bool matches(std::string_view name, std::string_view wanted);

/// Appends `run` unless it is there. Throws InvalidArgument for a frame that is empty or too large.
void add_once(std::vector<Case>& cases, const Case& run);

/// Throws InvalidArgument for anything in the selection that cannot run.
std::vector<Case> select_cases(const Selection& selection);

}  // namespace halotile::bench
