// Rank passes of middling size. Each lane takes a column of windows through a MergeProgram, whose
// instructions are unrolled networks.
#include <algorithm>
#include <limits>
#include <utility>

#include "kernels/cpu/merge_program.hpp"
#include "kernels/cpu/rank.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/cpu/tiles.hpp"
#include "kernels/network.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/rank_merges.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/networks-inl.hpp"
#include "kernels/cpu/schedules-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {
#if HWY_TARGET < HWY_EMU128
namespace {

using Kind = MergeProgram::Kind;
using Instruction = MergeProgram::Instruction;

constexpr int kSlotWords = kVectorBytes / 8;

/// Keeps all of its samples, since they are far fewer than its window's.
template <int kKeys>
using WholeSort = MedianGrowth<MergeProgram::kLongestSort, 0, kKeys, 1>;

template <int kKeys, class V>
HWY_INLINE void sort_bitonic(V* keys) {
  constexpr int kHalf = kKeys / 2;
  if constexpr (kKeys % 2 == 0) {
    HWY_UNROLL(16)
    for (int i = 0; i < kHalf; ++i) {
      const V least = Min(keys[i], keys[i + kHalf]);
      keys[i + kHalf] = Max(keys[i], keys[i + kHalf]);
      keys[i] = least;
    }
    sort_bitonic<kHalf>(keys);
    sort_bitonic<kHalf>(keys + kHalf);
  } else if constexpr (kKeys > 1) {
    run_network<WholeSort<kKeys>>(LaneOrder(), [keys](int i, int) HWY_ATTR { return keys[i]; }, keys);
  }
}

/// Operands are read four at a time, since any load takes the turn of a vector's.
HWY_INLINE std::size_t operand(const MergeProgram::Slot* operands, std::ptrdiff_t nth) {
  std::uint64_t word = 0;
  std::memcpy(&word, operands + nth / 4 * 4, sizeof word);
  return word >> nth % 4 * 16 & 0xFFFF;
}

/// Hides the sum from the compiler, which would else keep all multiples of the step, and spill them.
template <class T>
HWY_INLINE T* take_step(T*& pointer, std::ptrdiff_t step) {
  asm("" : "+r"(pointer));
  return std::exchange(pointer, pointer + step);
}

/// What a program works on: one vector of columns.
template <class Key>
struct Machine {
  using D = ScalableTag<Key>;
  using Operands = const MergeProgram::Slot*;
  /// Runs an instruction, and returns the next one's operands.
  using Code = Operands (*)(Machine&, const Instruction&, Operands);

  std::uint64_t* slots;
  const Key* const* in;
  Key* const* out;  ///< Of the next answer.
  std::ptrdiff_t x;
  std::ptrdiff_t channels;

  static HWY_INLINE Vec<D> load(const std::uint64_t* slot) {
    return Load(D(), reinterpret_cast<const Key*>(slot));
  }
  static HWY_INLINE void store(Vec<D> key, std::uint64_t* slot) {
    Store(key, D(), reinterpret_cast<Key*>(slot));
  }

  static HWY_INLINE Vec<D> greater(const std::uint64_t* slots, Operands operands, std::ptrdiff_t pair) {
    return Max(load(slots + operand(operands, 2 * pair)), load(slots + operand(operands, 2 * pair + 1)));
  }

  template <int kKeys>
  static Operands sort(Machine& machine, const Instruction& instruction, Operands operands) {
    const std::ptrdiff_t channels = machine.channels;
    const Key* next = machine.in[operands[0]] + machine.x + operands[1] * channels;
    std::uint64_t* const to = machine.slots + instruction.to;
    Vec<D> keys[kKeys];
    run_network<WholeSort<kKeys>>(
        LaneOrder(), [&](int, int) HWY_ATTR { return LoadU(D(), take_step(next, channels)); }, keys);
    HWY_UNROLL(16)
    for (std::ptrdiff_t i = 0; i < kKeys; ++i) store(keys[i], to + i * kSlotWords);
    return operands + 2;
  }

  template <Kind kKind, int kKeys>
  static Operands pass(Machine& machine, const Instruction& instruction, Operands operands) {
    const std::uint64_t* const slots = machine.slots;
    const std::ptrdiff_t key_step = instruction.key_step;
    const std::ptrdiff_t sequence_step = key_step == kSlotWords ? kKeys * kSlotWords : kSlotWords;
    const int terms = instruction.terms;
    std::uint64_t* to = machine.slots + instruction.to;
    for (int left = instruction.count; left > 0; --left, to += sequence_step) {
      Vec<D> keys[kKeys];
      std::uint64_t* next = to;
      HWY_UNROLL(24)
      for (int i = 0; i < kKeys; ++i)
        keys[i] = load(kKind == Kind::refine ? take_step(next, key_step) : slots + operand(operands, i));
      if constexpr (kKind == Kind::select) {
        operands += kKeys;
        for (int term = 0; term < terms; ++term, operands += std::ptrdiff_t{2} * kKeys) {
          HWY_UNROLL(24)
          for (int i = 0; i < kKeys; ++i) keys[i] = Min(keys[i], greater(slots, operands, i));
        }
      }
      sort_bitonic<kKeys>(keys);
      next = to;
      HWY_UNROLL(24)
      for (int i = 0; i < kKeys; ++i) store(keys[i], take_step(next, key_step));
    }
    return operands;
  }

