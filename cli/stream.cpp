#include "cli/stream.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cstdio>
#include <optional>
#include <set>
#include <utility>

#include "cli/common/messages.hpp"
#include "cli/file_filter.hpp"
#include "cli/frame_relay.hpp"
#include "cli/output.hpp"
#include "cli/selection.hpp"
#include "cli/signals.hpp"
#include "halotile/error.hpp"
#include "lib/io/pixel_formats.hpp"
#include "lib/video/video_pipeline.hpp"

namespace halotile::cli {
namespace {

namespace fs = std::filesystem;
using Content = io::FrameReader::Content;

std::optional<VideoFormat> raw_format_of(const CommandLine& line, const Job& job) {
  const std::optional<std::string> text = line.text("raw");
  if (!text) return std::nullopt;
  try {
    VideoFormat format = io::parse_raw_format(*text, job.max_pixels);
    format.alpha = job.alpha_for(Alpha::straight);
    return format;
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("--raw is '{}', but {}", *text, error.what()));
  }
}

/// The format that --format or the output's extension asks for, in small letters; empty if neither does.
std::string wanted_format(const CommandLine& line) {
  std::string name = line.text("format").value_or(fs::path(line.text("output").value_or("")).extension());
  std::erase(name, '.');
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return name;
}

bool names_image_format(const std::string& extension) {
  try {
    format_of_extension(extension);
    return true;
  } catch (const InvalidArgument&) {
    return false;
  }
}

/// Frames keep their container, unless raw pictures are asked for in an image format.
void check_kept(const CommandLine& line, Content content) {
  const std::string wanted = wanted_format(line);
  const bool y4m = content == Content::y4m;
  // Raw files have all sorts of extensions.
  const bool names_other = line.has("format") || wanted == "y4m" || names_image_format(wanted);
  const bool kept = y4m ? wanted == "y4m" : wanted == "raw" || !names_other;
  if (!wanted.empty() && !kept) {
    throw InvalidArgument(
        fmt::format("these {0} frames are written only as {0}, not as {1}. Give -o {2}, or pipe -o - into "
                    "ffmpeg to convert them",
                    y4m ? "Y4M" : "raw", wanted, y4m ? "out.y4m" : "out.raw"));
  }
  if (line.has("quality")) throw InvalidArgument("frames of video have no --quality. Leave it out");
}

class StreamRun {
 public:
  StreamRun(const CommandLine& line, const Job& job) : line_(line), job_(job) {}

  void run() {
    const fs::path input = line_.files().front();
    if (input == "-" && ::isatty(STDIN_FILENO) != 0) {
      throw InvalidArgument("standard input is a terminal. Pipe an image into it, or name a file");
    }
    std::error_code missing;
    if (line_.has("in-place") && (input == "-" || fs::is_other(input, missing))) {
      throw InvalidArgument("a pipe cannot be replaced. Give -o FILE or -o - instead of --in-place");
    }
    const fs::path input_file = input == "-" ? "/dev/stdin" : input;
    if (fs::is_regular_file(input_file, missing)) input_bytes_ = fs::file_size(input_file);
    const Sink sink = sink_at(output_path_of(line_, input_file));
    if (!sink.descriptor) check_writable(sink.name);
    const std::optional<VideoFormat> raw = raw_format_of(line_, job_);
    clean_up_on_signals();
    job_.start_device();

    io::FrameReader reader(input, raw, job_.max_pixels, job_.alpha_for(Alpha::straight));
    if (const auto& header = reader.y4m()) {
      check_kept(line_, Content::y4m);
      relay(reader, io::FrameWriter(sink, header->line_for(pipeline_for(header->format()).output())));
    } else if (raw && !(raw->is_picture() && names_image_format(wanted_format(line_)))) {
      check_kept(line_, Content::raw);
      note_raw_result(*raw);
      relay(reader, io::FrameWriter(sink, ""));
    } else if (reader.content() == Content::image) {
      filter_image(reader, Output(line_, input_file));
    } else {
      FileInfo info;
      info.format = reader.content() == Content::pam ? FileFormat::pam : FileFormat::pnm;
      const WriteOptions options = Output(line_, input_file).options_for(info);
      image_format_ = options.format;
      relay(reader, io::FrameWriter(sink, options));
    }
  }

 private:
  void filter_image(io::FrameReader& reader, const Output& output) {
    Stopwatch stopwatch;
    const std::string bytes = reader.read_image();
    filter_one(line_, job_, Source(bytes, reader.name()), output, stopwatch);
  }

