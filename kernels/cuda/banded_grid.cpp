// Plans 2-D kernels with 16-bit weights for the tensor cores.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "kernels/cuda/band.hpp"

namespace halotile::kernels::cuda {
namespace {

/// A long separable filter is cheaper as two passes of the tiled kernel.
constexpr int kWidestSeparable = 9;
constexpr int kNarrowestTile = 32;

/// weight = 256 * byte 1 + byte 0, both signed.
int signed_byte(double weight, int plane) {
  const int whole = static_cast<int>(weight);
  const int low = ((whole + 128) & 0xFF) - 128;
  return plane == 0 ? low : (whole - low) / 256;
}

double largest_weight(const Term& term) {
  double largest = 0;
  for (int x = 0; x < term.size.width; ++x) {
    for (int y = 0; y < term.size.height; ++y) largest = std::max(largest, std::abs(term.at(x, y)));
  }
  return largest;
}

struct GridPlan {
  GridArguments args;
  int chunks_down = 0;
  int planes = 0;
  int shared_bytes = 0;
};

GridPlan plan_of(const Pass& pass, const Term& term, int planes) {
  GridPlan plan{{}, std::max(chunks_down(term.size.height), 2), planes};
  GridArguments& args = plan.args;
  args.tile = {GridArguments::kOutputBytes / (pass.out.type == Type::s16 ? 2 : 1), GridArguments::kHeight};
  args.halo = round_up(term.anchor.x * pass.in.channels, kChunk);
  args.columns = args.halo +
                 round_up(args.tile.width + (term.size.width - 1 - term.anchor.x) * pass.in.channels, kChunk);
  const int rows = GridArguments::rows(plan.chunks_down);
  args.columns_at =
      std::max(rows * conflict_free_pitch(args.columns), args.tile.height * GridArguments::kOutputPitch);
  plan.shared_bytes = args.columns_at + args.columns * conflict_free_pitch(rows);
  return plan;
}

Bands bands_of(const std::vector<Term>& terms, const GridPlan& plan) {
  const Term& term = terms.front();
  const auto byte_at = [&](int x, int y, int plane) {
    return plan.args.magnitude ? signed_byte(terms[plane].at(x, y), 0) : signed_byte(term.at(x, y), plane);
  };
  Bands bands;
  for (int x = 0; x < term.size.width; ++x) {
    for (int plane = 0; plane < plan.planes; ++plane) {
      append_band_down(bands, plan.chunks_down,
                       [&](int y) { return y >= 0 && y < term.size.height ? byte_at(x, y, plane) : 0; });
    }
  }
  return bands;
}

class BandedGrid final : public BandedSchedule {
 public:
  BandedGrid(const Pass& pass, const Linear& filter, const Gpu& gpu, const GridPlan& plan)
      : BandedSchedule(pass, gpu, bands_of(filter.terms, plan)), plan_(plan) {}

  void launch(const Job& job, const Launch& how) const override {
    GridArguments args = plan_.args;
    for (int half = args.tile.width / 2; half >= kNarrowestTile && too_few(job, args.tile); half /= 2) {
      args.columns -= half;
      args.tile.width = half;
    }
    Geometry geometry = bind(args, job, how);
    geometry.shared_bytes = plan_.shared_bytes;
    geometry.block = GridArguments::threads(plan_.chunks_down);
    launch_banded_grid(plan_.chunks_down, plan_.planes, geometry, args);
  }

  std::string describe() const override {
    return "shared tile with halo -> integer tensor cores, a band per column";
  }

 private:
  GridPlan plan_;
};

}  // namespace

std::unique_ptr<const Schedule> banded_grid(const Pass& pass, const Gpu& gpu) {
  const Linear* filter = banded_candidate(pass, gpu);
  if (filter == nullptr || pass.out.type == Type::u16) return nullptr;
  const Term& term = filter->terms.front();
  const bool gradient =
      filter->combine == Combine::magnitude && std::ranges::all_of(filter->terms, [&](const Term& each) {
        return each.size == Size{3, 3} && each.anchor == term.anchor && largest_weight(each) <= 127;
      });
  if (filter->combine != Combine::none && !gradient) return nullptr;
  if (term.separable && term.size.width > kWidestSeparable) return nullptr;
  const double largest = largest_weight(term);
  if (largest > kLargestFixedWeight) return nullptr;

  GridPlan plan = plan_of(pass, term, gradient || largest > 127 ? 2 : 1);
  plan.args.magnitude = gradient;
  if (plan.shared_bytes > gpu.tile_bytes() || (pass.out.type == Type::f32 && plan.chunks_down > 2))
    return nullptr;
  return std::make_unique<BandedGrid>(pass, *filter, gpu, plan);
}

}  // namespace halotile::kernels::cuda
