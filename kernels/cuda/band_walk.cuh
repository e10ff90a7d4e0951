// A separable filter with 8-bit weights from one shared tile to another, on the integer tensor cores.
//
// Each warp walks down two strips of 16 columns, 16 rows a step. The pass across leaves its 16-bit sums in
// the very lanes that the pass down reads from, so they stay in registers, as a low and a high byte.
#pragma once

#include "kernels/cuda/mma.cuh"

namespace halotile::kernels::cuda {

constexpr int kStrips = 2;
/// Two chunks apart, the strips share their loads and still read pairs of chunks from paired registers.
constexpr int kStripChunks = 2;

/// The sums across of a strip's latest steps, oldest first, for each half of its columns.
template <int kDown>
struct History {
  unsigned low[2][kDown];
  unsigned high[2][kDown];

  /// `sums` holds the upper and the lower 8 rows.
  __device__ __forceinline__ void push(const int (&sums)[2][4]) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
#pragma unroll
      for (int i = 1; i < kDown; ++i) {
        low[half][i - 1] = low[half][i];
        high[half][i - 1] = high[half][i];
      }
      const unsigned upper = __byte_perm(sums[0][2 * half], sums[0][2 * half + 1], 0x5140);
      const unsigned lower = __byte_perm(sums[1][2 * half], sums[1][2 * half + 1], 0x5140);
      low[half][kDown - 1] = __byte_perm(upper, lower, 0x5410);
      high[half][kDown - 1] = __byte_perm(upper, lower, 0x7632);
    }
  }
};

/// `row` is where this lane points ldmatrix: rows 0-7 for lanes 0-15, rows 8-15 for the rest.
template <int kAcross, int kDown>
__device__ __forceinline__ void step_across(History<kDown> (&history)[kStrips], const uint2 (&band)[kAcross],
                                            const std::uint8_t* row, const std::uint8_t* last_chunk) {
  constexpr int kLoaded = kAcross + kStripChunks;
  unsigned data[2][kLoaded];
#pragma unroll
  for (int i = 0; i + 1 < kLoaded; i += 2) {
    const uint4 words = load_four_matrices(row + i * kChunk);
    data[0][i] = words.x;
    data[0][i + 1] = words.y;
    data[1][i] = words.z;
    data[1][i + 1] = words.w;
  }
  const uint2 last = load_two_matrices(last_chunk);
  data[0][kLoaded - 1] = last.x;
  data[1][kLoaded - 1] = last.y;

#pragma unroll
  for (int strip = 0; strip < kStrips; ++strip) {
    int sums[2][4] = {};
    multiply_add<false>(sums[0], band, data[0] + strip * kStripChunks);
    multiply_add<false>(sums[1], band, data[1] + strip * kStripChunks);
    history[strip].push(sums);
  }
}

/// Four neighbouring sums in row g, then four in row g + 8.
template <int kDown>
__device__ __forceinline__ void step_down(int* sums, const History<kDown>& history,
                                          const uint2 (&band)[kDown], int bias) {
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    int low[4] = {bias, bias, bias, bias};
    int high[4] = {};
    multiply_add<false>(low, band, history.low[half]);
    multiply_add<false>(high, band, history.high[half]);
#pragma unroll
    for (int i = 0; i < 4; ++i) sums[i / 2 * 4 + half * 2 + i % 2] = high[i] * 256 + low[i];
  }
}

__device__ __forceinline__ unsigned sharpen_bytes(unsigned original, unsigned blurred,
                                                  const Sharpening& how) {
  const auto level = [&](int i) {
    return __float2int_rn(
        sharpened(One<float>{}, byte_as_float(original, i), byte_as_float(blurred, i), how));
  };
  return pack_u8(level(0), level(1), pack_u8(level(2), level(3)));
}

/// A lane's share of the two bands.
template <int kAcross, int kDown>
struct WalkBands {
  uint2 across[kAcross];
  uint2 down[kDown];

  __device__ __forceinline__ explicit WalkBands(const uint4* bands) {
    load_band(across, bands + threadIdx.x % 32);
    load_band(down, bands + band_vectors(kAcross) + threadIdx.x % 32);
  }
};

/// Fills SeparableArguments::kWidth columns of `output`, and `rows` rounded up to whole chunks. `input`
/// begins the span's halo further left, and at the first row of taps.
template <Ending kKind, int kOutputPitch, int kAcross, int kDown>
__device__ __forceinline__ void walk_bands(const WalkBands<kAcross, kDown>& bands, const WalkEnding& how,
                                           std::uint8_t* input, std::uint8_t* output, int rows) {
  constexpr BandSpan kSpan{kAcross, kDown};
  constexpr int kHalo = kSpan.halo();
  constexpr int kPitch = SeparableArguments::input_pitch(kSpan);
  const int lane = threadIdx.x % 32;
  const int warp = threadIdx.x / 32;
  const int left = (warp / 2 * 2 * kStripChunks + warp % 2) * kChunk;
  const std::uint8_t* row = input + (lane / 16 * 8 + lane % 8) * kPitch + left + lane / 8 % 2 * kChunk;
  const std::uint8_t* last_chunk = input + lane % 16 * kPitch + left + (kAcross + kStripChunks - 1) * kChunk;
  History<kDown> history[kStrips] = {};
  const auto advance = [&] {
    step_across(history, bands.across, row, last_chunk);
    row += kChunk * kPitch;
    last_chunk += kChunk * kPitch;
  };
#pragma unroll
  for (int i = 1; i < kDown; ++i) advance();

  const int own = lane / 4 * kOutputPitch + left + lane % 4 * 4;
  const auto word_at = [](std::uint8_t* first, int pitch, int half) {
    return reinterpret_cast<unsigned*>(first + half * 8 * pitch);
  };
#pragma unroll 1
  for (int top = 0; top < rows; top += kChunk) {
    advance();
#pragma unroll
    for (int strip = 0; strip < kStrips; ++strip) {
      int sums[8];
      step_down(sums, history[strip], bands.down, kKind == Ending::scaled ? 0 : 0x8000);
      if constexpr (kKind == Ending::scaled) finish_in_f32(sums, how.scaling);
      const int x = own + strip * kStripChunks * kChunk;
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const int* const four = sums + 4 * half;
        unsigned word = kKind == Ending::scaled ? pack_u8(four[0], four[1], pack_u8(four[2], four[3]))
                                                : __byte_perm(__byte_perm(four[0], four[1], 0x62),
                                                              __byte_perm(four[2], four[3], 0x62), 0x5410);
        if constexpr (kKind == Ending::unsharp) {
          std::uint8_t* const centre =
              input + (top + how.anchor_row) * kPitch + kHalo + x + lane / 4 * (kPitch - kOutputPitch);
          word = sharpen_bytes(*word_at(centre, kPitch, half), word, how.sharpening);
        }
        *word_at(output + top * kOutputPitch + x, kOutputPitch, half) = word;
      }
    }
  }
}

}  // namespace halotile::kernels::cuda
