#include "kernels/cpu/linear.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace halotile::kernels::cpu {

int widest_ring(int rows, int lane_bytes) {
  static const auto ring_bytes =
      static_cast<int>(std::clamp(sysconf(_SC_LEVEL2_CACHE_SIZE) / 2, 256L << 10, 512L << 10));
  return ring_bytes / ((rows + 4 * kBand) * lane_bytes);
}

bool Tile::next_band() {
  top_ += kBand;
  const Term& term = std::get<Linear>(pass_.operation).terms.front();
  const Rect next{rect_.x - term.anchor.x, top_ + kBand + rows_ahead_ + term.size.height - 1 - term.anchor.y,
                  rect_.width + term.size.width - 1, kBand};
  next_in_ = {job_.in, pass_.in, next, sweeps_};
  next_out_ = {{job_.out.data, job_.out.pitch, job_.out.rect},
               pass_.out,
               {rect_.x, top_ + kBand, rect_.width, kBand},
               sweeps_};
  return lines() > 0;
}

LinearSchedule::LinearSchedule(Pass pass, const Costs& costs, const std::string& loop, const char* target)
    : pass_(std::move(pass)), sweeps_(costs.sweeps), description_(loop + ", " + target) {
  const int channels = pass_.in.channels;
  tiling_ = {.widest = std::max(64, costs.widest_samples / channels),
             .halo = costs.repeated,
             .pixel_cycles = costs.sample_cycles * channels};
}

void LinearSchedule::run(const Job& job, int threads) const {
  for_each_tile(job.out.rect, tiling_, threads, [&](Rect rect) {
    Tile tile(pass_, job, rect, sweeps_);
    run_tile(tile);
  });
}

}  // namespace halotile::kernels::cpu
