// The blocks that run a Resizing; see sampled_io-inl.hpp. A thread works on a column of samples, whatever the
// channels. Each block works out its own taps, so no launch needs a table for its size.

template <class Sample, int kCount>
HALOTILE_MATH void store_resized(const ResizeArguments& args, int column, int row,
                                 const Bundle<Sample, kCount>& samples) {
  const auto store = [&]<class Out>(const Bundle<Out, kCount>& results) {
    Out* const to = row_of<Out>(args.out, row) + column;
    if (kCount > 1 && args.stores_fours && column + kCount <= args.out.size.width) {
      *reinterpret_cast<Bundle<Out, kCount>*>(to) = results;
      return;
    }
    HALOTILE_UNROLL(4)
    for (int i = 0; i < kCount; ++i) {
      if (column + i < args.out.size.width) to[i] = results.at[i];
    }
  };
  if (!args.converts) return store(samples);
  with_sample(args.type, [&]<class Out>(Out) {
    Bundle<Out, kCount> results;
    HALOTILE_UNROLL(4)
    for (int i = 0; i < kCount; ++i)
      results.at[i] = to_sample<Out>(rescaled(One<float>{}, as_float(samples.at[i]), args.then));
    store(results);
  });
}

HALOTILE_MATH int rows_in_tile(const SampledOutput& out, Point corner) {
  return Min(out.tile.height, out.size.height - corner.y);
}

/// Resizing::none.
template <class Sample>
struct PickingBlock {
  using Arguments = ResizeArguments;
  static constexpr int kBatch = 8;  // Loads in flight.
  struct Shared {
    int rows[Arguments::kMostRows];
  };

  static HALOTILE_MATH void prepare(const Arguments& args, Shared& shared, Point corner, int thread) {
    if (thread < rows_in_tile(args.out, corner))
      shared.rows[thread] = args.how.down.source(picked_at(args.how.down, corner.y + thread));
  }

  static HALOTILE_MATH void gather(const Arguments& /*args*/, Shared& /*shared*/, Point /*corner*/,
                                   int /*thread*/) {}

  static HALOTILE_MATH void produce(const Arguments& args, const Shared& shared, Point corner, int thread) {
    const int column = corner.x + thread;
    if (column >= args.out.size.width) return;
    const int x = args.how.across.source(picked_at(args.how.across, column / args.in.channels));
    const int source = column_of(args.in, x, column % args.in.channels);
    const auto fill = static_cast<Sample>(args.how.fill);
    const int rows = rows_in_tile(args.out, corner);
    for (int first = 0; first < rows; first += kBatch) {
      Bundle<Sample, 1> samples[kBatch];
      HALOTILE_UNROLL(8)
      for (int i = 0; i < kBatch; ++i)
        samples[i].at[0] = sample_at(args.in, source, shared.rows[Min(first + i, rows - 1)], fill);
      HALOTILE_UNROLL(8)
      for (int i = 0; i < kBatch; ++i) {
        if (first + i < rows) store_resized(args, column, corner.y + first + i, samples[i]);
      }
    }
  }
};

/// Resizing::fused, or `fixed` if Sum is int. The tile's input rows are summed across into slots of shared
/// memory. A thread then sums four columns down.
template <class Sample, int kTaps, class Sum>
struct WindowBlock {
  using Arguments = ResizeArguments;
  static constexpr bool kFixed = std::is_same_v<Sum, int>;
  static constexpr int kFours = Arguments::kThreads / 4;
  struct Shared {
    Bundle<Sum, 4> sums[Arguments::kSlots][kFours];
    Sum weights[Arguments::kMostRows][kTaps];  ///< Of each output row.
    int first_slots[Arguments::kMostRows];
    int rows[Arguments::kSlots];  ///< The input row in each slot.
  };

  static HALOTILE_MATH int window(const Axis& axis, int at, Sum (&weights)[kTaps]) {
    float real[kTaps];
    const int first = window_at(axis, at, real);
    HALOTILE_UNROLL(8)
    for (int i = 0; i < kTaps; ++i)
      weights[i] = static_cast<Sum>(kFixed ? fixed_weight(real[i], false) : real[i]);
    return first;
  }

