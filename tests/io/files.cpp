#include "tests/io/files.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>
#include <stdexcept>

namespace halotile::test {

namespace fs = std::filesystem;

WithFolder::WithFolder() {
  std::string pattern = fs::temp_directory_path() / "halotile-test-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  folder_ = pattern;
}

WithFolder::~WithFolder() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::vector<std::string> WithFolder::listing() const {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_))
    names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

fs::path WithFolder::save(std::string_view name, std::string_view bytes) const {
  fs::remove(path(name));  // Overwriting makes some file systems wait for the disk.
  std::ofstream(path(name), std::ios::binary) << bytes;
  return path(name);
}

std::string WithFolder::encode(std::string_view extension, const ConstView& image,
                               const WriteOptions& options) const {
  const fs::path file = path("encoded.").concat(extension);
  write(file, image, options);
  std::string bytes = contents(file);
  fs::remove(file);
  return bytes;
}

Picture WithFolder::decode(std::string_view bytes, const ReadOptions& options) const {
  return read_picture(save("sample", bytes), options);
}

std::string WithFolder::refusal(std::string_view bytes) const {
  try {
    decode(bytes);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

std::string contents(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::vector<Frame> images_in(std::string_view file) {
  Reader reader({file, "sample"});
  std::vector<Frame> images;
  do {
    images.push_back(reader.read());
  } while (reader.next());
  return images;
}

std::string bytes(std::initializer_list<int> values) { return {values.begin(), values.end()}; }

std::string little(std::uint32_t value, int width) {
  std::string text;
  for (int i = 0; i < width; ++i) text += static_cast<char>(value >> 8 * i);
  return text;
}

std::string big(std::uint32_t value, int width) {
  const std::string text = little(value, width);
  return {text.rbegin(), text.rend()};
}

std::string deflated(const std::string& text) {
  uLongf size = compressBound(text.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(text.data()),
           text.size());
  return packed.substr(0, size);
}

std::string png_chunk(const std::string& name, const std::string& data) {
  const std::string body = name + data;
  return big(data.size()) + body + big(crc32(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

std::string exif_with_orientation(int orientation) {
  const std::string entry = big(0x112, 2) + big(3, 2) + big(1) + big(orientation, 2) + big(0, 2);
  return "MM" + big(42, 2) + big(8) + big(1, 2) + entry + big(0);
}

std::string with_segment(std::string jpeg, int marker, std::string_view data) {
  return jpeg.insert(2, bytes({0xff, marker}).append(big(data.size() + 2, 2)).append(data));
}

std::string icc_profile(std::string_view colour_space, int size) {
  std::string profile(132, '\0');  // The header, and a count of no tags.
  profile.replace(0, 4, big(size)).replace(8, 4, big(0x02100000)).replace(12, 4, "mntr");
  profile.replace(16, 4, colour_space).replace(20, 4, "XYZ ").replace(36, 4, "acsp");
  profile.replace(68, 12, big(0xf6d6) + big(0x10000) + big(0xd32d));  // D50
  std::mt19937 random(1);
  while (std::ssize(profile) < size) profile += static_cast<char>(random());
  return profile;
}

}  // namespace halotile::test
