#pragma once

#include <bit>
#include <memory>
#include <string>

#include "halotile/io.hpp"
#include "output_file.hpp"

namespace halotile::io {

/// Writes a file's images. Each is begun, given all its rows and ended. The rows are interleaved RGB that the
/// CPU can read, of a type, size and channel count that formats.cpp allows.
class Encoder {
 public:
  virtual ~Encoder() = default;

  virtual void begin(const Shape& shape, const WriteOptions& options) = 0;
  virtual void write(const ConstView& rows) = 0;
  virtual void end() {}
};

using MakeEncoder = std::unique_ptr<Encoder>(OutputFile& file, int images);
using EncodeWhole = void(const ConstView& image, const WriteOptions& options, OutputFile& file);

/// For a format that is encoded from a whole image.
std::unique_ptr<Encoder> gathering_encoder(EncodeWhole* encode, OutputFile& file);

/// For a format that is a header and then the samples.
std::unique_ptr<Encoder> plain_encoder(std::string (*header_of)(const Shape&), std::endian order,
                                       OutputFile& file);

}  // namespace halotile::io
