// The general ways to sum one term over a tile, a band of rows at a time, for each SIMD target.
#if defined(HALOTILE_CPU_TERMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HALOTILE_CPU_TERMS_INL
#undef HALOTILE_CPU_TERMS_INL
#else
#define HALOTILE_CPU_TERMS_INL
#endif

#include <algorithm>

#include "kernels/cpu/sliding-inl.hpp"
#include "kernels/cpu/sparse-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace halotile::kernels::cpu::HWY_NAMESPACE {

/// A tile's input rows in the lanes that `Tap` takes.
template <class Tap>
class LaneSource {
 public:
  LaneSource(const Source& source, Tile& tile) : source_(source), channels_(tile.channels()) {
    if (kPaired) unpaired_ = tile.scratch.take<std::int16_t>(row_samples() + kOverhang).data();
  }

  int row_samples() const { return source_.row_samples(); }
  Type type() const { return source_.type(); }

  void read(typename Tap::Lane* out) {
    if constexpr (kPaired) {
      read_row(source_, unpaired_);
      Pairs::of_samples(unpaired_, channels_, row_samples(), out);
    } else {
      read_row(source_, out);
    }
  }

 private:
  static constexpr bool kPaired = std::is_same_v<Tap, Pairs>;

  Source source_;
  int channels_;
  std::int16_t* unpaired_ = nullptr;
};

/// A separable term's rows, summed across.
template <class Sum>
class SumsAcross {
 public:
  using Plan = Weights<Sum>;

  static Plan plan_for(const Linear& /*linear*/, const Term& term, int channels) {
    return Products<Sum>::weights_of(term.across(), 1, channels);
  }

  SumsAcross(const Plan& plan, const Term& term, Tile& tile)
      : plan_(plan),
        tile_(tile),
        source_(tile.source(term)),
        read_(kBand, source_.row_samples(), tile.scratch) {}

  void read_band(Sum* const* out) {
    for (int row = 0; row < kBand; ++row) read_row(source_, read_.rows()[row]);
    sum_across<Products<Sum>, Sum>(plan_, {read_.rows(), out, tile_.samples()}, tile_);
  }

 private:
  const Plan& plan_;
  Tile& tile_;
  Source source_;
  Ring<Sum> read_;
};

/// The same under Linear::dropped_bits, for 8-bit samples and 16-bit weights, two taps at a time.
class CoarseSumsAcross {
 public:
  struct Plan {
    Weights<Pairs::Lane> weights;
    int dropped_bits = 0;
  };

  static Plan plan_for(const Linear& linear, const Term& term, int channels) {
    return {Pairs::weights_of(term.across(), 1, channels), linear.dropped_bits};
  }

  CoarseSumsAcross(const Plan& plan, const Term& term, Tile& tile)
      : plan_(plan),
        tile_(tile),
        source_(tile.source(term), tile),
        read_(kBand, source_.row_samples(), tile.scratch),
        sums_(kBand, tile.samples(), tile.scratch) {}

  void read_band(double* const* out) {
    for (int row = 0; row < kBand; ++row) source_.read(read_.rows()[row]);
    sum_across<Pairs, Pairs::Lane>(plan_.weights, {read_.rows(), sums_.rows(), tile_.samples()}, tile_);
    const ScalableTag<double> d;
    for (int row = 0; row < kBand; ++row) {
      map_row(d, sums_.rows()[row], out[row], tile_.samples(),
              [d, bits = plan_.dropped_bits](const Pairs::Lane* sums, std::ptrdiff_t)
                  HWY_ATTR { return coarsened(d, load_as(d, sums), bits); });
    }
  }

 private:
  const Plan& plan_;
  Tile& tile_;
  LaneSource<Pairs> source_;
  Ring<Pairs::Lane> read_;
  Ring<Pairs::Lane> sums_;
};

/// A separable term. The ring holds rows that are already summed across.
template <class Total, class Across = SumsAcross<Total>>
class TwoPasses {
 public:
  using Sum = Total;
  static constexpr const char* kName = "rows, then columns";

  struct Plan {
    typename Across::Plan across;
    Weights<Sum> down;
  };

  static Plan plan_for(const Linear& linear, const Term& term, int channels) {
    return {Across::plan_for(linear, term, channels),
            Products<Sum>::weights_of(term.down(), term.size.height, channels)};
  }

  TwoPasses(const Plan& plan, const Term& term, Tile& tile)
      : plan_(plan),
        tile_(tile),
        across_(plan.across, term, tile),
        ring_((term.size.height + kBand - 2) / kBand * kBand + kBand, tile.samples(), tile.scratch) {
    for (int row = 1; row < term.size.height; row += kBand) across_.read_band(ring_.push(kBand));
  }

  Sum* const* sum_band(Sum* const* out) {
    across_.read_band(ring_.push(kBand));
    sum_down<Products<Sum>, Sum>(plan_.down, {ring_.rows(), out, tile_.samples()}, tile_);
    return out;
  }

 private:
  const Plan& plan_;
  Tile& tile_;
  Across across_;
  Ring<Sum> ring_;
};

/// A grid term. The ring holds rows of the input.
template <class Tap, class Total>
class Grid {
 public:
  using Sum = Total;
  using Lane = typename Tap::Lane;
  static constexpr bool kPaired = std::is_same_v<Tap, Pairs>;
  static constexpr const char* kName = kPaired ? "grid in 16-bit pairs" : "grid";

  struct Plan {
    Weights<Lane> all;
    std::vector<SparseTap<Lane>> sparse;
  };

  static Plan plan_for(const Linear& /*linear*/, const Term& term, int channels) {
    Plan plan{Tap::weights_of(term.weights, term.size.height, channels), {}};
    plan.sparse = sparse_taps(plan.all);
    return plan;
  }

  Grid(const Plan& plan, const Term& term, Tile& tile)
      : plan_(plan),
        tile_(tile),
        source_(tile.source(term), tile),
        ring_(term.size.height + kBand - 1, source_.row_samples(), tile.scratch) {
    for (int row = 1; row < term.size.height; ++row) read_row();
  }

  Sum* const* sum_band(Sum* const* out) {
    for (int row = 0; row < kBand; ++row) read_row();
    const Band<Lane, Sum> band{ring_.rows(), out, tile_.samples()};
    if (plan_.sparse.empty() || rows_until_finite_ > 0) {
      sum_down<Tap, Sum>(plan_.all, band, tile_);
    } else {
      sum_sparse<Tap, Sum>(plan_.sparse, band, tile_);
    }
    return out;
  }

 private:
  void read_row() {
    Lane* const row = *ring_.push(1);
    source_.read(row);
    if (plan_.sparse.empty() || source_.type() != Type::f32) return;
    rows_until_finite_ =
        is_finite(row, source_.row_samples()) ? rows_until_finite_ - 1 : plan_.all.size.height + kBand - 1;
  }

  const Plan& plan_;
  Tile& tile_;
  LaneSource<Tap> source_;
  Ring<Lane> ring_;
  int rows_until_finite_ = 0;  // Until the last NaN or infinity has left the ring.
};

}  // namespace halotile::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
