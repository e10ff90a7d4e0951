#include "cli/output.hpp"

#include <fmt/core.h>

#include <utility>

#include "halotile/error.hpp"

namespace halotile::cli {
namespace {

namespace fs = std::filesystem;

bool is_unsigned(Type type) { return type == Type::u8 || type == Type::u16; }

fs::path path_of(const CommandLine& line, const fs::path& input) {
  const std::optional<std::string> output = line.text("output");
  if (output.has_value() == line.has("in-place")) {
    throw InvalidArgument(
        output ? "-o and --in-place both name the output. Give one of them"
               : "there is no output. Add -o FILE or -d DIR, or --in-place to replace the input");
  }
  if (!output) return input;
  if (*output == "-") throw InvalidArgument("standard output is not written. Name a file after -o");
  std::error_code missing;
  if (fs::equivalent(input, *output, missing) && !fs::is_directory(input)) {
    throw InvalidArgument(
        fmt::format("the output {} is the input. To replace it, give --in-place instead of -o", *output));
  }
  return *output;
}

}  // namespace

std::vector<Option> output_options() {
  return {{"output", "FILE", "Where the result goes; its extension chooses the format", "o"},
          {"in-place", "", "Replace the input, in its own format"},
          {"format", "EXT", "The output's format, whatever its name; with -d, also its extension"},
          {"quality", "Q", fmt::format("Of a JPEG, from 1 to 100; {} unless given", WriteOptions().quality)}};
}

Output::Output(fs::path path, const CommandLine& line)
    : path_(std::move(path)), quality_(line.number("quality", 1, 100)) {}

Output::Output(const CommandLine& line, const fs::path& input) : Output(path_of(line, input), line) {
  std::error_code missing;
  const bool named_file = !line.has("in-place") && !fs::is_other(path_, missing);
  if (line.has("format") || (named_file && !fs::is_directory(path_, missing))) {
    try {
      format_ = format_of_extension(line.text("format").value_or(path_.extension()));
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("cannot write {}: {}", path_.string(), error.what()));
    }
    check_quality(*format_);
  }
  check_writable(path_);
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

FileFormat Output::format_for(const FileInfo& input) const {
  const FileFormat format = format_.value_or(input.format);
  if (!mixed_formats_) check_quality(format);
  return format;
}

WriteOptions Output::options_for(const FileInfo& input) const {
  return {.format = format_for(input),
          .quality = quality_.value_or(WriteOptions().quality),
          .metadata = input.metadata};
}

void Output::check_quality(FileFormat format) const {
  if (!quality_ || format == FileFormat::jpeg) return;
  throw InvalidArgument(
      fmt::format("--quality is for JPEG, but {} is {}. Leave it out", path_.string(), to_string(format)));
}

Fitting fit_to_format(Type input, Shape result, FileFormat format) {
  Fitting fitting;
  const std::string problem =
      fmt::format("{} cannot hold the {} result", to_string(format), to_string(result.type));
  if (!holds(format, result.type) && holds(format, Type::u8)) {
    const bool signed_result = !is_unsigned(result.type);
    if (signed_result && !is_unsigned(input)) {
      throw InvalidArgument(
          fmt::format("{}, and the range of an {} input is not known. End the steps with "
                      "--convert u8[,scale=S][,offset=O][,abs], or write a .npy file",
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
                               signed_result ? ".npy" : ".png");
  }
  check_fits(format, result);
  return fitting;
}

}  // namespace halotile::cli
