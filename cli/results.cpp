#include "cli/results.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "cli/common/tasks.hpp"
#include "cli/walk.hpp"
#include "lib/io/naming.hpp"
#include "lib/io/output_file.hpp"

namespace halotile::cli {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Result& result) {
  Json entry;
  if (!result.task.input.empty())
    entry = {{"input", result.task.input.string()}, {"output", result.task.output.string()}};
  entry["status"] = result.error.empty() ? "written" : "failed";
  if (!result.error.empty()) {
    entry["error"] = result.error;
    return entry;
  }
  const auto& [images, shape, notes] = result.filtered;
  entry.update({{"images", images},
                {"width", shape.width},
                {"height", shape.height},
                {"channels", shape.channels},
                {"type", to_string(shape.type)},
                {"seconds", result.time.count()},
                {"notes", notes}});
  return entry;
}

}  // namespace

Option json_option() {
  return {"json", "FILE", "Write a list of what became of each file; - is standard output"};
}

void check_results_file(const CommandLine& line, std::span<const Task> tasks) {
  const std::string name = line.text("json").value_or("");
  if (!line.has("json")) return;
  if (name == "-") {
    if (line.text("output") == "-")
      throw InvalidArgument("--json and -o both name standard output. Give one of them a file");
    return;
  }
  const std::filesystem::path place = destination_of(name);
  const auto refuse = [&] {
    throw InvalidArgument(fmt::format(
        "--json {} would replace an image. Give it a name of its own, such as results.json", name));
  };
  // As when the file's name is forgotten before a list of photographs.
  if (has_image_extension(name)) refuse();
  for (const Task& task : tasks) {
    if (place == destination_of(task.input) || place == destination_of(task.output)) refuse();
  }
  check_writable(name);
}

void write_results(const CommandLine& line, std::span<const Result> results) {
  const std::optional<std::string> name = line.text("json");
  if (!name) return;
  Json list = Json::array();
  for (const Result& result : results) list.push_back(json_of(result));
  const Sink sink = *name == "-" ? Sink(STDOUT_FILENO, "standard output") : Sink(*name);
  io::naming_file("write", sink.name, [&] {
    io::OutputFile file{io::Target(sink)};
    file.write(list.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
    file.commit();
  });
}

}  // namespace halotile::cli
