// The weights of the linear filters. Each throws LimitExceeded rather than build too large a kernel.
#pragma once

#include "halotile/filters.hpp"
#include "lib/filters/term.hpp"

namespace halotile {

/// Taps that sum to 1. A `size` of 0 is derived from sigma and `type`, a sigma of 0 from the size.
Taps gaussian_taps(double sigma, int size, Type type);

/// Symmetric `taps` as integers that sum to 2^bits, rounded as OpenCV's fixed-point Gaussian does.
Taps fixed_point_taps(const Taps& taps, int bits);

/// The second derivative of the Gaussian whose taps are `bell`; sums to 0.
Taps curvature_taps(const Taps& bell, double sigma);

/// One axis of a Sobel kernel.
Taps sobel_taps(int order, int size);
Taps scharr_taps(int order);

Kernel outer_product(const Taps& across, const Taps& down);
Kernel laplacian_kernel(int size);
Kernel gabor_kernel(const Gabor& gabor);
/// These two are not normalised.
Kernel motion_kernel(const Motion& motion);
Kernel disk_kernel(const Disk& disk);

}  // namespace halotile
