#include <cstdlib>
#include <memory>

#include "bytes.hpp"
#include "cmyk.hpp"
#include "codecs.hpp"
#include "exif.hpp"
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
  info.metadata.resolution = resolution_of(jpeg.X_density, jpeg.Y_density, jpeg.density_unit + 1);
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data = bytes_at(marker->data, marker->data_length);
    if (marker->marker == kExifMarker && data.starts_with(kExifHeader)) {
      Exif::parse(data).describe(info);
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

/// What follows the end marker.
std::string_view trailer_of(std::string_view bytes) {
  constexpr std::uint32_t kFirstSegment = 0xc0;
  for (std::size_t at = 0; (at = bytes.find('\xff', at)) < bytes.size() - 1;) {
    const std::uint32_t marker = byte_at(bytes, ++at);
    if (marker == JPEG_EOI) return bytes.substr(at + 1);
    const bool has_length =
        marker >= kFirstSegment && marker != 0xff && (marker < JPEG_RST0 || marker > JPEG_EOI);
    if (has_length) at += 1 + big_endian(bytes, at + 1, 2);
  }
  throw_truncated();
}

/// Cameras append gain maps, depth maps, second views and video, and announce them in their markers.
/// Without such markers, further JPEGs are the frames of a sequence.
void read_trailer(bool has_markers, Decoding& file) {
  constexpr std::string_view kVideoSignature = "ftyp";
  const std::string_view trailer = trailer_of(file.bytes);
  if (!has_markers && trailer.starts_with(kJpegSignature)) {
    file.following = trailer;
  } else {
    file.info.attachments = trailer.contains(kJpegSignature) || trailer.contains(kVideoSignature);
  }
}

struct Decompressor : JpegSession<jpeg_decompress_struct> {
  jpeg_progress_mgr progress{};

  explicit Decompressor(std::string_view bytes) {
    progress.progress_monitor = on_progress;
    errors.emit_message = on_message;
    state.progress = &progress;
    jpeg_mem_src(&state, unsigned_data(bytes), bytes.size());
    for (const int marker : {kExifMarker, kProfileMarker}) jpeg_save_markers(&state, marker, 0xffff);
    jpeg_read_header(&state, TRUE);
  }

  void read(const View& rows) {
    if (state.output_scanline == 0) jpeg_start_decompress(&state);
    std::vector<JSAMPROW> pointers = row_pointers(rows);
    for (std::size_t y = 0; y < pointers.size();)
      y += jpeg_read_scanlines(&state, &pointers[y], pointers.size() - y);
    if (state.output_scanline == state.output_height) jpeg_finish_decompress(&state);
  }
};

}  // namespace

bool is_sound_plain_jpeg(std::string_view bytes) {
  Decompressor decompressor(bytes);
  jpeg_decompress_struct& jpeg = decompressor.state;
  const bool has_luma = jpeg.jpeg_color_space == JCS_GRAYSCALE || jpeg.jpeg_color_space == JCS_YCbCr;
  if (!has_luma || jpeg_has_multiple_scans(&jpeg) != 0) return false;
  // One grey sample for each block leaves little to do but the entropy decoding, where damage shows.
  jpeg.out_color_space = JCS_GRAYSCALE;
  jpeg.scale_denom = DCTSIZE;
  jpeg_calc_output_dimensions(&jpeg);
  Frame miniature({static_cast<int>(jpeg.output_width), static_cast<int>(jpeg.output_height)});
  decompressor.read(miniature);
  return true;
}

void decode_jpeg(Decoding& file) {
  const auto decompressor = std::make_shared<Decompressor>(file.bytes);
  jpeg_decompress_struct& jpeg = decompressor->state;
  if (jpeg.out_color_space == JCS_UNKNOWN) {
    throw FileError("its colours are not grey, RGB or CMYK. Convert it to RGB first");
  }
  const Size size = file.checked_size(jpeg.image_width, jpeg.image_height);
  read_metadata(jpeg, file.info);
  read_trailer(jpeg.marker_list != nullptr, file);

  if (jpeg.out_color_space == JCS_CMYK) {
    decompressor->read(file.allocate(size.width, size.height, 4, Type::u8));
    return convert_cmyk(file, /*inverted=*/jpeg.saw_Adobe_marker != 0);
  }
  file.defer({size.width, size.height, jpeg.num_components}, Decoding::Portions::bands,
             [decompressor](const View& rows) { decompressor->read(rows); });
}

}  // namespace halotile::io
