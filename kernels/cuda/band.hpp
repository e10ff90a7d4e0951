// What the planning of both tensor-core kernels shares.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <optional>
#include <vector>

#include "kernels/cuda/banded.hpp"
#include "kernels/cuda/coefficients.hpp"
#include "kernels/cuda/schedule.hpp"

namespace halotile::kernels::cuda {

/// Each lane reads its own words of a band, which `__constant__` memory would serve one lane at a time.
using Bands = std::vector<uint4>;

/// Appends a 16-row matrix in the lanes' layout (see mma.cuh); `weight(row, term)` is one byte.
void append_band(Bands& bands, int chunks, const std::function<int(int row, int term)>& weight);

/// Appends the band of taps down, for data whose words hold rows 2 q, 2 q + 1, 2 q + 8 and 2 q + 9.
/// `weight` is also asked for places before and after the taps.
void append_band_down(Bands& bands, int chunks, const std::function<int(int tap)>& weight);

constexpr int chunks_down(int taps) { return divide_up(kChunk + taps - 1, kChunk); }

/// The filter, if it has exact sums of 8-bit samples that this GPU can give to its tensor cores.
const Linear* banded_candidate(const Pass& pass, const Gpu& gpu);

/// A separable filter whose weights are bytes, as band_walk.cuh takes it.
struct BandWalk {
  std::size_t span = 0;  ///< Of kBandSpans.
  Bands bands;
  WalkEnding ending;
};

std::optional<BandWalk> band_walk_of(const Pass& pass, const Gpu& gpu);

ExactFinish exact_finish_of(const Linear& filter);

class BandedSchedule : public Schedule {
 protected:
  BandedSchedule(const Pass& pass, const Gpu& gpu, const Bands& bands);

  /// Completes arguments whose `tile` is set; the geometry lacks only its shared memory.
  Geometry bind(BandedArguments& args, const Job& job, const Launch& how) const;

  int channels() const { return in_.channels; }

  /// Whether tiles of that size would leave multiprocessors idle.
  bool too_few(const Job& job, Size tile) const;

 private:
  Format in_;
  Format out_;
  Border border_;
  Size kernel_;
  Point anchor_;
  ExactFinish finish_;
  Gpu gpu_;
  Coefficients bands_;
};

}  // namespace halotile::kernels::cuda
