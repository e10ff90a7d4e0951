// One rank of a column of windows, as sorts and merges of whole runs of keys.
//
// Windows share cores and strips as in kernels/network.hpp. Place p of the merge of runs a and b is the least
// of max(a[p - i], b[i - 1]) over all i. Taking every M-th term of that gives M neighbouring places at once,
// as a bitonic sequence, so a merge pays only for the places that can still hold the answer. The sequence is
// sorted in passes, each over as many keys as the registers hold.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/plan.hpp"

namespace halotile::kernels::cpu {

/// Keys lie in slots, which are named by their offset in 8-byte words.
struct MergeProgram {
  using Slot = std::uint16_t;

  static constexpr int kWindows = 128;
  static constexpr int kLongestSort = 16;
  /// The keys that a pass takes at a time.
  static constexpr std::array kRadices{2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24};

  enum class Kind : std::uint8_t {
    sort,    ///< Sorts `keys` samples of a row. The operands are the row and the first column.
    select,  ///< A merge's first pass. A key is the least of one operand and the maxima of `terms` pairs.
    refine,  ///< A later pass, in place.
    answer,  ///< The next window's result: the least of the maxima of twice `terms` pairs of operands.
  };

  /// A pass sorts `count` bitonic sequences of `keys`, which lie `key_step` apart from `to` onwards.
  /// Sequences whose keys are neighbours follow one another; others interleave.
  struct Instruction {
    Kind kind = Kind::sort;
    std::uint8_t keys = 0;
    std::uint8_t terms = 0;
    std::uint8_t count = 1;
    Slot to = 0;
    Slot key_step = 0;
  };

  std::vector<Instruction> instructions;
  std::vector<Slot> operands;  ///< In the order in which they are read, with a word to spare.
  Slot lowest = 0;             ///< Must hold the least key there is.
  Slot highest = 0;
  int words = 0;
};

/// For a side of up to kLargestMergedSide. Up to each answer, the program reads no row below that window, so
/// it may be left there.
MergeProgram merge_program(const Rank& rank, int slot_words);

}  // namespace halotile::kernels::cpu
