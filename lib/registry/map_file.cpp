#include "map_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>

#include "halotile/error.hpp"
#include "halotile/limits.hpp"
#include "kernel_text.hpp"
#include "lib/frames/shortage.hpp"
#include "npy_header.hpp"
#include "text.hpp"

namespace halotile::registry {
namespace {

/// Takes the next bytes, once it is known that they are there.
class MapFile {
 public:
  explicit MapFile(const std::string& path) {
    std::error_code error;
    left_ = std::filesystem::file_size(path, error);
    if (error) throw FileError(error.message());
    stream_.open(path, std::ios::binary);
  }

  std::string take(std::uintmax_t count) {
    if (count > left_) throw FileError("the file is truncated");
    left_ -= count;
    std::string bytes(count, '\0');
    if (!stream_.read(bytes.data(), std::ssize(bytes)))
      throw FileError(std::generic_category().message(errno));
    return bytes;
  }

  std::uint32_t take_number(int bytes) {
    std::uint32_t number = 0;
    std::ranges::copy(take(bytes), reinterpret_cast<char*>(&number));
    return number;
  }

 private:
  std::ifstream stream_;
  std::uintmax_t left_ = 0;
};

PixelMap read_array(const std::string& path) {
  MapFile file(path);
  if (file.take(kNpySignature.size()) != kNpySignature) throw FileError("it is not an NPY file");
  const bool is_first_version = file.take(2).front() == 1;
  const NpyHeader header(file.take(file.take_number(is_first_version ? 2 : 4)));
  if (header.channels != 2 || header.type != Type::f32 || header.big_endian) {
    throw FileError(
        fmt::format("it is {}x{}x{} of {}{}, but must be HxWx2 of float32. Save numpy.dstack([x, y])"
                    ".astype(numpy.float32)",
                    header.height, header.width, header.channels, header.big_endian ? "big-endian " : "",
                    to_string(header.type)));
  }
  if (std::min(header.width, header.height) < 1 || std::max(header.width, header.height) > limits::kSide) {
    throw FileError(fmt::format("its size is {}x{}, but a side must be from 1 to {}", header.width,
                                header.height, limits::kSide));
  }
  const std::string samples = file.take(2 * sizeof(float) * header.width * header.height);
  return PixelMap(header.view_of(samples.data()), path);
}

PixelMap read_pairs(std::string_view argument) {
  const std::vector<WeightRow> rows = read_weights(argument);
  const std::size_t numbers = rows.front().weights.size();
  std::vector<float> positions;
  for (const WeightRow& row : rows) {
    if (row.weights.size() != numbers || numbers % 2 != 0) {
      throw InvalidArgument(
          fmt::format("{}: this row has {} number{}, but each needs equally many pairs of x and y.",
                      row.place, row.weights.size(), row.weights.size() == 1 ? "" : "s"));
    }
    constexpr double kLargest = std::numeric_limits<float>::max();
    for (const double number : row.weights)
      positions.push_back(static_cast<float>(std::clamp(number, -kLargest, kLargest)));
  }
  return PixelMap(ConstView(positions.data(),
                            {static_cast<int>(numbers / 2), static_cast<int>(rows.size()), 2, Type::f32}));
}

}  // namespace

PixelMap read_map(std::string_view argument) {
  if (!argument.ends_with(".npy") && !argument.ends_with(".NPY")) return read_pairs(argument);
  try {
    return with_typed_shortages([&] { return read_array(std::string(argument)); });
  } catch (const FileError& error) {
    throw FileError(fmt::format("cannot read the map {}: {}", in_quotes(argument), error.what()));
  }
}

}  // namespace halotile::registry
