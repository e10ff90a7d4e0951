// The registry's entries. Each parameter is tied to a member of its step's struct.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "halotile/registry.hpp"

namespace halotile::registry {

/// All three throw Refusal.
struct Parameter {
  ParameterInfo info;
  std::function<void(Step&, std::string_view)> parse;
  std::function<std::string(const Step&)> print;
  std::function<void(const Step&)> check;
};

/// When a filter equals OpenCV's bit for bit.
enum class Match : std::uint8_t { gaussian, box, integer_kernel, integer_grid, unsharp, luma, rounded };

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
