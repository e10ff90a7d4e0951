#include <cstdlib>
#include <memory>

#include "bytes.hpp"
#include "cmyk.hpp"
#include "codecs.hpp"
#include "jpeg_session.hpp"
#include "metadata.hpp"

namespace halotile::io {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr int kProfileMarker = JPEG_APP0 + 2;

/// Each scan visits the whole image, so a small file of thousands would run for hours.
constexpr int kMostScans = 500;

/// Cameras leave a few stray bytes after a scan, or a run of filler. Anything else that is left over
/// means that the decoder lost its place in the data.
bool skipped_only_padding(const jpeg_decompress_struct& jpeg) {
  constexpr std::size_t kStrayBytes = 16;
  const std::size_t count = jpeg.err->msg_parm.i[0];
  if (jpeg.input_scan_number == 0 || count <= kStrayBytes) return true;
  // Up to a word of what is counted may be bits that the decoder had fetched.
  const std::size_t run = count - sizeof(std::size_t);
  const std::string_view skipped = bytes_at(jpeg.src->next_input_byte - run, run);
  return skipped.find_first_not_of(skipped.front()) == std::string_view::npos;
}

/// libjpeg only warns of missing and damaged data, and paints the rest grey.
void on_message(j_common_ptr jpeg, int level) {
  if (level >= 0) return;
  switch (jpeg->err->msg_code) {
    case JWRN_ADOBE_XFORM:
    case JWRN_BOGUS_ICC:
    case JWRN_JFIF_MAJOR:
    case JWRN_NOT_SEQUENTIAL:
      return;
    case JWRN_JPEG_EOF:
      throw_truncated();
    case JWRN_EXTRANEOUS_DATA:
      if (skipped_only_padding(*reinterpret_cast<j_decompress_ptr>(jpeg))) return;
      [[fallthrough]];
    default:
      throw_jpeg_error(jpeg);
  }
}

void on_progress(j_common_ptr jpeg) {
  if (reinterpret_cast<j_decompress_ptr>(jpeg)->input_scan_number > kMostScans) {
    throw LimitExceeded(fmt::format("the JPEG has more than {} scans, which is the limit", kMostScans));
  }
}

void read_metadata(jpeg_decompress_struct& jpeg, FileInfo& info) {
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data = bytes_at(marker->data, marker->data_length);
    if (marker->marker == kExifMarker && data.starts_with(kExifHeader)) {
      info.orientation = exif_orientation(data);
      break;
    }
  }
  JOCTET* profile = nullptr;
  unsigned size = 0;
  if (jpeg_read_icc_profile(&jpeg, &profile, &size) != 0) {
    const std::unique_ptr<JOCTET, void (*)(void*)> owner(profile, std::free);
    info.metadata.icc_profile = bytes_at(profile, size);
  }
}

/// Cameras append gain maps, depth maps, second views and video, and announce them in their markers.
/// Without such markers, further JPEGs are the frames of a sequence.
void read_trailer(std::string_view trailer, bool has_markers, FileInfo& info) {
  constexpr std::string_view kVideoSignature = "ftyp";
  if (!has_markers) info.images += count_following(trailer, kJpegSignature);
  info.attachments = info.images == 1 && (trailer.find(kJpegSignature) != std::string_view::npos ||
                                          trailer.find(kVideoSignature) != std::string_view::npos);
}

}  // namespace

void decode_jpeg(Decoding& file) {
  jpeg_progress_mgr progress{};
  progress.progress_monitor = on_progress;
  JpegSession<jpeg_decompress_struct> session;
  jpeg_decompress_struct& jpeg = session.state;
  session.errors.emit_message = on_message;
  jpeg.progress = &progress;
  jpeg_mem_src(&jpeg, unsigned_data(file.bytes), file.bytes.size());
  for (const int marker : {kExifMarker, kProfileMarker}) jpeg_save_markers(&jpeg, marker, 0xffff);

  jpeg_read_header(&jpeg, TRUE);
  if (jpeg.out_color_space == JCS_UNKNOWN) {
    throw FileError("its colours are not grey, RGB or CMYK. Convert it to RGB first");
  }
  read_metadata(jpeg, file.info);
  const bool has_markers = jpeg.marker_list != nullptr;

  const View image = file.allocate(jpeg.image_width, jpeg.image_height, jpeg.num_components, Type::u8);
  jpeg_start_decompress(&jpeg);
  for (int y = 0; y < image.shape.height; ++y) {
    JSAMPROW row = image.row<JSAMPLE>(y);
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_decompress(&jpeg);
  if (jpeg.out_color_space == JCS_CMYK) convert_cmyk(file, /*inverted=*/jpeg.saw_Adobe_marker != 0);
  read_trailer(bytes_at(jpeg.src->next_input_byte, jpeg.src->bytes_in_buffer), has_markers, file.info);
}

}  // namespace halotile::io
