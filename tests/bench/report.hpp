// The rows as text.
#pragma once

#include <string>
#include <vector>

#include "row.hpp"

namespace halotile::bench {

struct Layout {
  bool sweep = false;  ///< Shows the frame and the neighbour in place of the peer.
  bool markdown = false;
};

/// The device and the frames of a row, in words.
std::string conditions(const Row& row);

/// A table, in pieces so that each row can be shown when it is measured.
std::string table_head(const Row& first, Layout layout);
std::string table_line(const Row& row, Layout layout);
/// Geometric means, and the rows that fall short.
std::string summary(const std::vector<Row>& rows, Layout layout);

std::string to_json(const std::vector<Row>& rows);
/// Reads what to_json wrote. Throws FileError.
std::vector<Row> read_json(const std::string& path);

/// An SVG picture of time against kernel size, with a panel for each family and type. It shows the rows that
/// share the first one's conditions. Throws InvalidArgument if no row belongs to a family.
std::string chart(const std::vector<Row>& rows);
[[noreturn]] void refuse_empty_chart();

}  // namespace halotile::bench
