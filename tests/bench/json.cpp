#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "halotile/error.hpp"
#include "report.hpp"

namespace halotile::bench {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Row& row) {
  Json json{{"case", row.name},
            {"type", row.type},
            {"size", row.size},
            {"device", row.device},
            {"us", row.us},
            {"copy_us", row.copy_us},
            {"peer", row.peer ? Json(row.peer->name) : Json()},
            {"peer_us", row.peer ? Json(row.peer->us) : Json()},
            {"target_x_copy", row.target ? Json(*row.target) : Json()},
            {"border", row.border},
            {"image", row.image},
            {"offset", row.offset},
            {"memory", row.memory},
            {"hardware", row.hardware}};
  if (row.stepwise_us) json["stepwise_us"] = *row.stepwise_us;
  if (row.relative) {
    json["neighbour"] = row.relative->neighbour;
    json["cost"] = row.relative->cost;
    json["limit"] = row.relative->allowance;
  }
  return json;
}

double positive(const Json& json, const char* key) {
  const double value = json.at(key);
  if (value < 1e-6 || value > 1e12) {
    throw FileError(fmt::format("\"{}\" is {}, but must be from 1e-6 to 1e12", key, value));
  }
  return value;
}

Row row_of(const Json& json) {
  Row row;
  row.name = json.at("case");
  row.type = json.at("type");
  row.size = json.at("size");
  row.device = json.at("device");
  row.border = json.value("border", "default");
  row.image = json.value("image", "noise");
  row.offset = json.value("offset", 0);
  row.memory = json.value("memory", row.device == "cpu" ? "host" : "device");
  row.hardware = json.value("hardware", row.device);
  row.us = positive(json, "us");
  row.copy_us = positive(json, "copy_us");
  if (json.contains("stepwise_us")) row.stepwise_us = positive(json, "stepwise_us");
  if (!json.at("peer").is_null()) row.peer = Peer{json.at("peer"), positive(json, "peer_us")};
  if (!json.value("target_x_copy", Json()).is_null()) row.target = positive(json, "target_x_copy");
  if (json.contains("neighbour")) {
    row.relative = Relative{json.at("neighbour"), json.at("cost"), positive(json, "limit")};
  }
  return row;
}

}  // namespace

std::string to_json(const std::vector<Row>& rows) {
  Json list = Json::array();
  for (const Row& row : rows) list.push_back(json_of(row));
  return list.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::vector<Row> read_json(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw FileError(fmt::format("{}: cannot read it: {}", path, std::strerror(errno)));
  try {
    const Json list = Json::parse(file);
    if (!list.is_array() || list.empty()) throw FileError("it is not a list of rows");
    std::vector<Row> rows;
    for (const Json& json : list) rows.push_back(row_of(json));
    return rows;
  } catch (const std::exception& error) {
    throw FileError(fmt::format("{}: {}. --from takes a file that --json wrote", path, error.what()));
  }
}

}  // namespace halotile::bench
