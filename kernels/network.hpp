// Selection networks: fixed sequences of minima and maxima that pick one rank from square windows.
//
// Neighbouring windows share samples. Those are sorted once, as a core, which loses the ranks that can no
// longer be the answer. Halving the group of windows then adds a strip to the core, until one window and one
// rank are left (Adams 2021, Sugy 2025). The compiler builds the networks that are unrolled, and the same
// code builds larger ones at run time.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "halotile/pixel.hpp"

namespace halotile::kernels {

/// Reads the slots `a` and `b`, or a key from outside, and writes slots. Slot 0 takes what nothing reads.
struct Gate {
  enum Kind : std::uint8_t {
    unused = 0,
    least = 1,
    most = 2,
    both = least | most,
    sample = 4,  ///< At column a, row b.
    held = 8,    ///< Element a of a sorted core.
  };
  Kind kind = unused;
  int a = 0;
  int b = 0;
  int low = 0;  ///< For the minimum, or the key from outside.
  int high = 0;

  /// Twelve bits a field.
  constexpr std::uint64_t packed() const {
    std::uint64_t bits = 0;
    for (const int value : {high, low, b, a, int{kind}}) bits = bits << 12 | value;
    return bits;
  }
  static constexpr int field(std::uint64_t bits, int nth) {
    return static_cast<int>(bits >> 12 * nth & 0xFFF);
  }
};

/// The wanted rank, from 0, of a window.
struct Selection {
  int side = 1;
  int rank = 0;

  static constexpr Selection median(int side) { return {side, side * side / 2}; }

  /// Of `samples` of the window, sorted, only the places from `first` up to `end` can hold the answer.
  constexpr int first(int samples) const { return std::max(0, rank - (side * side - samples)); }
  constexpr int end(int samples) const { return std::min(samples, rank + 1); }
  constexpr int kept(int samples) const { return end(samples) - first(samples); }
};

inline constexpr int kMostOutputs = 96;

template <int kMostGates>
class Network {
 public:
  Gate gates[kMostGates] = {};
  int gate_count = 0;
  int outputs[kMostOutputs] = {};  ///< Slots.
  int output_count = 0;
  int slot_count = 1;

  constexpr explicit Network(Selection selection) : selection_(selection) {}

  /// Outputs the answers of `count` windows, each a row below the last, of which `group` share a core.
  constexpr Network& column(int count, int group) {
    for (int top = 0; top < count; top += group) {
      split(top, group, rows(top + group - 1, selection_.side - group + 1, selection_.side));
    }
    return finished();
  }

  /// Outputs what is kept of a sorted core of `samples` once a `strip` has joined it.
  constexpr Network& growth(int samples, Size strip) {
    Run core{pooled_, selection_.kept(samples), samples};
    for (int i = 0; i < core.count; ++i) pool_[pooled_++] = add({Gate::held, i});
    const Run grown = merged(core, rows(0, strip.height, strip.width));
    for (int i = 0; i < grown.count; ++i) outputs[output_count++] = pool_[grown.begin + i];
    return finished();
  }

 private:
  static constexpr int kMostSlots = kMostGates / 8 + 64;

  /// What is kept of so many sorted samples, as wires in the pool.
  struct Run {
    int begin = 0;
    int count = 0;
    int samples = 0;
  };

  struct SortedRows {
    int top = 0;
    int count = 0;
    Run run;
  };

  /// Until slots are assigned, gate i drives the wires 2 i and 2 i + 1, and those stand in their place.
  constexpr int add(const Gate& gate) {
    gates[gate_count] = gate;
    return 2 * gate_count++;
  }

  constexpr void split(int top, int windows, const Run& core) {
    if (windows == 1) {
      outputs[output_count++] = pool_[core.begin];
      return;
    }
    const int half = windows / 2;
    const int side = selection_.side;
    split(top, half, merged(core, rows(top + half - 1, half, side)));
    split(top + half, half, merged(core, rows(top + side, half, side)));
  }

  /// Cores and strips begin at odd rows, so even parts of them are met again.
  constexpr Run rows(int top, int count, int width) {
    if (count == 0) return {};
    for (int i = 0; i < remembered_; ++i) {
      if (sorted_[i].top == top && sorted_[i].count == count) return sorted_[i].run;
    }
    Run run;
    if (count == 1) {
      const int first_wire = 2 * gate_count;
      for (int x = 0; x < width; ++x) add({Gate::sample, x, top});
      run = line(first_wire, width);
    } else {
      const int upper = count == 2 ? 1 : (count + 2) / 4 * 2;
      const Run above = rows(top, upper, width);
      run = merged(above, rows(top + upper, count - upper, width));
    }
    sorted_[remembered_++] = {top, count, run};
    return run;
  }

  constexpr Run line(int first_wire, int count) {
    if (count == 1) {
      pool_[pooled_] = first_wire;
      return {pooled_++, 1, 1};
    }
    const Run left = line(first_wire, count / 2);
    return merged(left, line(first_wire + count / 2 * 2, count - count / 2));
  }

  constexpr Run merged(const Run& a, const Run& b) {
    if (a.samples == 0 || b.samples == 0) return a.samples == 0 ? b : a;
    const int samples = a.samples + b.samples;
    const int skipped = selection_.first(samples) - selection_.first(a.samples) - selection_.first(b.samples);
    const Run result{pooled_ + skipped, selection_.kept(samples), samples};
    if (result.count == 1) {
      pool_[result.begin] = nth(skipped, a, b);
    } else {
      merge_into_pool(a, b);
    }
    pooled_ = result.begin + result.count;
    return result;
  }