  void relay(io::FrameReader& reader, io::FrameWriter writer) {
    if (line_.has("json"))
      throw InvalidArgument("--json lists files, but this is a stream of frames. Leave it out");
    const auto plan = [&](const VideoFrame& in, RunOptions& options) {
      options.frames = expected_frames(in.format());
      const VideoPipeline& pipeline = pipeline_for(in.format());
      if (std::exchange(explains_, false)) std::fputs(pipeline.explain(in, options).c_str(), stderr);
      return pipeline;
    };
    const auto start = std::chrono::steady_clock::now();
    const Tally tally = relay_frames(reader, plan, writer, job_);
    writer.commit();
    if (!line_.has("time")) return;
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    say("time", fmt::format("{} frame{}, filter {:.2f} ms, total {:.2f} ms, {:.1f} frames a second",
                            tally.frames, tally.frames == 1 ? "" : "s", 1e3 * tally.filter_seconds,
                            1e3 * seconds, static_cast<double>(tally.frames) / seconds));
  }

  /// Counts all of a file's bytes as first planes. On a pipe one frame may be all there is, but a second
  /// makes it a video.
  std::int64_t expected_frames(const VideoFormat& format) {
    constexpr int kGuessPerFrame = 100;
    const std::int64_t done = frames_done_++;
    if (!input_bytes_) return 1 + kGuessPerFrame * done;
    return *input_bytes_ / (format.shape.row_bytes() * format.shape.height);
  }

  /// Each PNM frame has a format of its own, but it seldom changes.
  const VideoPipeline& pipeline_for(const VideoFormat& format) {
    if (pipeline_ && pipeline_->input() == format) return *pipeline_;
    if (image_format_) {
      const Fitting fitting = fit_to_format(
          format.shape.type, job_.pipeline.output_of(format.shape, format.alpha), *image_format_);
      note(fitting.note);
      return pipeline_.emplace(job_.pipeline.then(fitting.steps), format, VideoPipeline::Result::picture);
    }
    const VideoPipeline& pipeline = pipeline_.emplace(job_.pipeline, format);
    if (pipeline.takes_absolute()) {
      note(fmt::format(
          "video cannot hold the signed or float result, so its absolute value is saturated to {} bits",
          format.bits));
    }
    return pipeline;
  }

  /// Raw frames cannot say that their format has changed.
  void note_raw_result(const VideoFormat& input) {
    const VideoFormat& output = pipeline_for(input).output();
    if (output == input) return;
    const io::PixelFormat* named = io::find_pixel_format(output);
    if (named == nullptr) {
      throw InvalidArgument(fmt::format("no raw format holds the {} result. End the steps with --convert {}",
                                        to_string(output.shape), to_string(input.shape.type)));
    }
    note(fmt::format("the frames that are written are {}x{}:{}", output.shape.width, output.shape.height,
                     named->name));
  }

  void note(const std::string& text) {
    if (!text.empty() && !line_.has("quiet") && notes_.insert(text).second) say("note", text);
  }

  const CommandLine& line_;
  const Job& job_;
  bool explains_ = line_.has("explain");
  std::optional<FileFormat> image_format_;  ///< If each frame is written as an image.
  std::optional<VideoPipeline> pipeline_;
  std::optional<std::int64_t> input_bytes_;  ///< Unless it is a pipe.
  std::int64_t frames_done_ = 0;
  std::set<std::string> notes_;
};

}  // namespace

std::vector<Option> stream_options() {
  Option raw{"raw", "WxH:FORMAT", "The input is frames without a header, in this pixel format of ffmpeg's"};
  for (const io::PixelFormat& format : io::pixel_formats()) raw.choices.push_back(format.name);
  return {raw};
}

bool is_stream(const CommandLine& line) {
  if (line.files().size() == 1 && !is_batch(line)) {
    const fs::path input = line.files().front();
    std::error_code missing;
    return line.has("raw") || input == "-" || fs::is_other(input, missing) || io::is_y4m_file(input);
  }
  if (line.has("raw") && !line.files().empty()) {
    throw InvalidArgument("--raw reads one stream of frames. Name one input, and the output with -o");
  }
  return false;
}

int run_stream(const CommandLine& line, const Job& job) {
  StreamRun(line, job).run();
  return kDone;
}

}  // namespace halotile::cli
