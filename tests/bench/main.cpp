// halotile-bench: filters beside a plain copy and beside another library.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cstdio>
#include <filesystem>

#include "cli/common/messages.hpp"
#include "halotile/io.hpp"
#include "halotile/registry.hpp"
#include "lib/io/naming.hpp"
#include "lib/io/output_file.hpp"
#include "measure.hpp"
#include "report.hpp"
#include "sweep.hpp"

namespace halotile::bench {
namespace {

namespace fs = std::filesystem;

struct Request {
  Selection selection;
  Setup setup;
  bool sweep = false;
  bool markdown = false;
  bool quiet = false;
  std::string json;
  std::string chart;
  std::string from;
};

Size parse_size(const std::string& text) {
  Size size;
  const char* end = text.data() + text.size();
  const auto width = std::from_chars(text.data(), end, size.width);
  if (width.ec == std::errc{} && *width.ptr == 'x') {
    const auto height = std::from_chars(width.ptr + 1, end, size.height);
    if (height.ec == std::errc{} && height.ptr == end) return size;
  }
  throw InvalidArgument(fmt::format("--size is \"{}\", but must be WxH. Try --size 1920x1080", text));
}

Memory parse_memory(const std::string& text) {
  for (const Memory memory : {Memory::host, Memory::pinned, Memory::device, Memory::unified}) {
    if (to_string(memory) == text) return memory;
  }
  throw InvalidArgument(
      fmt::format("--memory is \"{}\", but must be host, pinned, device, unified or array", text));
}

void add_options(CLI::App& app, Request& request) {
  Selection& selection = request.selection;
  Setup& setup = request.setup;
  const auto parsed = [&](const char* name, const char* form, auto& value, auto parse, const char* help) {
    const auto assign = [&value, parse](const std::string& text) { value = parse(text); };
    return app.add_option_function<std::string>(name, assign, help)->type_name(form);
  };
  const auto repeated = [&](const char* name, std::vector<std::string>& values, const char* help) {
    return app.add_option(name, values, help)->allow_extra_args(false);
  };
  app.option_defaults()->group("Measuring");
  repeated("--case", selection.names,
           R"("nonlinear", "embedding", "gaussian", "box 21" or a step such as "sobel x"; repeatable)");
  repeated("--type", selection.types, "u8, u16, s16 or f32, then c1 to c4: u8c3; repeatable");
  parsed("--size", "WxH", selection.size, parse_size, "Of the frames; for most rows 3840x2160 unless given");
  auto* border = parsed("--border", "BORDER", selection.border, parse_border, "Each step's own unless given");
  app.add_option("--image", setup.image, "A picture to repeat over the frames, in place of noise")
      ->type_name("FILE");
  auto* offset = app.add_option("--offset", selection.offset, "Bytes from an aligned address to the frames")
                     ->check(CLI::Range(0, 4095));
  parsed("--device", "auto|cpu|cuda[:N]", setup.device, parse_device, "auto takes a GPU if there is one");
  const auto parse_place = [&setup](const std::string& text) {
    setup.from_arrays = text == "array";
    return setup.from_arrays ? Memory::device : parse_memory(text);
  };
  parsed("--memory", "host|pinned|device|unified|array", setup.memory, parse_place,
         "The device's own unless given");
  app.add_option("--threads", setup.threads, "For halotile and OpenCV; 0 is every core")
      ->check(CLI::Range(0, 4096));
  app.add_flag("!--no-peer", setup.peer, "Do not time OpenCV or NPP");
  app.add_flag("--sweep", request.sweep, "Look for cliffs away from the rows that have targets")
      ->excludes(border, offset);
  const auto measuring =
      app.get_options([](CLI::Option* option) { return option->get_group() == "Measuring"; });

  app.option_defaults()->group("Reporting");
  app.add_option("--json", request.json, "Write the rows")->type_name("FILE");
  app.add_option("--chart", request.chart, "Draw time against kernel size")->type_name("FILE.svg");
  app.add_flag("--markdown", request.markdown, "Print the table as Markdown");
  app.add_flag("--quiet", request.quiet, "Print only the summary");
  auto* from = app.add_option("--from", request.from, "Report the rows that --json wrote")->type_name("FILE");
  for (CLI::Option* option : measuring) from->excludes(option);
}

// Shows each row as it comes, since a run can take minutes.
class Report {
 public:
  Report(const Request& request, bool sweep) : request_(request), layout_{sweep, request.markdown} {}

