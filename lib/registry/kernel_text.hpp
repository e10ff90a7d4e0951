// Rows of weights, typed on the command line or saved in a file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace halotile::registry {

struct WeightRow {
  std::string place;  ///< For messages: `row 2`, or `"blur.csv", line 4`.
  std::vector<double> weights;
};

/// At least one row of finite numbers: `argument` itself if it reads as numbers, otherwise the file that
/// it names. Rows may differ in length. Throws InvalidArgument, LimitExceeded or FileError.
std::vector<WeightRow> read_weights(std::string_view argument);

}  // namespace halotile::registry
