#include "kernels/cpu/merge_program.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "kernels/network.hpp"

namespace halotile::kernels::cpu {
namespace {

using Kind = MergeProgram::Kind;
using Slot = MergeProgram::Slot;

/// The radices of the passes that sort a bitonic sequence of at least so many keys. The later ones are
/// 8 or 16; the first takes up the rest.
std::vector<int> radices_for(int keys) {
  const auto at_least = [](int least) { return *std::ranges::lower_bound(MergeProgram::kRadices, least); };
  if (keys <= MergeProgram::kRadices.back()) return {at_least(keys)};
  std::vector<int> radices{keys <= 96 ? 8 : 16};
  for (keys = (keys - 1) / radices.back() + 1; keys > 16; keys = (keys - 1) / 8 + 1) radices.push_back(8);
  radices.push_back(at_least(keys));
  std::ranges::reverse(radices);
  return radices;
}

int length_for(int keys) {
  const std::vector<int> radices = radices_for(keys);
  return std::reduce(radices.begin(), radices.end(), 1, std::multiplies());
}

/// What is kept of so many sorted samples: `count` of a node's results, from `begin`.
struct Run {
  int node = 0;
  int begin = 0;
  int count = 0;
  int samples = 0;
};

/// A sort of `count` samples from `corner`, or `count` places of the merge of two runs, from `first`.
struct Node {
  enum Job : std::uint8_t { sort, merge, answer };
  Job job = sort;
  int count = 0;
  Point corner = {};
  Run longer = {};
  Run shorter = {};
  int first = 0;
  int readers = 0;
};

/// The sorts and merges for a column of windows, each after those that it reads.
class Sharing {
 public:
  Sharing(Selection selection, int group) : selection_(selection) {
    for (int top = 0; top < MergeProgram::kWindows; top += group) {
      split(top, group, rows(top + group - 1, selection.side - group + 1));
    }
  }

  std::vector<Node> nodes;

 private:
  void split(int top, int windows, const Run& core) {
    const int half = windows / 2;
    for (const auto& [first_window, first_row] :
         {std::pair{top, top + half - 1}, {top + half, top + selection_.side}}) {
      const Run grown = merged(core, rows(first_row, half), half == 1);
      if (half > 1) split(first_window, half, grown);
    }
  }

  Run rows(int top, int count) {
    if (count == 0) return {};
    if (const auto known = sorted_.find({top, count}); known != sorted_.end()) return known->second;
    if (count == 1) return sorted_[{top, 1}] = line({0, top}, selection_.side);
    // Strips are a power of two high, so such parts are met again.
    const auto upper = static_cast<int>(std::bit_floor(count - 1U));
    const Run above = rows(top, upper);
    return sorted_[{top, count}] = merged(above, rows(top + upper, count - upper));
  }

  Run line(Point corner, int count) {
    if (count <= MergeProgram::kLongestSort) {
      return {add({.count = count, .corner = corner}), selection_.first(count), selection_.kept(count),
              count};
    }
    const Run left = line(corner, count / 2);
    return merged(left, line({corner.x + count / 2, corner.y}, count - count / 2));
  }

  Run merged(Run a, Run b, bool is_answer = false) {
    if (a.count < b.count) std::swap(a, b);
    if (b.count == 0 && !is_answer) return a;
    const int samples = a.samples + b.samples;
    const int count = selection_.kept(samples);
    const int first = selection_.first(samples) - selection_.first(a.samples) - selection_.first(b.samples);
    // Where few places are lost, it is cheaper to merge them all.
    const int early = !is_answer && length_for(a.count + b.count) == length_for(count) ? first : 0;
    for (const Run& run : {a, b}) {
      if (run.count > 0) ++nodes[run.node].readers;
    }
    return {add({is_answer ? Node::answer : Node::merge, early + count, {}, a, b, first - early}), early,
            count, samples};
  }

  int add(const Node& node) {
    nodes.push_back(node);
    return static_cast<int>(nodes.size()) - 1;
  }

  Selection selection_;
  std::map<std::pair<int, int>, Run> sorted_;  // By top and count.
};

/// Gives each node slots, which are free again after its last reader, and writes its instructions.
class Assembler {
 public:
  Assembler(std::vector<Node> nodes, int slot_words) : nodes_(std::move(nodes)), slot_words_(slot_words) {
    program.lowest = take(1).start;
    program.highest = take(1).start;
    for (const Node& node : nodes_) {
      blocks_.push_back(node.job == Node::sort    ? sort(node)
                        : node.job == Node::merge ? merge(node)
                                                  : answer(node));
      for (const Run& run : {node.longer, node.shorter}) {
        if (run.count > 0 && --nodes_[run.node].readers == 0)
          spare_[blocks_[run.node].slots].push_back(blocks_[run.node].start);
      }
    }
    program.operands.resize(program.operands.size() + sizeof(std::uint64_t) / sizeof(Slot));
  }

