#include "cli/compare/report_files.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/common/messages.hpp"

namespace halotile::cli::judging {
namespace {

using Json = nlohmann::ordered_json;
using Swaps = std::initializer_list<std::pair<std::string_view, std::string_view>>;

constexpr int kJsonVersion = 1;

/// Bytes that are not UTF-8 become U+FFFD.
std::string text_of(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string replaced(std::string_view text, Swaps swaps) {
  std::string out;
  while (!text.empty()) {
    const auto* swap =
        std::ranges::find_if(swaps, [&](const auto& pair) { return text.starts_with(pair.first); });
    out += swap != swaps.end() ? swap->second : text.substr(0, 1);
    text.remove_prefix(swap != swaps.end() ? swap->first.size() : 1);
  }
  return out;
}

/// XML has no way to write control characters, U+FFFE, U+FFFF or bytes that are not UTF-8.
std::string as_xml(const std::string& text) {
  const auto valid = Json::parse(text_of(printable(text))).get<std::string>();
  return replaced(valid, {{"&", "&amp;"},
                          {"<", "&lt;"},
                          {">", "&gt;"},
                          {"\"", "&quot;"},
                          {"\xEF\xBF\xBE", "\uFFFD"},
                          {"\xEF\xBF\xBF", "\uFFFD"}});
}

/// JSON has no such numbers, but JavaScript's Number and Python's float read these words.
Json number(double value) {
  if (std::isfinite(value)) return value;
  return std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
}

Json json_of(const Shape& shape) {
  return {{"width", shape.width},
          {"height", shape.height},
          {"channels", shape.channels},
          {"type", to_string(shape.type)}};
}

Json json_of(const Comparison& found) {
  Json json = {{"compared", found.compared},
               {"ignored", std::int64_t{found.expected.width} * found.expected.height - found.compared},
               {"differing", found.differing},
               {"unequal", found.unequal},
               {"largest_error", number(found.largest_error)},
               {"psnr", number(found.psnr)},
               {"data_range", found.data_range}};
  if (found.ssim) json["ssim"] = number(*found.ssim);
  if (const WorstSample& worst = found.worst; found.unequal != 0) {
    json["worst"] = {{"x", worst.at.x},
                     {"y", worst.at.y},
                     {"channel", worst.channel},
                     {"expected", number(worst.expected)},
                     {"actual", number(worst.actual)}};
  }
  if (const Rect& box = found.box; found.differing != 0) {
    json["box"] = {{"x", box.x}, {"y", box.y}, {"width", box.width}, {"height", box.height}};
  }
  return json;
}

Json json_of(const Result& result) {
  Json json = {{"name", result.name()},
               {"status", name_of(result.status)},
               {"message", result.message},
               {"expected", result.expected},
               {"actual", result.actual}};
  if (result.page != 0) json["page"] = result.page;
  if (!result.device.empty()) json["device"] = result.device;
  if (result.expected_shape) json["expected_shape"] = json_of(*result.expected_shape);
  if (result.actual_shape) json["actual_shape"] = json_of(*result.actual_shape);
  if (result.comparison) json["figures"] = json_of(*result.comparison);
  if (!result.diff.empty()) json["diff"] = result.diff.string();
  return json;
}

Json json_of(const std::string& title, const Results& results) {
  Json json = {{"version", kJsonVersion}, {"title", title}, {"passed", failures_in(results) == 0}};
  for (std::size_t i = 0; i < kStatusNames.size(); ++i) {
    json["summary"][std::string(kStatusNames[i])] = count_of(results, static_cast<Status>(i));
  }
  for (const Result& result : results) json["cases"].push_back(json_of(result));
  return json;
}

std::string picture_id(std::size_t result, const StoredPicture& picture) {
  return fmt::format("{}-{}", picture.role, result);
}

}  // namespace

void emit_json(const std::string& title, const Results& results, const Emit& emit) {
  emit(text_of(json_of(title, results), 2) + "\n");
}

void emit_junit(const std::string& title, const Results& results, const Emit& emit) {
  const std::ptrdiff_t errors = count_of(results, Status::error);
  double seconds = 0;
  for (const Result& result : results) seconds += result.seconds;
  const std::string suite = as_xml(title);
  const std::string totals =
      fmt::format(R"(name="{}" tests="{}" failures="{}" errors="{}" time="{:.3f}")", suite, results.size(),
                  failures_in(results) - errors, errors, seconds);
  emit(fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n",
                   totals));
  for (const Result& result : results) {
    const std::string figures = result.comparison ? figures_of(*result.comparison) : "";
    emit(fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">\n", suite,
                     as_xml(result.name()), result.seconds));
    if (is_failure(result.status)) {
      emit(fmt::format("      <{0} type=\"{1}\" message=\"{2}\">{2}\n{3}</{0}>\n",
                       result.status == Status::error ? "error" : "failure", name_of(result.status),
                       as_xml(result.message), figures));
    }
    // GitLab and Jenkins show a file that is named in this way.
    const std::string attachment =
        result.diff.empty() ? "" : fmt::format("\n[[ATTACHMENT|{}]]\n", as_xml(result.diff.string()));
    emit(fmt::format("      <system-out>{}{}</system-out>\n    </testcase>\n", figures, attachment));
  }
  emit("  </testsuite>\n</testsuites>\n");
}

void emit_html(const std::string& title, const Results& results, const Emit& emit) {
  Json json = json_of(printable(title), results);
  for (std::size_t i = 0; i < results.size(); ++i) {
    Json& entry = json["cases"][i];
    for (const char* key : {"name", "message", "expected", "actual"}) {
      entry[key] = printable(entry[key].get<std::string>());
    }
    entry["pictures"] = Json::array();
    for (const StoredPicture& picture : results[i].pictures) {
      Json stored = json_of(picture.shape);
      stored.update({{"id", picture_id(i, picture)},
                     {"role", picture.role},
                     {"x", picture.origin.x},
                     {"y", picture.origin.y},
                     {"against_first", picture.against_first}});
      entry["pictures"].push_back(std::move(stored));
    }
  }
  emit(kPageStart);
  // Without a "<", nothing in a name can end the script.
  emit(fmt::format("<script>start({});</script>\n", replaced(text_of(json), {{"<", "\\u003c"}})));
  for (std::size_t i = 0; i < results.size(); ++i) {
    for (const StoredPicture& picture : results[i].pictures) {
      emit(fmt::format(R"(<script type="text/plain" id="{}">)", picture_id(i, picture)));
      emit(picture.base64);
      emit("</script>\n");
    }
  }
  emit("</body>\n</html>\n");
}

}  // namespace halotile::cli::judging