  /// Batcher's odd-even merge, as if `a` were padded below and `b` above to a power of two.
  constexpr void merge_into_pool(const Run& a, const Run& b) {
    int* const wires = pool_ + pooled_;
    for (int i = 0; i < a.count; ++i) wires[i] = pool_[a.begin + i];
    for (int i = 0; i < b.count; ++i) wires[a.count + i] = pool_[b.begin + i];
    const auto half = static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::max(a.count, b.count))));
    for (int gap = half; gap > 0; gap /= 2) {
      for (int i = 0; i + gap < a.count + b.count; ++i) {
        if (gap < half && ((i + half - a.count) & gap) == 0) continue;
        wires[i] = add({Gate::both, wires[i], wires[i + gap]});
        wires[i + gap] = wires[i] + 1;
      }
    }
  }

  /// One place of the merged runs: the least maximum of the ways to take place + 1 from their fronts.
  constexpr int nth(int place, const Run& a, const Run& b) {
    int least = -1;
    for (int i = std::max(0, place + 1 - b.count); i <= std::min(a.count, place + 1); ++i) {
      const int j = place + 1 - i;
      const int most = i == 0   ? pool_[b.begin + j - 1]
                       : j == 0 ? pool_[a.begin + i - 1]
                                : add({Gate::both, pool_[a.begin + i - 1], pool_[b.begin + j - 1]}) + 1;
      least = least < 0 ? most : add({Gate::both, least, most});
    }
    return least;
  }

  /// Drops what no output depends on, and counts the readers of each wire.
  constexpr void prune() {
    for (int i = 0; i < output_count; ++i) ++readers_[outputs[i]];
    for (int i = gate_count - 1; i >= 0; --i) {
      Gate& gate = gates[i];
      const int needs = (readers_[2 * i] > 0 ? Gate::least : 0) | (readers_[2 * i + 1] > 0 ? Gate::most : 0);
      if (needs != Gate::unused && gate.kind != Gate::both) continue;
      gate.kind = static_cast<Gate::Kind>(needs);
      if (needs == Gate::unused) continue;
      ++readers_[gate.a];
      ++readers_[gate.b];
    }
  }

  /// Gives each wire a slot, which is free again after its last reader.
  constexpr Network& finished() {
    prune();
    int* const slots = pool_;
    int spare[kMostSlots] = {};
    int spares = 0;
    const auto read = [&](int wire) {
      if (--readers_[wire] == 0) spare[spares++] = slots[wire];
      return slots[wire];
    };
    const auto write = [&](int wire) {
      return slots[wire] = readers_[wire] == 0 ? 0 : spares > 0 ? spare[--spares] : slot_count++;
    };
    int kept = 0;
    for (int i = 0; i < gate_count; ++i) {
      const Gate gate = gates[i];
      if (gate.kind == Gate::unused) continue;
      const bool compares = gate.kind <= Gate::both;
      gates[kept++] = {gate.kind, compares ? read(gate.a) : gate.a, compares ? read(gate.b) : gate.b,
                       write(2 * i), write(2 * i + 1)};
    }
    gate_count = kept;
    for (int i = 0; i < output_count; ++i) outputs[i] = slots[outputs[i]];
    return *this;
  }

  Selection selection_;
  int pool_[2 * kMostGates] = {};
  int pooled_ = 0;
  int readers_[2 * kMostGates] = {};
  SortedRows sorted_[kMostGates / 32 + 32] = {};
  int remembered_ = 0;
};

/// The medians of a column of windows.
template <int kSide, int kCount>
struct MedianColumn {
  static constexpr int kMostGates = 2 * kSide * kSide * (kCount + kSide);
  static constexpr auto build() { return Network<kMostGates>(Selection::median(kSide)).column(kCount, 4); }
};

/// One step towards a median.
template <int kSide, int kSamples, int kStripWidth, int kStripHeight>
struct MedianGrowth {
  static constexpr int kMostGates = kSamples == 0 ? 16 * kStripWidth * kStripHeight : 40 * kSide;
  static constexpr auto build() {
    return Network<kMostGates>(Selection::median(kSide)).growth(kSamples, {kStripWidth, kStripHeight});
  }
};

/// The network of a Recipe above, as constants. nvcc copies a whole constant to read any part of it, so gates
/// are packed into numbers and handed out in small pages.
template <class Recipe>
struct Unrolled {
  static constexpr int kPageGates = 48;

  struct Sizes {
    int gates;
    int slots;
    int outputs;
  };

  struct Packed {
    Sizes sizes;
    std::uint64_t gates[Recipe::kMostGates + kPageGates];
    int outputs[kMostOutputs];
  };

  template <class T, int kCount>
  struct Part {
    T values[kCount];
  };

  static constexpr Packed kPacked = [] {
    const auto network = Recipe::build();
    Packed packed{{network.gate_count, network.slot_count, network.output_count}, {}, {}};
    for (int i = 0; i < network.gate_count; ++i) packed.gates[i] = network.gates[i].packed();
    for (int i = 0; i < network.output_count; ++i) packed.outputs[i] = network.outputs[i];
    return packed;
  }();

  template <int kCount, class T>
  static constexpr Part<T, kCount> part(const T* first) {
    Part<T, kCount> copy{};
    for (int i = 0; i < kCount; ++i) copy.values[i] = first[i];
    return copy;
  }

  static constexpr int kPages = (kPacked.sizes.gates + kPageGates - 1) / kPageGates;
  static constexpr int kSlots = kPacked.sizes.slots;
  static constexpr int kOutputCount = kPacked.sizes.outputs;
  static constexpr auto kOutputs = part<kOutputCount>(kPacked.outputs);
  template <int kIndex>
  static constexpr auto kPage = part<kPageGates>(kPacked.gates + kIndex * kPageGates);
};

}  // namespace halotile::kernels
