// What a Rank pass costs, which decides how it is computed.
#pragma once

#include <algorithm>

#include "kernels/plan.hpp"

namespace halotile::kernels::cpu {

inline constexpr int kLargestUnrolledSide = 7;
inline constexpr int kLargestMergedSide = 31;

inline bool is_unrolled(const Rank& rank) {
  return rank.is_median() && rank.side >= 3 && rank.side <= kLargestUnrolledSide;
}

// Rough cycles for a sample.

inline double network_cycles(const Rank& rank, Type type, int vector_bytes) {
  const double area = rank.side * rank.side;
  return (is_unrolled(rank) ? 10 + 1.5 * area : 50 + 1.85 * area) * size_of(type) / vector_bytes;
}

inline double histogram_cycles(const Rank& rank, Type type) {
  if (type == Type::u8) return 15 + 90.0 / rank.side;
  return 51 + 4 * size_of(type) + 0.75 * std::max(0, rank.side - 30);
}

inline bool suits_merges(const Rank& rank, Type type, int vector_bytes) {
  return rank.side <= kLargestMergedSide &&
         network_cycles(rank, type, vector_bytes) < histogram_cycles(rank, type);
}

}  // namespace halotile::kernels::cpu
