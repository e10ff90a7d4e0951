#pragma once

#include "halotile/filters.hpp"
#include "halotile/view.hpp"
#include "kernels/plan.hpp"

namespace halotile {

/// What a valid step asks of the kernels. Throws LimitExceeded if its kernel is too large on this type.
kernels::Pass lower(const Step& step, kernels::Format in, ChannelOrder order);

}  // namespace halotile