  static Operands answer(Machine& machine, const Instruction& instruction, Operands operands) {
    const std::uint64_t* const slots = machine.slots;
    Vec<D> least = Set(D(), std::numeric_limits<Key>::max());
    for (int left = instruction.terms; left > 0; --left, operands += 4)
      least = Min(least, Min(greater(slots, operands, 0), greater(slots, operands, 1)));
    Store(least, D(), *machine.out++ + machine.x);
    return operands;
  }

  template <int... kSort, int... kRadix>
  static Code code_of(const Instruction& instruction, std::integer_sequence<int, kSort...>,
                      std::integer_sequence<int, kRadix...>) {
    constexpr auto& kRadices = MergeProgram::kRadices;
    const auto radix = std::ranges::find(kRadices, instruction.keys) - kRadices.begin();
    switch (instruction.kind) {
      case Kind::sort:
        return std::array{&sort<kSort + 1>...}.at(instruction.keys - 1);
      case Kind::select:
        return std::array{&pass<Kind::select, kRadices[kRadix]>...}.at(radix);
      case Kind::refine:
        return instruction.keys == 8 ? &pass<Kind::refine, 8> : &pass<Kind::refine, 16>;
      case Kind::answer:
        break;
    }
    return &answer;
  }
};

template <class Key>
class MergeSchedule final : public Schedule {
 public:
  explicit MergeSchedule(const Pass& pass)
      : format_(pass.in), rank_(std::get<Rank>(pass.operation)), program_(merge_program(rank_, kSlotWords)) {
    for (const Instruction& instruction : program_.instructions) {
      code_.push_back(
          Machine<Key>::code_of(instruction, std::make_integer_sequence<int, MergeProgram::kLongestSort>(),
                                std::make_integer_sequence<int, MergeProgram::kRadices.size()>()));
    }
  }

  void run(const Job& job, int threads) const override {
    constexpr int kWidestBytes = 2 << 10;
    const Tiling tiling{.widest = kWidestBytes / format_.pixel_bytes(),
                        .halo = {0, rank_.side / 2},
                        .pixel_cycles = format_.channels * network_cycles(rank_, format_.type, kVectorBytes)};
    for_each_tile(job.out.rect, tiling, threads, [&](Rect tile) { run_tile(job, tile); });
  }

  std::string describe() const override {
    return std::string("shared sorts and merges, ") + hwy::TargetName(HWY_TARGET);
  }

 private:
  void run_tile(const Job& job, Rect tile) const {
    const ScalableTag<Key> d;
    const int side = rank_.side;
    const int samples = tile.width * format_.channels;
    const int band = std::min(MergeProgram::kWindows, tile.height);
    const auto flipped = flipped_bits<Key>(format_.type);
    Scratch scratch;
    Source source(job, format_, rank_.border, {side, side}, {side / 2, side / 2}, tile, scratch);
    Ring<Key> keys(band + side - 1, source.row_samples(), scratch);
    const Ring<Key> answers(band, samples, scratch);
    std::uint64_t* const slots = scratch.take<std::uint64_t>(program_.words).data();
    Machine<Key>::store(Set(d, std::numeric_limits<Key>::min()), slots + program_.lowest);
    Machine<Key>::store(Set(d, std::numeric_limits<Key>::max()), slots + program_.highest);

    for (int row = 1; row < side; ++row) read_keys(source, *keys.push(1), flipped);
    for (int top = 0; top < tile.height; top += band) {
      const int rows = std::min(band, tile.height - top);
      for (int y = 0; y < rows; ++y) read_keys(source, *keys.push(1), flipped);
      for (int x = 0; x < samples; x += kLanes<decltype(d)>) {
        Machine<Key> machine{slots, keys.rows() + band - rows, answers.rows(), x, format_.channels};
        const MergeProgram::Slot* operands = program_.operands.data();
        for (std::size_t i = 0; machine.out != answers.rows() + rows; ++i)
          operands = code_[i](machine, program_.instructions[i], operands);
      }
      for (int y = 0; y < rows; ++y) {
        map_row(d, answers.rows()[y],
                reinterpret_cast<Key*>(pixel_at(job.out, format_, tile.x, tile.y + top + y)), samples,
                [=](const Key* in, std::ptrdiff_t)
                    HWY_ATTR { return from_keys(d, LoadU(d, in), Set(d, flipped)); });
      }
    }
  }

  Format format_;
  Rank rank_;
  MergeProgram program_;
  std::vector<typename Machine<Key>::Code> code_;  // For each instruction.
};

}  // namespace

std::unique_ptr<const Schedule> rank_merge_schedule(const Pass& pass) {
  const auto* rank = std::get_if<Rank>(&pass.operation);
  if (rank == nullptr || !suits_merges(*rank, pass.in.type, kVectorBytes)) return nullptr;
  return schedule_for_keys<MergeSchedule>(pass);
}
#else  // Without vectors, histograms are as quick.
std::unique_ptr<const Schedule> rank_merge_schedule(const Pass&) { return nullptr; }
#endif

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
