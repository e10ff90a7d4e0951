#include "kernels/cuda/band.hpp"

#include <span>
#include <variant>

namespace halotile::kernels::cuda {

void append_band(Bands& bands, int chunks, const std::function<int(int row, int term)>& weight) {
  for (int chunk = 0; chunk < chunks; chunk += 2) {
    for (int lane = 0; lane < 32; ++lane) {
      const auto word = [&](int row, int first) {
        unsigned bytes = 0;
        for (int i = 0; i < 4; ++i)
          bytes |= (weight(row, first * kChunk + lane % 4 * 4 + i) & 0xFFU) << 8 * i;
        return bytes;
      };
      bands.push_back({word(lane / 4, chunk), word(lane / 4 + 8, chunk), word(lane / 4, chunk + 1),
                       word(lane / 4 + 8, chunk + 1)});
    }
  }
}

void append_band_down(Bands& bands, int chunks, const std::function<int(int tap)>& weight) {
  append_band(bands, chunks, [&](int row, int term) {
    const int input_row = term / kChunk * kChunk + term % 4 / 2 * 8 + term % kChunk / 4 * 2 + term % 2;
    return weight(input_row - row);
  });
}

const Linear* banded_candidate(const Pass& pass, const Gpu& gpu) {
  const auto& filter = std::get<Linear>(pass.operation);
  const bool fits = gpu.has_tensor_path() && pass.in.type == Type::u8 && filter.exact &&
                    filter.accumulator != Accumulator::f64 &&
                    chunks_down(filter.terms.front().size.height) <= kMostChunksDown;
  return fits ? &filter : nullptr;
}

ExactFinish exact_finish_of(const Linear& filter) {
  ExactFinish finish;
  finish.in_i32 = filter.accumulator == Accumulator::i32;
  if (finish.in_i32) {
    finish.fixed = Scaling<int>(filter.finish);
  } else {
    finish.real = Scaling<float>(filter.finish);
  }
  return finish;
}

BandedSchedule::BandedSchedule(const Pass& pass, const Gpu& gpu, const Bands& bands)
    : in_(pass.in),
      out_(pass.out),
      gpu_(gpu),
      bands_(std::as_bytes(std::span(bands)), Coefficients::Place::global) {
  const auto& filter = std::get<Linear>(pass.operation);
  border_ = filter.border;
  kernel_ = filter.terms.front().size;
  anchor_ = filter.terms.front().anchor;
  finish_ = exact_finish_of(filter);
}

Geometry BandedSchedule::bind(BandedArguments& args, const Job& job, const Launch& how) const {
  args.source = Source::of_bytes(job, in_, border_, how.texture);
  args.target = Target(job, out_);
  args.bands = static_cast<const uint4*>(bands_.global());
  args.kernel = kernel_;
  args.anchor = anchor_;
  args.finish = finish_;
  return {tiles_over(args.target.size(), args.tile), kBandedThreads, 0, how.stream, gpu_.overlaps_launches()};
}

bool BandedSchedule::too_few(const Job& job, Size tile) const {
  return gpu_.is_underfilled(Target(job, out_).size(), tile);
}

}  // namespace halotile::kernels::cuda
