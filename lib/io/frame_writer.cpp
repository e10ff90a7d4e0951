#include "frame_writer.hpp"

#include <fmt/core.h>

#include <utility>

#include "byte_stream.hpp"
#include "naming.hpp"
#include "y4m.hpp"

namespace halotile::io {
namespace {

Target target_of(const Sink& sink) {
  return naming_file("write", sink.name, [&] { return Target(sink); });
}

/// Video tools read PNG and JPEG one after another from a pipe; in a file, only the first would be seen.
bool takes_sequences(FileFormat format, bool to_device) {
  using enum FileFormat;
  return format == pnm || format == pam || format == pfm || (to_device && (format == png || format == jpeg));
}

}  // namespace

FrameWriter::FrameWriter(const Target& target, std::string name)
    : name_(std::move(name)),
      to_device_(target.kind == Target::device),
      file_(naming_file("write", name_, [&] { return OutputFile(target); })) {
  widen_pipe(file_.descriptor());
}

FrameWriter::FrameWriter(const Sink& sink, const std::string& y4m_line)
    : FrameWriter(target_of(sink), sink.name) {
  y4m_ = !y4m_line.empty();
  naming_file("write", name_, [&] { file_.write(y4m_line); });
}

FrameWriter::FrameWriter(const Sink& sink, const WriteOptions& images)
    : FrameWriter(target_of(sink), sink.name) {
  images_ = images;
}

void FrameWriter::write(const VideoFrame& frame) {
  ++frames_;
  if (!images_) {
    return naming_file("write", name_, [&] {
      if (y4m_) file_.write(fmt::format("{}{}\n", kY4mFrame, frame.parameters));
      file_.write({frame.bytes().data(), frame.bytes().size()});
      file_.flush();
    });
  }
  const FileFormat format = images_->format.value_or(FileFormat::pnm);
  if (frames_ > 1 && !takes_sequences(format, to_device_)) {
    throw FileError(fmt::format(
        "cannot write frame 2 to {}: this {} takes one frame. Write .ppm or .pam, which take many", name_,
        to_string(format)));
  }
  halotile::write(Sink(file_.descriptor(), name_), frame.planes().front(), *images_);
}

void FrameWriter::commit() {
  naming_file("write", name_, [&] { file_.commit(); });
}

}  // namespace halotile::io