  void add(const Row& row) {
    if (!request_.quiet) {
      const bool begins = rows_.empty() || (!layout_.sweep && conditions(row) != conditions(rows_.back()));
      if (begins) fmt::print("{}{}", rows_.empty() ? "" : "\n", table_head(row, layout_));
      fmt::print("{}", table_line(row, layout_));
      std::fflush(stdout);
    }
    rows_.push_back(row);
  }

  bool lacks_peer() const {
    return std::ranges::any_of(rows_, [](const Row& row) { return !row.peer; });
  }

  void finish() const {
    if (rows_.empty()) return;
    fmt::print("{}", summary(rows_, layout_));
    if (!request_.json.empty()) write_text(request_.json, to_json(rows_));
    if (!request_.chart.empty()) write_text(request_.chart, chart(rows_));
  }

 private:
  static void write_text(const std::string& path, const std::string& text) {
    io::naming_file("write", path, [&] {
      io::OutputFile file{io::Target(path)};
      file.write(text);
      file.commit();
    });
  }

  const Request& request_;
  Layout layout_;
  std::vector<Row> rows_;
};

int report_saved(const Request& request) {
  const std::vector<Row> rows = read_json(request.from);
  Report report(request, std::ranges::any_of(rows, [](const Row& row) { return row.relative.has_value(); }));
  for (const Row& row : rows) report.add(row);
  report.finish();
  return cli::kDone;
}

int measure(const Request& request) {
  const std::vector<Case> cases =
      request.sweep ? sweep_cases(request.selection) : select_cases(request.selection);
  const auto has_size = [](const Case& run) { return member_of(run.name).has_value(); };
  if (!request.chart.empty() && std::ranges::none_of(cases, has_size)) refuse_empty_chart();
  Setup setup = request.setup;
  setup.peer = setup.peer && !request.sweep;
  setup.copy_per_row = !request.sweep;
  Bench bench(setup);
  Sweep sweep(bench, request.selection.size.value_or(kTunedFrame));
  Report report(request, request.sweep);
  int wrong = 0;
  for (const Case& run : cases) {
    try {
      report.add(request.sweep ? sweep.measure(run) : bench.measure(run));
    } catch (const WrongResult& error) {
      cli::say("wrong result", error.what());
      ++wrong;
    }
  }
  report.finish();
  if (setup.peer && report.lacks_peer()) fmt::print("Rows without a peer: {}.\n", bench.why_no_peer());
  if (wrong > 0) fmt::print("{} of {} results were WRONG, and were not timed.\n", wrong, cases.size());
  return wrong > 0 ? cli::kImagesDiffer : cli::kDone;
}

void check_outputs(const Request& request) {
  const auto same_file = [](const std::string& a, const std::string& b) {
    return !a.empty() && !b.empty() &&
           fs::weakly_canonical(fs::absolute(a)) == fs::weakly_canonical(fs::absolute(b));
  };
  for (const std::string& path : {request.json, request.chart}) {
    if (!path.empty()) check_writable(path);
  }
  if (same_file(request.chart, request.json) || same_file(request.chart, request.from)) {
    throw InvalidArgument(
        fmt::format("--chart would replace the rows in {}. Give it another name", request.chart));
  }
}

int run(int argc, char** argv) {
  CLI::App app("Times filters beside a plain copy, and beside OpenCV (CPU) or NPP (GPU).", "halotile bench");
  Request request;
  add_options(app, request);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw InvalidArgument(fmt::format("{}. See halotile bench --help", error.what()));
  }
  check_outputs(request);
  return request.from.empty() ? measure(request) : report_saved(request);
}

}  // namespace
}  // namespace halotile::bench

int main(int argc, char** argv) {
  return halotile::cli::run_and_report([&] { return halotile::bench::run(argc, argv); });
}
