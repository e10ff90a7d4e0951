#include "exif.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <tuple>
#include <utility>

#include "bytes.hpp"
#include "metadata.hpp"

namespace halotile::io {
namespace {

using namespace std::string_view_literals;
using std::uint16_t;
using std::uint64_t;
using Directory = Exif::Directory;
using Field = Exif::Field;

enum Tag : uint16_t {
  kDescription = 0x10e,
  kOrientation = 0x112,
  kResolutionX = 0x11a,
  kResolutionY = 0x11b,
  kResolutionUnit = 0x128,
  kSubjectArea = 0x9214,
  kMakerNote = 0x927c,
  kUserComment = 0x9286,
  kWidth = 0xa002,
  kHeight = 0xa003,
  kInteroperabilityPointer = 0xa005,
  kSubjectLocation = 0xa214,
};

/// The rest of a main directory says how pixels are stored, or is a program's own, with previews and layers.
constexpr std::array<uint16_t, 22> kMainTags = {
    kOrientation, kResolutionX, kResolutionY, kResolutionUnit, 0x10d,  kDescription,
    0x11d,                                            // Names of the document, the image and the page.
    0x10f,        0x110,        0x131,        0x13c,  // Make, model, software and computer.
    0x132,        0x13b,        0x8298,               // Time, artist and copyright.
    0x13e,        0x13f,        0x213,                // White point, primaries and chroma positions.
    0x9c9b,       0x9c9c,       0x9c9d,       0x9c9e,          0x9c9f,  // Windows's title, comment, author,
                                                                        // keywords and subject.
};

constexpr std::size_t kLargestBlob = 128;
constexpr std::size_t kMostBytes = std::size_t{1} << 20;  // Fields may overlap, so a file's size is no limit.
constexpr uint16_t kOffset64 = 16;

/// Bytes in a value; 0 for a kind that is not kept.
std::size_t width_of(uint16_t kind) {
  constexpr std::array<std::uint8_t, 13> kWidths = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8};
  return kind < kWidths.size() ? kWidths[kind] : 0;
}

bool is_main_tag(uint16_t tag, const Field& field) {
  // OME and tifffile state the pixels' type and size there, which a filter may change.
  const std::string_view text = field.value;
  if (tag == kDescription && (text.find("<OME") != text.npos || text.starts_with("{\"shape\""))) return false;
  return std::ranges::contains(kMainTags, tag);
}

bool is_plain_tag(uint16_t tag, const Field& field) {
  // Lower numbers are TIFF's own, with their pointers to pictures.
  const bool of_tiff = tag >= 0xfe && tag < 0x8000;
  return !of_tiff && tag != kMakerNote &&
         (field.kind == Exif::text || tag == kUserComment || field.value.size() <= kLargestBlob);
}

class Parser {
 public:
  struct Parsed {
    Directory fields;
    std::map<uint16_t, uint64_t> pointers;
  };

  explicit Parser(std::string_view data)
      : data_(data), swapped_(data.starts_with("MM")), offset_bytes_(number(2, 2) == 43 ? 8 : 4) {}

  uint64_t first_directory() const { return number(offset_bytes_, offset_bytes_); }

  Parsed directory(uint64_t at, bool (*keeps)(uint16_t, const Field&)) {
    Parsed parsed;
    if (at == 0) return parsed;
    const std::size_t count_bytes = offset_bytes_ == 8 ? 8 : 2;
    const std::size_t entry_bytes = 4 + 2 * offset_bytes_;
    uint64_t entries = std::min<uint64_t>(number(at, count_bytes), UINT16_MAX);
    for (at += count_bytes; entries != 0 && has(at, entry_bytes); --entries, at += entry_bytes) {
      const auto tag = static_cast<uint16_t>(number(at, 2));
      const auto kind = static_cast<uint16_t>(number(at + 2, 2));
      const uint64_t value_at = at + 4 + offset_bytes_;
      if (tag == Exif::kPhotoPointer || tag == Exif::kGpsPointer || tag == kInteroperabilityPointer) {
        parsed.pointers[tag] = number(value_at, kind >= kOffset64 ? 8 : 4);
        continue;
      }
      Field field = field_at(value_at, kind, number(at + 4, offset_bytes_));
      if (field.value.empty() || !keeps(tag, field)) continue;
      room_ -= field.value.size();
      parsed.fields.emplace(tag, std::move(field));
    }
    return parsed;
  }

