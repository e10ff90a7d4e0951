#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "halotile/view.hpp"
#include "png_filters.hpp"

struct inflate_state;

namespace halotile::io {

/// Decodes the usual PNG, whose rows are stored in order and as a frame has them. It inflates with ISA-L, and
/// so takes half of libpng's time.
class PngRows {
 public:
  /// `parts` are the IDAT chunks' data.
  PngRows(std::vector<std::string_view> parts, const Shape& shape);
  ~PngRows();

  void read(const View& rows);

 private:
  /// Returns how many bytes it gave, which is fewer only at the stream's end.
  std::size_t inflate(Byte* to, std::size_t count);
  void finish();

  std::vector<std::string_view> parts_;
  std::size_t next_part_ = 0;
  int rows_left_;
  std::unique_ptr<inflate_state> stream_;
  std::vector<Byte> residuals_;
  std::vector<Byte> row_;
  std::vector<Byte> above_;
};

}  // namespace halotile::io
