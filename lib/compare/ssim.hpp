#pragma once

#include "lib/compare/pair.hpp"

namespace halotile::comparing {

/// Comparison::ssim, for a pair without an infinite error. Windows centred on ignored pixels are left out,
/// and in the others an ignored pixel counts as equal.
double mean_ssim(const Pair& pair, double data_range, int threads);

}  // namespace halotile::comparing
