// Frames on their way from a reader to a writer.
#pragma once

#include <cstdint>
#include <functional>

#include "cli/common/job.hpp"
#include "lib/io/frame_reader.hpp"
#include "lib/io/frame_writer.hpp"
#include "lib/video/video_pipeline.hpp"

namespace halotile::cli {

struct Tally {
  std::int64_t frames = 0;  ///< That have been written.
  double filter_seconds = 0;
};

/// Gives the pipeline for a frame, and may change its options. It is called for one frame at a time, in
/// order.
using FramePlanner = std::function<VideoPipeline(const VideoFrame& in, RunOptions& options)>;

/// Overlaps reading, filtering and writing, in buffers that are reused, on each of the job's devices in turn.
/// The frames before a failure are written before it is thrown.
Tally relay_frames(io::FrameReader& reader, const FramePlanner& plan, io::FrameWriter& writer,
                   const Job& job);

}  // namespace halotile::cli
