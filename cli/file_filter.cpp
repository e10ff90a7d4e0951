#include "cli/file_filter.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "cli/common/messages.hpp"

namespace halotile::cli {

Pipeline FileFilter::pipeline_for(const Fitting& fitting) {
  if (fitting.steps.empty()) return job_.pipeline;
  std::vector<Step> steps = job_.pipeline.steps();
  steps.insert(steps.end(), fitting.steps.begin(), fitting.steps.end());
  const std::scoped_lock lock(mutex_);
  return fitted_.try_emplace(fitting.note, std::move(steps)).first->second;
}

std::vector<std::string> FileFilter::run(const std::filesystem::path& input, const Output& output,
                                         Stopwatch& stopwatch) {
  Picture picture = job_.read(input);
  const FileInfo& info = picture.info;
  stopwatch.lap("read");

  const FileFormat format = output.format_for(info);
  const Fitting fitting = fit_to_format(info.shape.type, job_.pipeline.output_of(info.shape), format);
  const Pipeline pipeline = pipeline_for(fitting);
  if (explain_ != Explain::no) {
    const std::string heading = explain_ == Explain::under_name ? printable(input.string()) + ":\n" : "";
    std::fputs((heading + pipeline.explain(picture.frame, job_.run)).c_str(), stderr);
  }

  // An edge filter would otherwise make an opaque picture invisible. Arrays have no alpha.
  const bool stays_opaque =
      info.format != FileFormat::npy && format != FileFormat::npy && has_opaque_alpha(picture.frame);
  picture.frame = pipeline(picture.frame, job_.run);
  if (stays_opaque) make_opaque(picture.frame);
  stopwatch.lap("filter");

  write(output.path(), picture.frame, output.options_for(info));
  stopwatch.lap("write");

  std::vector<std::string> notes;
  if (!fitting.note.empty()) notes.push_back(fitting.note);
  if (info.attachments) {
    notes.push_back(fmt::format(
        "{} has further pictures or a video attached by its camera; the output has none", input.string()));
  }
  return notes;
}

}  // namespace halotile::cli
