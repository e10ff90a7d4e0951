// One file's way from input to output.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cli/common/job.hpp"
#include "cli/output.hpp"
#include "cli/stopwatch.hpp"
#include "halotile/gpu_jpeg.hpp"
#include "lib/pipeline/lanes.hpp"

namespace halotile::cli {

struct Filtered {
  int images = 0;
  Shape shape;                     ///< Of the first that was written.
  std::vector<std::string> notes;  ///< For the user.
};

/// Any number of threads may run one at once.
class FileFilter {
 public:
  enum class Explain : std::uint8_t { no, plainly, under_name };

  FileFilter(Job job, Explain explain);

  /// Reads, filters and writes each of the file's images in turn. `lane` is the thread's, made with
  /// `options`.
  Filtered run(const Source& input, const Output& output, Lane& lane, Stopwatch& stopwatch);
  const RunOptions& options() const { return job_.run; }

 private:
  struct Passage;

  void explain(const Pipeline& pipeline, const Source& input, const ConstView& image) const;
  /// Writes and commits the file itself, unless it returns false.
  bool filter_as_gpu_jpeg(const Pipeline& pipeline, const Passage& passage, const Sink& sink) const;
  void filter_whole(const Pipeline& pipeline, const Passage& passage) const;
  void filter_in_bands(const Pipeline& pipeline, const Passage& passage) const;
  Pipeline pipeline_for(const Fitting& fitting);

  Job job_;
  Explain explain_;
  std::optional<GpuJpeg> gpu_jpeg_;
  std::mutex mutex_;
  std::map<std::string, Pipeline> fitted_;  ///< By the fitting's note, which spells out its steps.
};

/// Runs a FileFilter, and prints what --explain, --time and its notes have to say.
void filter_one(const CommandLine& line, const Job& job, const Source& input, const Output& output,
                Stopwatch& stopwatch);

}  // namespace halotile::cli