 private:
  bool has(uint64_t at, uint64_t size) const { return at <= data_.size() && size <= data_.size() - at; }

  /// 0 past the end.
  uint64_t number(uint64_t at, std::size_t width) const {
    uint64_t value = 0;
    if (has(at, width)) std::memcpy(&value, data_.data() + at, width);
    return swapped_ ? std::byteswap(value) >> (64 - 8 * width) : value;
  }

  Field field_at(uint64_t at, uint16_t kind, uint64_t count) const {
    const std::size_t width = width_of(kind);
    const uint64_t size = std::min<uint64_t>(count, kMostBytes) * width;
    if (size > offset_bytes_) at = number(at, offset_bytes_);
    if (size > std::min<std::size_t>(room_, UINT16_MAX) || !has(at, size)) return {};
    std::string value(data_.substr(at, size));
    constexpr uint16_t kDouble = 12;
    const std::size_t part = width == 8 && kind != kDouble ? 4 : width;  // A fraction is two numbers.
    for (std::size_t i = 0; swapped_ && i < size; i += part) std::reverse(&value[i], &value[i + part]);
    return {kind, std::move(value)};
  }

  std::string_view data_;
  bool swapped_;
  std::size_t offset_bytes_;
  std::size_t room_ = kMostBytes;
};

/// Removes a tag and returns its first value.
double take_number(Directory& directory, uint16_t tag, double absent) {
  const auto node = directory.extract(tag);
  if (node.empty()) return absent;
  const auto& [kind, value] = node.mapped();
  if (kind == Exif::word || kind == Exif::long_word) return little_endian(value, 0, width_of(kind));
  if (kind != Exif::fraction || little_endian(value, 4, 4) == 0) return absent;
  return static_cast<double>(little_endian(value, 0, 4)) / little_endian(value, 4, 4);
}

Field fraction_of(double value) {
  std::uint32_t below = 1;
  while (below < 1'000'000'000 && value * below < 1e8 &&
         std::abs(std::remainder(value * below, 1)) > 1e-9 * below)
    below *= 10;
  return {Exif::fraction, as_little_endian(std::lround(value * below)) + as_little_endian(below)};
}

std::string number_of(uint64_t value, std::size_t width) { return std::string(bytes_at(&value, width)); }

/// Returns where it lies in the file.
uint64_t append(Directory directory, const std::map<uint16_t, uint64_t>& pointers, std::string& part,
                uint64_t start, bool big_tiff) {
  const std::size_t offset_bytes = big_tiff ? 8 : 4;
  for (const auto& [tag, offset] : pointers) {
    directory[tag] = {big_tiff ? kOffset64 : uint16_t{Exif::long_word}, number_of(offset, offset_bytes)};
  }
  const uint64_t at = start + part.size();
  part += number_of(directory.size(), big_tiff ? 8 : 2);
  const uint64_t values_at = start + part.size() + directory.size() * (4 + 2 * offset_bytes) + offset_bytes;
  std::string values;
  for (auto& [tag, field] : directory) {
    const std::size_t count =
        pointers.contains(tag) ? 1 : field.value.size() / std::max<std::size_t>(width_of(field.kind), 1);
    part += number_of(tag, 2) + number_of(field.kind, 2) + number_of(count, offset_bytes);
    if (field.value.size() > offset_bytes) {
      part += number_of(values_at + values.size(), offset_bytes);
      values.append(field.value).append(field.value.size() % 2, '\0');
    } else {
      part.append(field.value).append(offset_bytes - field.value.size(), '\0');
    }
  }
  part.append(offset_bytes, '\0').append(values);
  return at;
}

void drop_largest_field(Exif& exif) {
  Directory* owner = &exif.main;
  uint16_t largest = 0;
  std::size_t size = 0;
  for (Directory* directory : {&exif.main, &exif.photo, &exif.interoperability, &exif.gps}) {
    for (const auto& [tag, field] : *directory) {
      if (field.value.size() > size)
        std::tie(owner, largest, size) = std::tuple(directory, tag, field.value.size());
    }
  }
  owner->erase(largest);
}

}  // namespace

