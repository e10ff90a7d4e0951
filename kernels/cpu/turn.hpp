// Warps that only move whole pixels, such as quarter turns.
#pragma once

#include "kernels/plan.hpp"
#include "kernels/warping.hpp"

namespace halotile::kernels::cpu {

/// Does the job, and returns true, if each output pixel is a copy of one inside the image.
bool run_as_turn(const Warping& how, const Job& job, Format format, int threads);

}  // namespace halotile::kernels::cpu
