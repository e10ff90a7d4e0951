// Facts about a linear pass that let a faster loop take it.
#pragma once

#include "kernels/plan.hpp"

namespace halotile::kernels::cpu {

/// A tap of a grid whose zeros are left out costs as much as so many of a whole one.
inline constexpr int kSparseTapCost = 2;

/// It blurs u8 with an odd number of symmetric 256ths along each axis, and rounds ties up.
bool is_8_bit_gaussian(const Pass& pass);

/// It sums a rectangle of integers, and finishes to their type without NaNs or rounding ties up.
bool is_integer_box(const Pass& pass);

/// It is an integer box that divides by its area.
bool is_integer_mean(const Pass& pass);

/// It sums u8 samples exactly, and every sum fits i16.
bool sums_fit_i16(const Pass& pass);

/// It sums u8 samples exactly, and every weight fits i16.
bool weights_fit_i16(const Pass& pass);

/// No finished sum is NaN.
bool makes_no_nan(const Linear& linear);

/// It neither divides nor rounds ties up.
inline bool only_multiplies(const Finish& finish) { return finish.divisor == 1 && !finish.half_up; }

}  // namespace halotile::kernels::cpu