  static HALOTILE_MATH void prepare(const Arguments& args, Shared& shared, Point corner, int thread) {
    const Axis& down = args.how.down;
    Sum unused[kTaps];
    if (thread < rows_in_tile(args.out, corner)) {
      const int first = window(down, corner.y + thread, shared.weights[thread]);
      shared.first_slots[thread] = args.sparse ? thread * kTaps : first - window(down, corner.y, unused);
    }
    if (thread < Arguments::kSlots) {
      const int first = window(down, corner.y + (args.sparse ? thread / kTaps : 0), unused);
      shared.rows[thread] = down.source(first + (args.sparse ? thread % kTaps : thread));
    }
  }

  /// Threads past the last column repeat it, so that every sum that is read has been written.
  static HALOTILE_MATH void gather(const Arguments& args, Shared& shared, Point corner, int thread) {
    const int column = Min(corner.x + thread, args.out.size.width - 1);
    Sum weights[kTaps];
    int sources[kTaps];
    const int first = window(args.how.across, column / args.in.channels, weights);
    HALOTILE_UNROLL(8)
    for (int i = 0; i < kTaps; ++i)
      sources[i] = column_of(args.in, args.how.across.source(first + i), column % args.in.channels);

    const int slots = shared.first_slots[rows_in_tile(args.out, corner) - 1] + kTaps;
    const auto sum_across = [&](int slot, auto read) {
      const int row = shared.rows[slot];
      Sum sum = 0;
      HALOTILE_UNROLL(8)
      for (int i = 0; i < kTaps; ++i) {
        if constexpr (kFixed) {
          sum += weights[i] * read(sources[i], row);
        } else {
          sum = MulAdd(weights[i], as_float(read(sources[i], row)), sum);
        }
      }
      if constexpr (kFixed) sum >>= 4;
      return sum;
    };
    const auto keep = [&](int slot, Sum sum) { shared.sums[slot][thread / 4].at[thread % 4] = sum; };

    if (args.in.texture != 0 || args.how.down.border == Border::constant) {
      const auto fill = static_cast<Sample>(args.how.fill);
      for (int slot = 0; slot < slots; ++slot)
        keep(slot,
             sum_across(slot, [&](int source, int row) { return sample_at(args.in, source, row, fill); }));
      return;
    }
    // A batch's loads are all in flight before its first sum is kept. The last batch repeats the last slot.
    constexpr int kBatch = 4;
    for (int slot = 0; slot < slots; slot += kBatch) {
      Sum sums[kBatch];
      HALOTILE_UNROLL(4)
      for (int i = 0; i < kBatch; ++i)
        sums[i] = sum_across(Min(slot + i, slots - 1),
                             [&](int source, int row) { return row_of<Sample>(args.in, row)[source]; });
      HALOTILE_UNROLL(4)
      for (int i = 0; i < kBatch; ++i) keep(Min(slot + i, slots - 1), sums[i]);
    }
  }

  static HALOTILE_MATH void produce(const Arguments& args, const Shared& shared, Point corner, int thread) {
    const int four = thread % kFours;
    if (corner.x + 4 * four >= args.out.size.width) return;
    // With what it can be known when compiling, the finish is one instruction.
    Scaling<float> finish;
    finish.half_up = kTaps % 2 != 0 && args.how.finish.half_up;
    const int rows = rows_in_tile(args.out, corner);
    for (int row = thread / kFours; row < rows; row += Arguments::kThreads / kFours) {
      const Sum(&weights)[kTaps] = shared.weights[row];
      Bundle<Sum, 4> taps[kTaps];
      HALOTILE_UNROLL(8)
      for (int j = 0; j < kTaps; ++j) taps[j] = shared.sums[shared.first_slots[row] + j][four];
      Bundle<Sample, 4> samples;
      HALOTILE_UNROLL(4)
      for (int i = 0; i < 4; ++i) {
        if constexpr (kFixed) {
          samples.at[i] = static_cast<Sample>(
              fixed_blend(One<int>{}, taps[0].at[i] * weights[0] >> 16, taps[1].at[i] * weights[1] >> 16));
        } else {
          float sum = 0;
          HALOTILE_UNROLL(8)
          for (int j = 0; j < kTaps; ++j) sum = MulAdd(weights[j], taps[j].at[i], sum);
          samples.at[i] = sum_as<Sample>(finished(One<float>{}, sum, finish));
        }
      }
      store_resized(args, corner.x + 4 * four, corner.y + row, samples);
    }
  }
};

