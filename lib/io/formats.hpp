#pragma once

#include <string_view>
#include <vector>

#include "codecs.hpp"

namespace halotile::io {

struct Format {
  FileFormat id;
  std::string_view name;
  std::string_view signature;                      ///< How its files begin,
  bool (*recognises)(std::string_view) = nullptr;  ///< unless that takes a function.
  Decoder* decode = nullptr;

  MakeEncoder* encoder = nullptr;
  std::vector<std::string_view> extensions = {};
  std::vector<Type> types = {};
  std::vector<int> channels = {1, 2, 3, 4};
  int largest_side = limits::kSide;
};

const Format& describe(FileFormat format);
/// Throws FileError if the bytes are of no format that is read.
const Format& recognise(std::string_view bytes);

/// Without their dots.
std::vector<std::string> written_extensions();

/// Counts `rows` off what is `left` of an image. Throws InvalidArgument unless they are part of it.
void take_rows(Shape& left, const Shape& rows);

}  // namespace halotile::io
