#include "cli/file_filter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "cli/common/messages.hpp"
#include "halotile/bands.hpp"
#include "kernels/plan.hpp"
#include "lib/frames/layout.hpp"

namespace halotile::cli {

namespace {

/// Then the input's profile no longer describes the result.
bool leaves_linear_light(const Pipeline& pipeline, const Shape& input) {
  return pipeline.light() == Light::linear && kernels::is_unsigned(input.type) &&
         !kernels::is_unsigned(pipeline.output_of(input).type);
}

/// Empty unless the image is so large that bands would matter.
std::string why_held_whole(const Pipeline& pipeline, const Shape& input) {
  const std::size_t bytes = aligned_bytes(input) + aligned_bytes(pipeline.output_of(input));
  const std::string why = bytes > kBandMemory ? why_not_in_bands(pipeline, input) : "";
  if (why.empty()) return {};
  return fmt::format("{}, so this takes at least {} MiB of memory", why, bytes >> 20);
}

}  // namespace

/// What one image passes through.
struct FileFilter::Passage {
  const Source& input;
  Reader& reader;
  Writer& writer;
  const WriteOptions& options;
  Lane& lane;
  Stopwatch& stopwatch;
};

FileFilter::FileFilter(Job job, Explain explain) : job_(std::move(job)), explain_(explain) {
  if (job_.gpu_jpeg) gpu_jpeg_.emplace(job_.run.device.index);
}

Pipeline FileFilter::pipeline_for(const Fitting& fitting) {
  if (fitting.steps.empty()) return job_.pipeline;
  const std::scoped_lock lock(mutex_);
  return fitted_.try_emplace(fitting.note, job_.pipeline.then(fitting.steps)).first->second;
}

void FileFilter::explain(const Pipeline& pipeline, const Source& input, const ConstView& image) const {
  std::string heading = explain_ == Explain::under_name ? printable(input.name.string()) + ":\n" : "";
  if (image.memory == Memory::device) heading += "codec: nvJPEG\n";
  std::fputs((heading + pipeline.explain(image, job_.run)).c_str(), stderr);
}

bool FileFilter::filter_as_gpu_jpeg(const Pipeline& pipeline, const Passage& passage,
                                    const Sink& sink) const {
  const FileInfo& info = passage.reader.info();
  if (!gpu_jpeg_ || passage.options.format != FileFormat::jpeg ||
      !gpu_jpeg_->filter(passage.input, info, pipeline, sink, passage.options)) {
    return false;
  }
  passage.stopwatch.lap("GPU JPEG");
  if (explain_ != Explain::no) explain(pipeline, passage.input, Frame(info.shape, Memory::device));
  return true;
}

void FileFilter::filter_whole(const Pipeline& pipeline, const Passage& passage) const {
  const FileInfo& info = passage.reader.info();
  Lane& lane = passage.lane;
  lane.begin_frame();
  // A reader's own frame may save a copy, but only the lane's is pinned.
  const bool pins = lane.memory() == Memory::pinned;
  Frame frame = pins ? Frame() : blaming_file([&] { return passage.reader.read(); });
  View in = pins ? lane.input(info.shape) : frame.view();
  if (pins) blaming_file([&] { passage.reader.read_rows(in); });
  in.alpha = job_.alpha_for(info.alpha());
  passage.stopwatch.lap("read");

  if (explain_ != Explain::no) explain(pipeline, passage.input, in);
  if (!pins) frame = pipeline(in, job_.run);
  const ConstView result = pins ? lane.filter(pipeline, in) : ConstView(frame);
  passage.stopwatch.lap("filter");

  passage.writer.begin(result.shape, passage.options);
  passage.writer.write_rows(result);
  passage.stopwatch.lap("write");
}

void FileFilter::filter_in_bands(const Pipeline& pipeline, const Passage& passage) const {
  const FileInfo& info = passage.reader.info();
  const Alpha alpha = job_.alpha_for(info.alpha());
  passage.writer.begin(pipeline.output_of(info.shape, alpha), passage.options);
  Seconds reading{};
  Seconds writing{};
  const auto read = [&](const View& rows) {
    reading += time_of([&] { blaming_file([&] { passage.reader.read_rows(rows); }); });
  };
  const auto write = [&](const ConstView& rows) {
    writing += time_of([&] { passage.writer.write_rows(rows); });
  };
  const Seconds filtering = run_in_bands(pipeline, {info.shape, alpha, read, write}, job_.run);
  passage.stopwatch.overlapping_laps({{"read", reading}, {"filter", filtering}, {"write", writing}});
}

Filtered FileFilter::run(const Source& input, const Output& output, Lane& lane, Stopwatch& stopwatch) {
  Reader reader = blaming_file([&] { return Reader(input, {.max_pixels = job_.max_pixels}); });
  const Sink sink = output.sink();
  Writer writer(sink, reader.info().images);
  Filtered filtered;
  bool committed = false;
  const auto note = [&](const std::string& text) {
    if (!text.empty() && !std::ranges::contains(filtered.notes, text)) filtered.notes.push_back(text);
  };
  do {
    const FileInfo& info = reader.info();
    stopwatch.lap("read");
    const Alpha alpha = job_.alpha_for(info.alpha());
    const Fitting fitting = fit_to_format(info.shape.type, job_.pipeline.output_of(info.shape, alpha),
                                          output.format_for(info), info.images);
    const Pipeline pipeline = pipeline_for(fitting);
    WriteOptions options = output.options_for(info);
    options.threads = job_.run.threads;
    if (leaves_linear_light(pipeline, info.shape)) options.metadata.icc_profile.clear();

    // What has gone to a descriptor cannot be taken back if the input turns out to be damaged.
    const bool in_bands =
        !sink.descriptor && explain_ == Explain::no && runs_in_bands(pipeline, info.shape, job_.run);
    // Said at once, since running out of memory may end the process without a word.
    if (const std::string why = why_held_whole(pipeline, info.shape); !why.empty() && !job_.quiet)
      say("note", fmt::format("{}: {}", input.name.string(), why));
    const Passage passage{input, reader, writer, options, lane, stopwatch};
    committed = filter_as_gpu_jpeg(pipeline, passage, sink);
    if (!committed) in_bands ? filter_in_bands(pipeline, passage) : filter_whole(pipeline, passage);

    if (filtered.images++ == 0) filtered.shape = pipeline.output_of(info.shape, alpha);
    note(fitting.note);
    if (info.attachments) {
      note(fmt::format("{} has further pictures or a video attached by its camera; the output has none",
                       input.name.string()));
    }
  } while (blaming_file([&] { return reader.next(); }));
  if (!committed) writer.commit();
  stopwatch.lap("write");
  return filtered;
}

}  // namespace halotile::cli
