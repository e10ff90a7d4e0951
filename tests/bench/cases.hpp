// What the benchmark runs.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "halotile/pipeline.hpp"

namespace halotile::bench {

/// The frame that the targets are stated for.
inline constexpr Size kTunedFrame{3840, 2160};
/// Has a target, but is a row of the sweep only.
inline constexpr std::string_view kWideGaussian = "gaussian 50.0";

/// A step, or a chain of them, on one kind of frame.
struct Case {
  std::string name;  ///< As pipeline_of takes it.
  Shape shape;
  std::optional<Border> border = {};  ///< The step's own default unless given.
  int offset = 0;                     ///< Bytes from an aligned address to the first pixel, in and out.

  friend bool operator==(const Case&, const Case&) = default;
};

/// A filter that is measured at many kernel sizes.
struct Member {
  std::string family;  ///< "gaussian", "box", "correlate" or "dilate".
  int taps = 0;        ///< Per axis.
};

/// Reads a name such as "gaussian 5"; empty for a name of any other form.
std::optional<Member> member_of(std::string_view name);
std::string name_of(const Member& member);

/// A member of a family, "unsharp sigma S", "dilate disk N", a sampling row with any method, or else a step
/// in the command line's syntax. Throws InvalidArgument.
Step step_of(std::string_view name, const std::optional<Border>& border);

/// One such step, or several with " | " between them, after the words that feeding_of reads.
Pipeline pipeline_of(std::string_view name, const std::optional<Border>& border);

/// The case's frame, or half of it for "resize from 1080p METHOD".
Shape input_of(const Case& run);

/// "u8c3" and so on.
std::string type_name(const Shape& shape);
/// From "u8c3". Throws InvalidArgument.
Shape shape_of(Size size, std::string_view type);

/// The kernel sizes of a family that have targets.
std::vector<int> tuned_taps(std::string_view family);

/// The most that the case should take on an H100, in copies of that time; empty if none is set.
std::optional<double> target_of(const Case& run, double copy_us);

struct Selection {
  std::vector<std::string> names;  ///< Cases, groups, or first words of the table's; empty for all of it.
  std::vector<std::string> types;  ///< Empty for those of the table.
  std::optional<Size> size = {};   ///< Each row's own unless given.
  std::optional<Border> border = {};
  int offset = 0;
};

/// "linear", "nonlinear", "sampling", "chained" or "embedding".
std::string_view group_of(std::string_view name);

/// Whether `wanted` is the name, its first word or its group.
bool matches(std::string_view name, std::string_view wanted);

/// Appends `run` unless it is there. Throws InvalidArgument for a frame that is empty or too large.
void add_once(std::vector<Case>& cases, const Case& run);

/// Throws InvalidArgument for anything in the selection that cannot run.
std::vector<Case> select_cases(const Selection& selection);

}  // namespace halotile::bench
