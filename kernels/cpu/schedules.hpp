// The schedules that `schedule` chooses from. Each is built for the instruction set in use when it is made.
#pragma once

#include "kernels/cpu/schedule.hpp"

namespace halotile::kernels::cpu {

/// For any Linear.
std::unique_ptr<const Schedule> general_schedule(const Pass& pass);

/// For Luma and Rescale.
std::unique_ptr<const Schedule> point_schedule(const Pass& pass);

}  // namespace halotile::kernels::cpu
