#include <cmath>
#include <utility>
#include <vector>

#include "bytes.hpp"
#include "codecs.hpp"
#include "exif.hpp"
#include "jpeg_session.hpp"
#include "metadata.hpp"
#include "naming.hpp"

namespace halotile {
namespace io {
namespace {

using namespace std::string_literals;

constexpr std::string_view kStartMarker = "\xff\xd8";
constexpr std::size_t kSegmentBytes = 65533;

void write_segment(int application, std::string_view data, OutputFile& file) {
  file.write(as_big_endian(0xff00 + JPEG_APP0 + application, 2) + as_big_endian(data.size() + 2, 2));
  file.write(data);
}

/// JFIF holds whole numbers of 16 bits.
std::string jfif_of(const Metadata& metadata) {
  const Resolution unknown{1, 1, Resolution::none};
  Resolution density = metadata.resolution.value_or(unknown);
  if (density.unit == Resolution::none && density != unknown) {  // Only the ratio counts.
    const double scale = 60000 / std::max(density.x, density.y);
    density = {density.x * scale, density.y * scale, Resolution::none};
  }
  if (density.x != std::round(density.x)) density = in_unit(density, Resolution::inch);
  if (std::min(density.x, density.y) < 1 || std::max(density.x, density.y) > UINT16_MAX) density = unknown;
  return "JFIF\0\1\1"s + static_cast<char>(density.unit - 1) + as_big_endian(std::lround(density.x), 2) +
         as_big_endian(std::lround(density.y), 2) + "\0\0"s;
}

void write_profile(std::string_view profile, OutputFile& file) {
  const std::string name = "ICC_PROFILE\0"s;
  const std::size_t room = kSegmentBytes - name.size() - 2;
  const std::size_t parts = (profile.size() + room - 1) / room;
  if (parts > UINT8_MAX)
    throw InvalidArgument("JPEG holds no ICC profile above 16 MB. Write a .png file, or add --strip");
  for (std::size_t part = 0; part < parts; ++part) {
    write_segment(2,
                  (name + static_cast<char>(part + 1) + static_cast<char>(parts))
                      .append(profile.substr(part * room, room)),
                  file);
  }
}

/// Everything before the tables.
void write_head(const Shape& shape, const Metadata& metadata, OutputFile& file) {
  file.write(kStartMarker);
  write_segment(0, jfif_of(metadata), file);
  if (!metadata.exif.empty()) {
    const std::string exif = Exif::for_image(metadata, shape).bytes(kSegmentBytes - kExifHeader.size());
    write_segment(1, std::string(kExifHeader) + exif, file);
  }
  write_profile(fitting_profile(metadata, shape.channels), file);
}

/// Takes what libjpeg writes after its start marker.
class Destination : public jpeg_destination_mgr {
 public:
  explicit Destination(OutputFile& file) : jpeg_destination_mgr{}, file_(&file) {
    init_destination = [](j_compress_ptr jpeg) { of(jpeg).rewind(); };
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

  void rewind() {
    next_output_byte = buffer_.data();
    free_in_buffer = kBufferBytes;
  }

  void hand_over(std::size_t count) {
    file_->write(bytes_at(buffer_.data(), count).substr(std::exchange(skipped_, 0)));
    rewind();
  }

  OutputFile* file_;
  std::size_t skipped_ = kStartMarker.size();
  std::vector<JOCTET> buffer_ = std::vector<JOCTET>(kBufferBytes);
};

class JpegEncoder final : public Encoder {
 public:
  explicit JpegEncoder(OutputFile& file) : file_(file), destination_(file) {}

  void begin(const Shape& shape, const WriteOptions& options) override {
    check_jpeg_quality(options.quality);
    jpeg_compress_struct& jpeg = session_.state;
    jpeg.dest = &destination_;
    jpeg.image_width = shape.width;
    jpeg.image_height = shape.height;
    jpeg.input_components = shape.channels;
    jpeg.in_color_space = shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, options.quality, TRUE);
    if (options.quality >= kQualityOfFullColour) {
      jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;
    }
    jpeg.write_JFIF_header = FALSE;
    write_head(shape, options.metadata, file_);
    jpeg_start_compress(&jpeg, TRUE);
  }

  void write(const ConstView& rows) override {
    jpeg_write_scanlines(&session_.state, row_pointers(rows).data(), rows.shape.height);
  }

  void end() override { jpeg_finish_compress(&session_.state); }

 private:
  OutputFile& file_;
  Destination destination_;
  JpegSession<jpeg_compress_struct> session_;
};

}  // namespace

void check_jpeg_quality(int quality) {
  if (quality < 1 || quality > 100) {
    throw InvalidArgument(fmt::format("the quality is {}, but must be from 1 to 100", quality));
  }
}

std::unique_ptr<Encoder> jpeg_encoder(OutputFile& file, int /*images*/) {
  return std::make_unique<JpegEncoder>(file);
}

}  // namespace io

void write_jpeg(const Sink& sink, std::string_view encoded, const Shape& shape, const Metadata& metadata) {
  io::naming_file("write", sink.name, [&] {
    if (!encoded.starts_with(io::kJpegSignature)) throw InvalidArgument("the encoded bytes are not a JPEG");
    encoded.remove_prefix(io::kStartMarker.size());
    while (io::byte_at(encoded, 1) >> 4 == JPEG_APP0 >> 4)
      io::take(encoded, 2 + io::big_endian(encoded, 2, 2));
    io::OutputFile file{io::Target(sink)};
    io::write_head(shape, metadata, file);
    file.write(encoded);
    file.commit();
  });
}

}  // namespace halotile
