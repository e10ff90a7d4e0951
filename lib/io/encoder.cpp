#include "encoder.hpp"

#include "bytes.hpp"

namespace halotile::io {
namespace {

class GatheringEncoder final : public Encoder {
 public:
  GatheringEncoder(EncodeWhole* encode, OutputFile& file) : encode_(encode), file_(file) {}

  void begin(const Shape& shape, const WriteOptions& options) override {
    shape_ = shape;
    options_ = options;
    top_ = 0;
  }

  void write(const ConstView& rows) override {
    if (rows.shape == shape_) return encode_(rows, options_, file_);
    if (top_ == 0) gathered_ = Frame(shape_);
    copy(rows, gathered_.view().crop({0, top_, shape_.width, rows.shape.height}));
    top_ += rows.shape.height;
    if (top_ == shape_.height) encode_(gathered_, options_, file_);
  }

 private:
  EncodeWhole* encode_;
  OutputFile& file_;
  Shape shape_;
  WriteOptions options_;
  Frame gathered_;
  int top_ = 0;
};

class PlainEncoder final : public Encoder {
 public:
  PlainEncoder(std::string (*header_of)(const Shape&), std::endian order, OutputFile& file)
      : header_of_(header_of), order_(order), file_(file) {}

  void begin(const Shape& shape, const WriteOptions& /*options*/) override {
    file_.write(header_of_(shape));
    swapped_.resize(order_ == std::endian::big && shape.type != Type::u8 ? shape.row_bytes() : 0);
  }

  void write(const ConstView& rows) override {
    for (int y = 0; y < rows.shape.height; ++y) {
      if (!swapped_.empty()) copy_big_endian(row_of(rows, y), swapped_.data(), rows.shape.type);
      file_.write(swapped_.empty() ? row_of(rows, y) : swapped_);
    }
  }

 private:
  std::string (*header_of_)(const Shape&);
  std::endian order_;
  OutputFile& file_;
  std::string swapped_;
};

}  // namespace

std::unique_ptr<Encoder> gathering_encoder(EncodeWhole* encode, OutputFile& file) {
  return std::make_unique<GatheringEncoder>(encode, file);
}

std::unique_ptr<Encoder> plain_encoder(std::string (*header_of)(const Shape&), std::endian order,
                                       OutputFile& file) {
  return std::make_unique<PlainEncoder>(header_of, order, file);
}

}  // namespace halotile::io
