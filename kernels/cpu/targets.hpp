// The instruction sets that the loops are compiled for. Include this before Highway.
#pragma once

// Each target costs compile time, so these are AVX-512, AVX2, SSE4 or NEON, and the portable fallback.
// The loops keep arrays of vectors, which scalable vectors cannot form.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