/// Resizing::unfused, or `wide` if Sum is double. Covers hardly overlap, so threads share nothing but the
/// cache. `kSide` is that of square blocks in memory, which are then unrolled, and otherwise 0.
template <class Sample, class Sum, int kSide = 0>
struct CoverBlock {
  using Arguments = ResizeArguments;
  struct Shared {
    Cover rows[Arguments::kMostRows];
  };

  static HALOTILE_MATH void prepare(const Arguments& args, Shared& shared, Point corner, int thread) {
    if (kSide == 0 && thread < rows_in_tile(args.out, corner))
      shared.rows[thread] = cover_at(args.how.down, corner.y + thread);
  }

  static HALOTILE_MATH void gather(const Arguments& /*args*/, Shared& /*shared*/, Point /*corner*/,
                                   int /*thread*/) {}

  static HALOTILE_MATH void produce(const Arguments& args, const Shared& shared, Point corner, int thread) {
    const int column = corner.x + thread;
    if (column >= args.out.size.width) return;
    const int pixel = column / args.in.channels;
    const int channel = column % args.in.channels;
    const int rows = rows_in_tile(args.out, corner);
    const auto store = [&](int row, float sum) {
      const Bundle<Sample, 1> sample{{sum_as<Sample>(finished(One<float>{}, sum, args.how.finish))}};
      store_resized(args, column, corner.y + row, sample);
    };
    if constexpr (kSide > 0) {
      constexpr int kBatch = 4;
      const auto block_at = [](int at) { return Cover{at * kSide, kSide, 1, 1, 1}; };
      const auto read = [&](int x, int y) {
        return as_float(row_of<Sample>(args.in, y)[column_of(args.in, x, channel)]);
      };
      for (int first = 0; first < rows; first += kBatch) {
        float sums[kBatch];
        HALOTILE_UNROLL(4)
        for (int i = 0; i < kBatch; ++i)
          sums[i] = covered_sum<Sum>(block_at(pixel), block_at(corner.y + Min(first + i, rows - 1)), read);
        HALOTILE_UNROLL(4)
        for (int i = 0; i < kBatch; ++i) {
          if (first + i < rows) store(first + i, sums[i]);
        }
      }
    } else {
      const Cover across = cover_at(args.how.across, pixel);
      const auto fill = static_cast<Sample>(args.how.fill);
      const auto read = [&](int x, int y) {
        return as_float(sample_at(args.in, column_of(args.in, args.how.across.source(x), channel),
                                  args.how.down.source(y), fill));
      };
      for (int row = 0; row < rows; ++row) store(row, covered_sum<Sum>(across, shared.rows[row], read));
    }
  }
};

/// Calls `visit` with a value of the block that runs `args` on samples of `type`.
template <class Visit>
void with_resize_block(const ResizeArguments& args, Type type, Visit visit) {
  const Resizing& how = args.how;
  if (how.sums == Resizing::fixed) return visit(WindowBlock<std::uint8_t, 2, int>{});
  const bool has_squares =
      how.across.taps == Axis::blocks && how.across.step == how.down.step && args.in.texture == 0;
  with_host_sample(type, [&]<class Sample>(Sample) {
    if (how.sums == Resizing::none) return visit(PickingBlock<Sample>{});
    if (how.sums == Resizing::wide) return visit(CoverBlock<Sample, double>{});
    if (how.sums == Resizing::fused)
      return with_window(how.across,
                         [&](auto taps) { visit(WindowBlock<Sample, decltype(taps)::value, float>{}); });
    if (has_squares && how.across.step == 2) return visit(CoverBlock<Sample, float, 2>{});
    if (has_squares && how.across.step == 3) return visit(CoverBlock<Sample, float, 3>{});
    visit(CoverBlock<Sample, float>{});
  });
}
