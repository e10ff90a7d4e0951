// The registry's entries. Each parameter is tied to a member of its step's struct.
#pragma once

#include <any>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "halotile/registry.hpp"

namespace halotile::registry {

/// `parse`, `print` and `check` throw Refusal.
struct Parameter {
  ParameterInfo info;
  std::function<void(Step&, std::string_view)> parse;
  std::function<std::string(const Step&)> print;
  std::function<void(const Step&)> check;
  /// The value in its own type, for callers that have no text.
  std::function<std::any(const Step&)> get;
  std::function<void(Step&, const std::any&)> set;
};

/// When a filter equals OpenCV's bit for bit.
enum class Match : std::uint8_t {
  gaussian,
  box,
  integer_kernel,
  integer_grid,
  unsharp,
  luma,
  rounded,
  bilateral,
  guided,
  canny,
  threshold,
  adaptive,
  normalize,
  resize,
  pyramid,
  warp,
  exact
};

struct Entry {
  FilterInfo info;
  Step defaults;
  std::vector<Parameter> parameters;
  Match match = Match::rounded;
  /// The rules that tie several parameters together.
  std::function<void(const Step&)> check;
};

/// In the order of Step's alternatives.
const std::vector<Entry>& table();

}  // namespace halotile::registry
