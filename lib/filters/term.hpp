// Making and reshaping the kernels' terms.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "halotile/filters.hpp"
#include "kernels/plan.hpp"

namespace halotile {

using Taps = std::vector<double>;

/// Both are anchored at size / 2.
kernels::Term separable_term(const Taps& across, const Taps& down);
kernels::Term grid_term(const Kernel& kernel);

/// The term's weights as lines that multiply: across and down, or the one grid.
std::vector<std::span<double>> factors_of(kernels::Term& term);

double sum_of_magnitudes(std::span<const double> weights);
/// sum k over the whole window.
double sum_of(const kernels::Term& term);
/// sum |k| over the whole window.
double gain_of(const kernels::Term& term);

/// What a finish multiplies sums by.
inline double scale_of(const kernels::Linear& filter) { return filter.finish.scale / filter.finish.divisor; }

/// A grid of rank one as a row and a column. Integer weights give integer factors.
std::optional<kernels::Term> factored(const kernels::Term& grid);

bool all_integers(std::span<const double> weights);

}  // namespace halotile
