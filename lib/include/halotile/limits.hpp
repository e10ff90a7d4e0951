// Past any of these, a request is refused before anything is allocated.
#pragma once

#include <cstdint>

namespace halotile::limits {

inline constexpr int kSide = 1 << 20;                               ///< Pixels across or down.
inline constexpr int kChannels = 4;                                 ///< Samples in a pixel.
inline constexpr std::int64_t kFilePixels = std::int64_t{1} << 30;  ///< Unless the reader raises it.
inline constexpr int kSeparableTaps = 4095;                         ///< Per axis.
inline constexpr int kKernelSide = 255;                             ///< Of a 2-D kernel or a window.
inline constexpr int kMedianSide = 511;                             ///< Also of a percentile's window.
inline constexpr int kIteratedSide = 1023;                          ///< Of a window with its iterations.
inline constexpr int kSteps = 256;                                  ///< In a pipeline.

}  // namespace halotile::limits
