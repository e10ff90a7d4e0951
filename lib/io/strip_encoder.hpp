#pragma once

#include <string>
#include <vector>

#include "deflate.hpp"
#include "encoder.hpp"

namespace halotile::io {

/// An encoder that compresses strips of rows side by side. The strips depend only on the image's shape, so
/// the file is the same however the rows arrive and however many threads there are.
class StripEncoder : public Encoder {
 public:
  void write(const ConstView& rows) final;

 protected:
  struct Strip {
    int top = 0;
    bool last = false;
    /// A copy of its rows, with a pixel of zeros before each. Row -1 is the one above, or zeros.
    View rows;
    std::string residuals;
    std::string compressed;
    Deflater deflater;
  };

  void start(const Shape& shape, int threads);
  int strip_rows() const { return strip_rows_; }

  /// On any thread.
  virtual void compress(Strip& strip) const = 0;
  /// In order.
  virtual void emit(Strip& strip) = 0;

 private:
  struct Slot {
    Strip strip;
    std::vector<std::byte> memory;
  };

  void open_strip();
  void flush();

  Shape shape_;
  int strip_rows_ = 0;
  int threads_ = 1;
  int next_row_ = 0;
  std::vector<Slot> slots_;
  int used_ = 0;
  const std::byte* previous_row_ = nullptr;
};

}  // namespace halotile::io
