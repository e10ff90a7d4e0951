// The steps that move pixels, as passes.
#pragma once

#include <array>
#include <optional>

#include "halotile/filters.hpp"
#include "kernels/sampling.hpp"
#include "lib/filters/graph.hpp"

namespace halotile {

/// Three rows of three.
using Matrix = std::array<double, 9>;

Matrix matrix_of(const Affine& step);
inline Matrix matrix_of(const Perspective& step) { return step.matrix; }

/// Empty if the matrix is singular, or so nearly that its inverse means nothing in f32.
std::optional<Matrix> inverted(const Matrix& matrix);

/// Each takes a valid step.
kernels::Sampling sampling_for(const Resize& step);
kernels::Sampling sampling_for(const PyrDown& step);
kernels::Sampling sampling_for(const PyrUp& step);
kernels::Sampling sampling_for(const Rotate& step);
kernels::Sampling sampling_for(const Affine& step);
kernels::Sampling sampling_for(const Perspective& step);
kernels::Sampling sampling_for(const Remap& step);
kernels::Sampling sampling_for(const Crop& step);
kernels::Sampling sampling_for(const Flip& step);

template <class Filter>
concept SamplingStep = requires(const Filter& step) { sampling_for(step); };

/// Adds the passes that resample `in`, and weigh by its alpha if it has that.
kernels::Image resampled(Graph& graph, kernels::Sampling how, const kernels::Image& in);

/// Adds a pass, or leaves the work to the resizing that has just made `in`.
kernels::Image converted(Graph& graph, const kernels::Rescale& how, Type out, const kernels::Image& in);

}  // namespace halotile
