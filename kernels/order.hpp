// One total order of samples for both devices, as integer keys. In f32, -0 is below +0, and all NaNs are one
// value above +infinity.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace halotile::kernels {

/// The bits of the NaN that is stored, and also its key.
inline constexpr std::int32_t kNanKey = 0x7FC00000;
inline constexpr std::int32_t kInfinityKey = 0x7F800000;

/// Flipping these bits turns two s16 samples into u16 keys, and back.
inline constexpr std::uint32_t kSignsOfPair = 0x80008000;

/// The bits of the f32 that a key stands for. It is its own inverse.
constexpr std::int32_t float_bits_of(std::int32_t key) { return key ^ ((key >> 31) & 0x7FFFFFFF); }

/// The signed key of an f32 with these bits.
constexpr std::int32_t float_key_of(std::int32_t bits) {
  return (bits & 0x7FFFFFFF) > kInfinityKey ? kNanKey : float_bits_of(bits);
}

/// The key of any sample, from 0 up, as a radix sort needs it.
template <class Sample>
constexpr std::uint32_t unsigned_key_of(Sample sample) {
  if constexpr (std::is_same_v<Sample, float>) {
    return float_key_of(std::bit_cast<std::int32_t>(sample)) ^ 0x80000000;
  } else {
    return sample - std::numeric_limits<Sample>::min();
  }
}

/// An integer sample takes only the key's low bits.
template <class Sample>
constexpr Sample sample_of_unsigned(std::uint32_t key) {
  if constexpr (std::is_same_v<Sample, float>) {
    return std::bit_cast<float>(float_bits_of(static_cast<std::int32_t>(key ^ 0x80000000)));
  } else {
    return static_cast<Sample>(static_cast<int>(key) + std::numeric_limits<Sample>::min());
  }
}

}  // namespace halotile::kernels
