#include <vector>

#include "bytes.hpp"
#include "codecs.hpp"
#include "jpeg_session.hpp"
#include "metadata.hpp"

namespace halotile::io {
namespace {

constexpr int kQualityOfFullColour = 90;

class Destination : public jpeg_destination_mgr {
 public:
  explicit Destination(OutputFile& file) : jpeg_destination_mgr{}, file_(&file) {
    init_destination = [](j_compress_ptr jpeg) { of(jpeg).hand_over(0); };
    empty_output_buffer = [](j_compress_ptr jpeg) -> boolean {
      of(jpeg).hand_over(kBufferBytes);
      return TRUE;
    };
    term_destination = [](j_compress_ptr jpeg) {
      of(jpeg).hand_over(kBufferBytes - of(jpeg).free_in_buffer);
    };
  }

 private:
  static constexpr std::size_t kBufferBytes = std::size_t{1} << 16;

  static Destination& of(j_compress_ptr jpeg) { return *static_cast<Destination*>(jpeg->dest); }

  void hand_over(std::size_t count) {
    file_->write(bytes_at(buffer_.data(), count));
    next_output_byte = buffer_.data();
    free_in_buffer = kBufferBytes;
  }

  OutputFile* file_;
  std::vector<JOCTET> buffer_ = std::vector<JOCTET>(kBufferBytes);
};

}  // namespace

void encode_jpeg(const ConstView& image, const WriteOptions& options, OutputFile& file) {
  if (options.quality < 1 || options.quality > 100) {
    throw InvalidArgument(fmt::format("the quality is {}, but must be from 1 to 100", options.quality));
  }
  Destination destination(file);
  JpegSession<jpeg_compress_struct> session;
  jpeg_compress_struct& jpeg = session.state;
  jpeg.dest = &destination;
  jpeg.image_width = image.shape.width;
  jpeg.image_height = image.shape.height;
  jpeg.input_components = image.shape.channels;
  jpeg.in_color_space = image.shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, options.quality, TRUE);
  if (options.quality >= kQualityOfFullColour) {
    jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;
  }

  jpeg_start_compress(&jpeg, TRUE);
  const std::string_view profile = fitting_profile(options.metadata, image.shape.channels);
  if (!profile.empty()) jpeg_write_icc_profile(&jpeg, unsigned_data(profile), profile.size());
  for (int y = 0; y < image.shape.height; ++y) {
    auto* row = const_cast<JSAMPLE*>(image.row<JSAMPLE>(y));
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
}

}  // namespace halotile::io
