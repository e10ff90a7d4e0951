#include "cli/output.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "halotile/error.hpp"
#include "kernels/plan.hpp"
#include "lib/io/formats.hpp"

namespace halotile::cli {
namespace {

namespace fs = std::filesystem;

using kernels::is_unsigned;

}  // namespace

fs::path output_path_of(const CommandLine& line, const fs::path& input) {
  const std::optional<std::string> output = line.text("output");
  if (output.has_value() == line.has("in-place")) {
    throw InvalidArgument(
        output ? "-o and --in-place both name the output. Give one of them"
               : "there is no output. Add -o FILE or -d DIR, or --in-place to replace the input");
  }
  if (!output) return input;
  if (*output == "-") {
    if (::isatty(STDOUT_FILENO) == 0) return *output;
    throw InvalidArgument(
        "standard output is a terminal, which cannot show an image. Redirect it, or give -o FILE");
  }
  std::error_code missing;
  if (fs::equivalent(input, *output, missing) && !fs::is_directory(input)) {
    throw InvalidArgument(
        fmt::format("the output {} is the input. To replace it, give --in-place instead of -o", *output));
  }
  return *output;
}

Sink sink_at(const fs::path& path) {
  return path == "-" ? Sink(STDOUT_FILENO, "standard output") : Sink(path);
}

std::vector<Option> output_options() {
  return {{"output", "FILE", "Where the result goes; its extension chooses the format; - is standard output",
           "o"},
          {"in-place", "", "Replace the input, in its own format"},
          {"format", "EXT", "The output's format, whatever its name; with -d, also its extension", "",
           io::written_extensions()},
          {"quality", "Q",
           fmt::format("From 1 to 100; unless given, {} for a JPEG and lossless for a WebP",
                       WriteOptions().quality)},
          {"strip", "", "Write no EXIF, resolution or colour profile"}};
}

Output::Output(fs::path path, const CommandLine& line)
    : path_(std::move(path)), quality_(line.number("quality", 1, 100)), strips_(line.has("strip")) {}

Output::Output(const CommandLine& line, const fs::path& input) : Output(output_path_of(line, input), line) {
  std::error_code missing;
  const bool named_file =
      !line.has("in-place") && path_ != "-" && (path_.has_extension() || !fs::is_other(path_, missing));
  if (line.has("format") || (named_file && !fs::is_directory(path_, missing))) {
    try {
      format_ = format_of_extension(line.text("format").value_or(path_.extension()));
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("cannot write {}: {}", path_.string(), error.what()));
    }
    check_quality(*format_);
  }
  if (path_ != "-") check_writable(path_);
}

Output Output::for_many(const CommandLine& line) {
  Output output("every output", line);
  const std::optional<std::string> extension = line.text("format");
  output.mixed_formats_ = !extension;
  if (extension) {
    output.format_ = format_of_extension(*extension);
    output.check_quality(*output.format_);
  }
  return output;
}

Output Output::at(const fs::path& path) const {
  check_writable(path);
  Output output = *this;
  output.path_ = path;
  return output;
}

Sink Output::sink() const { return sink_at(path_); }

FileFormat Output::format_for(const FileInfo& input) const {
  const FileFormat format = format_.value_or(input.format);
  if (!mixed_formats_) check_quality(format);
  return format;
}

WriteOptions Output::options_for(const FileInfo& input) const {
  return {.format = format_for(input),
          .quality = quality_.value_or(WriteOptions().quality),
          .lossy = quality_.has_value(),
          .metadata = strips_ ? Metadata{} : input.metadata};
}

void Output::check_quality(FileFormat format) const {
  if (!quality_ || format == FileFormat::jpeg || format == FileFormat::webp) return;
  throw InvalidArgument(fmt::format("--quality is for JPEG and WebP, but {} is {}. Leave it out",
                                    path_.string(), to_string(format)));
}

Fitting fit_to_format(Type input, Shape result, FileFormat format, int images) {
  Fitting fitting;
  const std::string problem =
      fmt::format("{} cannot hold the {} result", to_string(format), to_string(result.type));
  if (!holds(format, result.type) && holds(format, Type::u8)) {
    const bool signed_result = !is_unsigned(result.type);
    if (signed_result && !is_unsigned(input)) {
      throw InvalidArgument(
          fmt::format("{}, and the range of an {} input is not known. End the steps with "
                      "--convert u8[,scale=S][,offset=O][,abs] or --normalize, or write a .tif or .npy file",
                      problem, to_string(input)));
    }
    const Type depth = signed_result ? input : result.type;
    const bool narrowed = !holds(format, depth);
    result.type = narrowed ? Type::u8 : depth;
    fitting.steps.emplace_back(
        Convert{.type = result.type, .scale = narrowed ? 255.0 / 65535 : 1, .abs = signed_result});
    fitting.note = fmt::format("{}, so {} is {} {}. Write a {} file to keep it", problem,
                               signed_result ? "its absolute value" : "it",
                               narrowed ? "scaled from 16 bits to" : "saturated to", to_string(result.type),
                               signed_result ? ".tif or .npy" : ".png or .tif");
  }
  check_fits(format, result, images);
  return fitting;
}

}  // namespace halotile::cli
