// The taps of a Resizing, on single numbers. Positions may lie outside the input; see Axis::source.
//
// It has no include guard, and is included after one_lane-inl.hpp and interpolation-inl.hpp in the same way.

HALOTILE_MATH int picked_at(const Axis& axis, int at) {
  if (axis.taps == Axis::shifted) return at + axis.shift;
  if (axis.taps == Axis::mirrored) return axis.length - 1 - at;
  return Min(static_cast<int>(at * axis.step), axis.length - 1);
}

/// Returns the position of the first tap.
template <int kTaps>
HALOTILE_MATH int window_at(const Axis& axis, int at, float (&weights)[kTaps]) {
  if constexpr (kTaps == 3) {
    const bool between = at % 2 != 0;
    weights[0] = between ? 0 : 0.125F;
    weights[1] = between ? 0.5F : 0.75F;
    weights[2] = between ? 0.5F : 0.125F;
    return at / 2 - 1;
  } else if constexpr (kTaps == 5) {
    weights[0] = weights[4] = 0.0625F;
    weights[1] = weights[3] = 0.25F;
    weights[2] = 0.375F;
    return 2 * at - 2;
  } else if (kTaps == 2 && axis.taps == Axis::stretched) {
    const int first = static_cast<int>(at * axis.step);
    const float beyond = Max(static_cast<float>(at + 1 - (first + 1) * axis.zoom), 0.0F);
    weigh_taps(One<float>{}, beyond - Floor(beyond), weights);
    return first;
  } else {
    const auto position = static_cast<float>((at + 0.5) * axis.step - 0.5);
    const float whole = Floor(position);
    weigh_taps(One<float>{}, position - whole, weights);
    return static_cast<int>(whole) - (kTaps / 2 - 1);
  }
}

/// Under Resizing::fixed, in 2048ths down, and so that the whole part of a sum across is in 128ths of a
/// level.
HALOTILE_MATH float fixed_weight(float weight, bool across) {
  return Round(weight * 2048) * (across ? 0.0625F : 1);
}

/// Taps that weigh the same, but for the first and the last.
struct Cover {
  int first;
  int count;
  float head;
  float middle;
  float tail;

  HALOTILE_MATH float weight(int tap) const { return tap == 0 ? head : tap == count - 1 ? tail : middle; }
};

/// Also for a linear axis.
HALOTILE_MATH Cover cover_at(const Axis& axis, int at) {
  if (axis.taps == Axis::blocks) {
    const int side = static_cast<int>(Round(axis.step));
    return {at * side, side, 1, 1, 1};
  }
  if (axis.taps == Axis::linear) {
    float weights[2];
    const int first = window_at(axis, at, weights);
    return {first, 2, weights[0], 0, weights[1]};
  }
  const double from = at * axis.step;
  const double to = from + axis.step;
  const double width = Min(axis.step, axis.length - from);
  const int last = Min(static_cast<int>(to), axis.length - 1);
  const int inner = Min(static_cast<int>(-Floor(-from)), last);
  const bool has_head = inner - from > axis.sliver;
  const bool has_tail = to - last > axis.sliver;
  const auto middle = static_cast<float>(1 / width);
  const float tail = has_tail ? static_cast<float>(Min(Min(to - last, 1.0), width) / width) : middle;
  const float head = has_head ? static_cast<float>((inner - from) / width) : inner < last ? middle : tail;
  return {inner - (has_head ? 1 : 0), last - inner + (has_head ? 1 : 0) + (has_tail ? 1 : 0), head, middle,
          tail};
}

/// The unfinished sum of one sample, for Resizing::unfused or `wide`. `read(x, y)` knows the border.
/// `kRows` rows are summed side by side, so that no addition waits for the last; the result is the same.
template <class Sum, int kRows = 1, class Read>
HALOTILE_MATH float covered_sum(const Cover& across, const Cover& down, Read read) {
  Sum total = 0;
  for (int top = 0; top < down.count; top += kRows) {
    Sum sums[kRows] = {};
    for (int i = 0; i < across.count; ++i) {
      for (int j = 0; j < kRows; ++j)
        sums[j] += Sum{across.weight(i)} * read(across.first + i, down.first + Min(top + j, down.count - 1));
    }
    for (int j = 0; j < Min(kRows, down.count - top); ++j) total += down.weight(top + j) * sums[j];
  }
  return static_cast<float>(total);
}
