#include "halotile/bands.hpp"

#include <oneapi/tbb/parallel_pipeline.h>

#include <algorithm>
#include <atomic>
#include <climits>

#include "halotile/limits.hpp"
#include "kernels/cpu/schedule.hpp"
#include "lib/pipeline/division.hpp"
#include "lib/pipeline/steps.hpp"

namespace halotile {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::ptrdiff_t kCpuBandBytes = 1 << 19;
constexpr std::ptrdiff_t kGpuBandBytes = 1 << 25;
constexpr int kGpuThreads = 3;      // To read, filter and write.
constexpr int kRowsPerHaloRow = 6;  // Halo rows are filtered twice.
constexpr int kFewestBands = 3;
constexpr int kMostThreads = 16;  // More cannot be fed by one reader, unless the steps are slow.

/// How an image passes through.
struct Passage {
  Division division;
  RunOptions options;  ///< For each band.
  int threads = 1;
  int slots = 1;  ///< Bands under way at once.
};

Passage passage_for(const Pipeline& pipeline, const Shape& input, const RunOptions& options) {
  const Passage whole{Division(input.height), options};
  if (!why_not_in_bands(pipeline, input).empty()) return whole;

  RunOptions each = options;
  each.device = pipeline.device_for(input, options);
  const bool on_gpu = each.device != Device::cpu();
  const int threads = std::min(kernels::cpu::usable_threads(options.threads), on_gpu ? kGpuThreads : INT_MAX);
  const int wanted_slots = threads == 1 ? 1 : threads + 2;
  const auto room = static_cast<std::ptrdiff_t>(std::min(kBandMemory, options.memory_budget) /
                                                (input.row_bytes() + pipeline.output_of(input).row_bytes()));
  const Halo halo = pipeline.halo(input);
  const std::ptrdiff_t rows = std::max((on_gpu ? kGpuBandBytes : kCpuBandBytes) / input.row_bytes(),
                                       std::ptrdiff_t{kRowsPerHaloRow} * (halo.top + halo.bottom));
  const Division division(input.height, halo, rows,
                          [&](int window) { return window <= room / wanted_slots; });
  const int fewest = input.height > room ? 2 : std::clamp(threads, kFewestBands, kMostThreads);
  if (division.count() < fewest) return whole;

  const auto fitting = std::min<std::ptrdiff_t>(room, limits::kSide) / division.tallest_window();
  const int slots = std::clamp(static_cast<int>(fitting), 1, std::min(wanted_slots, division.count()));
  each.threads = (threads + slots - 1) / slots;
  return {division, each, threads, slots};
}

}  // namespace

std::string why_not_in_bands(const Pipeline& pipeline, const Shape& input) {
  const std::vector<Step>& steps = pipeline.steps();
  if (const auto step = pipeline.whole_image_step(input))
    return place_of(steps, *step) + " needs the whole image";
  const auto step = std::ranges::find_if(steps, wraps);
  if (step == steps.end()) return {};
  return place_of(steps, step - steps.begin()) + " wraps around, and so needs the last rows first";
}

bool runs_in_bands(const Pipeline& pipeline, const Shape& input, const RunOptions& options) {
  return passage_for(pipeline, input, options).division.count() > 1;
}

std::chrono::duration<double> run_in_bands(const Pipeline& pipeline, const BandedImage& image,
                                           const RunOptions& options) {
  const Passage passage = passage_for(pipeline, image.shape, options);
  const Division& division = passage.division;
  const auto slots_for = [&](Shape shape) {
    if (division.count() > 1) shape.height = passage.slots * division.tallest_window();
    return Frame(shape, Memory::host, ChannelOrder::rgb, image.alpha);
  };
  Frame input_slots = slots_for(image.shape);
  Frame result_slots = slots_for(pipeline.output_of(image.shape, image.alpha));
  std::atomic<Clock::rep> ticks = 0;
  const auto run = [&](const ConstView& in, const View& out) {
    const Clock::time_point start = Clock::now();
    pipeline.run(in, out, passage.options);
    ticks += (Clock::now() - start).count();
  };
  if (division.count() == 1) {
    image.read(input_slots);
    run(input_slots, result_slots);
    image.write(result_slots);
    return Clock::duration(ticks);
  }

  const WindowRing inputs(division, input_slots);
  const WindowRing results(division, result_slots);
  const auto read = [&](int band) {
    image.read(inputs.rows(band, inputs.carry_into(band)));
    return band;
  };
  const auto filter = [&](int band) {
    run(inputs.window(band), results.window(band));
    return band;
  };
  const auto write = [&](int band) { image.write(results.rows(band, division.result(band))); };

  if (passage.slots == 1) {
    for (int band = 0; band < division.count(); ++band) write(filter(read(band)));
  } else {
    int next = 0;
    const auto read_next = [&](tbb::flow_control& flow) {
      if (next < division.count()) return read(next++);
      flow.stop();
      return next;
    };
    using enum tbb::filter_mode;
    kernels::cpu::with_threads(passage.threads, [&] {
      tbb::parallel_pipeline(passage.slots, tbb::make_filter<void, int>(serial_in_order, read_next) &
                                                tbb::make_filter<int, int>(parallel, filter) &
                                                tbb::make_filter<int, void>(serial_in_order, write));
    });
  }
  return Clock::duration(ticks);
}

}  // namespace halotile
