#pragma once

#include <span>
#include <string>

#include "halotile/filters.hpp"
#include "lib/pipeline/program.hpp"

namespace halotile {

std::string explain(std::span<const Step> steps, const Program& program, const ConstView& in, int threads);

}  // namespace halotile