  MergeProgram program;

 private:
  struct Block {
    Slot start = 0;
    int slots = 0;
  };

  Block take(int slots) {
    std::vector<Slot>& spare = spare_[slots];
    if (spare.empty())
      return {static_cast<Slot>(std::exchange(program.words, program.words + slots * slot_words_)), slots};
    const Block block{spare.back(), slots};
    spare.pop_back();
    return block;
  }

  /// A run goes on for ever, with the lowest key before it and the highest after it.
  void read(const Run& run, int place) {
    program.operands.push_back(place < 0 ? program.lowest
                               : place >= run.count
                                   ? program.highest
                                   : blocks_[run.node].start + (run.begin + place) * slot_words_);
  }

  void emit(Kind kind, int keys, int terms, int count, int to, int gap) {
    const auto byte = [](int value) { return static_cast<std::uint8_t>(value); };
    program.instructions.push_back({kind, byte(keys), byte(terms), byte(count), static_cast<Slot>(to),
                                    static_cast<Slot>(gap * slot_words_)});
  }

  Block sort(const Node& node) {
    const Block block = take(node.count);
    emit(Kind::sort, node.count, 0, 1, block.start, 1);
    program.operands.push_back(node.corner.y);
    program.operands.push_back(node.corner.x);
    return block;
  }

  Block merge(const Node& node) {
    const Run& longer = node.longer;
    const Run& shorter = node.shorter;
    // A sequence that spans the shorter run needs one term, and that is cheaper unless it is far longer.
    const int spanning = std::max(node.count, shorter.count);
    const int keys = 2 * length_for(spanning) <= 3 * length_for(node.count) ? spanning : node.count;
    const std::vector<int> radices = radices_for(keys);
    const int length = length_for(keys);
    const Block block = take(length);

    // If both runs fit side by side, one bound of every key is the lowest or the highest.
    const bool whole = node.first == 0 && longer.count + shorter.count <= length;
    const int terms = whole ? 0 : (shorter.count - 1) / length + 1;
    int gap = length / radices.front();
    emit(Kind::select, radices.front(), terms, gap, block.start, gap);
    for (int sequence = 0; sequence < gap; ++sequence) {
      for (int i = sequence; i < length; i += gap) {
        if (whole && i < shorter.count) {
          read(shorter, i);
        } else {
          read(longer, node.first + length - 1 - i);
        }
      }
      for (int term = 0; term < terms; ++term) {
        for (int i = term * length + sequence; i < (term + 1) * length; i += gap) {
          read(shorter, i);
          read(longer, node.first - 1 - i);
        }
      }
    }
    // Each stretch of `gap` slots now holds the right keys. Those past the kept places stay unsorted.
    for (std::size_t pass = 1; pass < radices.size(); ++pass) {
      const int stretch = std::exchange(gap, gap / radices[pass]);
      const int stretches = (node.count - 1) / stretch + 1;
      for (int i = 0; i < (gap == 1 ? 1 : stretches); ++i) {
        emit(Kind::refine, radices[pass], 0, gap == 1 ? stretches : gap,
             block.start + i * stretch * slot_words_, gap);
      }
    }
    return block;
  }

  Block answer(const Node& node) {
    const int terms = node.shorter.count / 2 + 1;
    emit(Kind::answer, 1, terms, 1, 0, 0);
    for (int i = 0; i < 2 * terms; ++i) {
      read(node.shorter, i - 1);
      read(node.longer, node.first - i);
    }
    return {};
  }

  std::vector<Node> nodes_;
  int slot_words_;
  std::vector<Block> blocks_;               // Of each node so far.
  std::map<int, std::vector<Slot>> spare_;  // By size. The latest is likeliest to be in the cache.
};

}  // namespace

MergeProgram merge_program(const Rank& rank, int slot_words) {
  // Measured: a larger group shares more, but its merges grow long.
  const int group = rank.side < 7    ? static_cast<int>(std::bit_floor(rank.side + 1U))
                    : rank.side < 25 ? 8
                                     : 16;
  return Assembler(Sharing({rank.side, rank.rank}, group).nodes, slot_words).program;
}

}  // namespace halotile::kernels::cpu
