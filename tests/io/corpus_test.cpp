// Other programs' files, in the folder that HALOTILE_CORPUS names. Its formats/expected.tsv describes them.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <memory>
#include <sstream>

#include "tests/io/files.hpp"

namespace halotile::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

using Row = std::map<std::string, std::string>;

std::vector<Row> read_table(const fs::path& path) {
  std::ifstream file(path);
  std::string header;
  std::getline(file, header);
  std::vector<Row> rows;
  for (std::string line; std::getline(file, line);) {
    std::istringstream names(header);
    std::istringstream values(line);
    Row& row = rows.emplace_back();
    for (std::string name; std::getline(names, name, '\t');) std::getline(values, row[name], '\t');
  }
  return rows;
}

bool notes_say(const Row& row, std::string_view words) {
  return row.at("notes").find(words) != std::string::npos;
}

/// Part of the message with which the file is refused; empty if it is read.
std::string reason_to_refuse(const Row& row) {
  if (row.at("pages") != "1") return "holds " + row.at("pages") + " images";
  if (row.at("file").starts_with("bmp/") && notes_say(row, "RLE")) return "run-length";
  return "";
}

Type type_of(const Row& row) {
  if (row.at("sample_type") == "float") return Type::f32;
  if (row.at("sample_type") == "int") return Type::s16;
  return std::stoi(row.at("bit_depth")) > 8 ? Type::u16 : Type::u8;
}

/// The table's hashes are of associated alpha as it is stored.
Frame times_alpha(const ConstView& image) {
  Samples samples = samples_of(image);
  const std::size_t channels = image.shape.channels;
  const double opaque = image.shape.type == Type::u8 ? 255 : 65535;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const std::size_t alpha = i - i % channels + channels - 1;
    if (i != alpha) samples[i] = std::round(samples[i] * samples[alpha] / opaque);
  }
  return image_of(image.shape, samples);
}

class Corpus : public WithFolder {
 protected:
  std::string sha256(const ConstView& image) const {
    const std::string command = "sha256sum >'" + path("hash").string() + "'";
    std::unique_ptr<FILE, int (*)(FILE*)> pipe(::popen(command.c_str(), "w"), ::pclose);
    for (int y = 0; pipe && y < image.shape.height; ++y) {
      std::fwrite(image.address(0, y), 1, image.shape.row_bytes(), pipe.get());
    }
    pipe.reset();
    return contents(path("hash")).substr(0, 64);
  }

  void check(const fs::path& file, const Row& row) const {
    if (const std::string reason = reason_to_refuse(row); !reason.empty()) {
      EXPECT_THAT([&] { read(file); }, ThrowsMessage<FileError>(HasSubstr(reason)));
      return;
    }
    const auto number = [&](const char* column) { return std::stoi(row.at(column)); };
    const bool cmyk = row.at("colour") == "cmyk";  // Read as RGB, but hashed as stored.
    auto [frame, info] = read_picture(file);
    EXPECT_EQ(to_string(frame.shape()), to_string(Shape{number("width"), number("height"),
                                                        cmyk ? 3 : number("channels"), type_of(row)}));
    EXPECT_EQ(info.orientation, number("orientation"));
    EXPECT_EQ(!info.metadata.icc_profile.empty(), row.at("has_icc") == "yes");
    if (row.at("sha256") == "-" || cmyk) return;
    if (notes_say(row, "(premultiplied)")) frame = times_alpha(frame);
    EXPECT_EQ(sha256(frame), row.at("sha256"));
  }
};

TEST_F(Corpus, EveryFileGivesItsExpectedValuesOrIsRefusedByName) {
  const char* corpus = std::getenv("HALOTILE_CORPUS");
  if (corpus == nullptr) GTEST_SKIP() << "HALOTILE_CORPUS is not set";
  const fs::path folder = fs::path(corpus) / "formats";
  const std::vector<Row> rows = read_table(folder / "expected.tsv");
  ASSERT_FALSE(rows.empty()) << "no expected.tsv in " << folder;
  for (const Row& row : rows) {
    SCOPED_TRACE(row.at("file"));
    EXPECT_NO_THROW(check(folder / row.at("file"), row));
  }
}

}  // namespace
}  // namespace halotile::test
