// What running asks about a pipeline's steps.
#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <span>
#include <string>
#include <variant>

#include "halotile/registry.hpp"

namespace halotile {

/// As in "step 2 (median)".
inline std::string place_of(std::span<const Step> steps, std::size_t index) {
  return fmt::format("step {} ({})", index + 1, info_of(steps[index]).name);
}

/// Whether a step, or a pass's operation, reads the far side of the image.
inline constexpr auto wraps = [](const auto& variant) {
  return std::visit(
      [](const auto& filter) {
        if constexpr (requires { filter.border; }) return filter.border.mode == Border::wrap;
        return false;
      },
      variant);
};

}  // namespace halotile