Exif Exif::parse(std::string_view data, uint64_t offset) {
  if (data.starts_with(kExifHeader)) data.remove_prefix(kExifHeader.size());
  if (!data.starts_with("II") && !data.starts_with("MM")) return {};
  Parser parser(data);
  Parser::Parsed first = parser.directory(offset != 0 ? offset : parser.first_directory(), is_main_tag);
  Parser::Parsed second = parser.directory(first.pointers[kPhotoPointer], is_plain_tag);
  return {std::move(first.fields), std::move(second.fields),
          parser.directory(second.pointers[kInteroperabilityPointer], is_plain_tag).fields,
          parser.directory(first.pointers[kGpsPointer], is_plain_tag).fields};
}

Exif Exif::for_image(const Metadata& metadata, const Shape& shape) {
  Exif exif = parse(metadata.exif);
  for (const Tag tag : {kResolutionX, kResolutionY, kResolutionUnit}) exif.main.erase(tag);
  if (const auto& resolution = metadata.resolution) {
    exif.main[kResolutionX] = fraction_of(resolution->x);
    exif.main[kResolutionY] = fraction_of(resolution->y);
    exif.main[kResolutionUnit] = {word, number_of(resolution->unit, 2)};
  }
  if (!metadata.exif.empty()) exif.main[kOrientation] = {word, number_of(1, 2)};
  if (exif.photo.contains(kWidth) || exif.photo.contains(kHeight)) {
    exif.photo[kWidth] = {long_word, number_of(shape.width, 4)};
    exif.photo[kHeight] = {long_word, number_of(shape.height, 4)};
  }
  return exif;
}

void Exif::describe(FileInfo& info) && {
  const double orientation = take_number(main, kOrientation, 0);
  if (orientation >= 1 && orientation <= 8) info.orientation = static_cast<int>(orientation);
  if (info.orientation != 1) {  // These are positions in the picture as it was stored.
    for (const Tag tag : {kSubjectArea, kSubjectLocation}) photo.erase(tag);
  }
  const double x = take_number(main, kResolutionX, 0);
  const double y = take_number(main, kResolutionY, x);
  const double unit = std::min(take_number(main, kResolutionUnit, Resolution::inch), 255.0);
  if (const auto resolution = resolution_of(x, y, static_cast<int>(unit)))
    info.metadata.resolution = resolution;
  info.metadata.exif = std::move(*this).bytes();
}

std::map<uint16_t, uint64_t> Exif::append_subdirectories(std::string& part, uint64_t start,
                                                         bool big_tiff) const {
  std::map<uint16_t, uint64_t> pointers;
  if (!photo.empty()) {
    std::map<uint16_t, uint64_t> inner;
    if (!interoperability.empty())
      inner[kInteroperabilityPointer] = append(interoperability, {}, part, start, big_tiff);
    pointers[kPhotoPointer] = append(photo, inner, part, start, big_tiff);
  }
  if (!gps.empty()) pointers[kGpsPointer] = append(gps, {}, part, start, big_tiff);
  return pointers;
}

std::string Exif::bytes(std::size_t most) && {
  for (; !main.empty() || !photo.empty() || !gps.empty(); drop_largest_field(*this)) {
    // The main directory comes first, where simple readers look. Its size does not depend on the pointers.
    std::string data;
    auto pointers = append_subdirectories(data, 0, false);
    for (int round = 0; round < 2; ++round) {
      data = "II*\0\x08\0\0\0"sv;
      append(main, pointers, data, 0, false);
      pointers = append_subdirectories(data, 0, false);
    }
    if (data.size() <= most) return data;
  }
  return {};
}

}  // namespace halotile::io
