#include "cli/frame_relay.hpp"

#include <chrono>
#include <vector>

#include "lib/pipeline/lanes.hpp"

namespace halotile::cli {
namespace {

constexpr int kDepth = 3;  // One frame is read while another is filtered and a third is written.

struct Slot {
  VideoFrame in;
  VideoFrame out;
  std::chrono::duration<double> filter_time{};
};

}  // namespace

Tally relay_frames(io::FrameReader& reader, const FramePlanner& plan, io::FrameWriter& writer,
                   const Job& job) {
  Tally tally;
  std::vector<Slot> slots(job.devices.size() * kDepth);
  Lanes lanes(job.devices, kDepth, job.run, [&] { reader.cancel(); });
  const auto relayed_one = [&] {
    const std::size_t index = lanes.next();
    const Lane& lane = lanes[index];
    Slot& slot = slots[index];
    if (!reader.read(slot.in, lane.memory())) return false;
    RunOptions options = lane.options();
    const VideoPipeline pipeline = plan(slot.in, options);
    slot.out.reset(pipeline.output(), lane.memory());
    slot.out.parameters = slot.in.parameters;
    lanes.start(
        [&slot, pipeline, options] {
          const auto start = std::chrono::steady_clock::now();
          pipeline.run(slot.in, slot.out, options);
          slot.filter_time = std::chrono::steady_clock::now() - start;
        },
        [&] {
          writer.write(slot.out);
          ++tally.frames;
          tally.filter_seconds += slot.filter_time.count();
        });
    return true;
  };
  try {
    while (relayed_one()) {
    }
  } catch (...) {
    lanes.finish();  // An earlier frame's failure comes first.
    throw;
  }
  lanes.finish();
  return tally;
}

}  // namespace halotile::cli
