// Other programs' files, in the folder that HALOTILE_CORPUS names. formats/expected.tsv and
// peer-goldens/cases.tsv describe them.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <memory>
#include <numeric>
#include <sstream>
#include <stdexcept>

#include "halotile/pipeline.hpp"
#include "halotile/registry.hpp"
#include "tests/io/files.hpp"
#include "tests/support/compare.hpp"
#include "tests/support/devices.hpp"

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

bool notes_say(const Row& row, std::string_view words) { return row.at("notes").contains(words); }

/// Part of the message with which the file is refused; empty if it is read.
std::string reason_to_refuse(const Row& row) {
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
    // NOLINTNEXTLINE(bugprone-command-processor): the command is the test's own.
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
    Reader reader(file);
    Frame frame = reader.read();
    const FileInfo& info = reader.info();
    EXPECT_EQ(inspect(file).images, number("pages"));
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

/// How halotile makes another library's golden image.
struct Recipe {
  std::vector<Step> steps;
  int margin = 0;  ///< Pixels at each edge that the other library does not filter.
  double tolerance = 0;
};

/// As in "a 7x7 disk, ..." or "a 5x5 diamond, ...".
Kernel footprint_of(const std::string& words) {
  const int side = std::stoi(words);
  const int radius = side / 2;
  std::vector<double> cells;
  for (int y = -radius; y <= radius; ++y) {
    for (int x = -radius; x <= radius; ++x) {
      const bool inside = words.contains("disk")
                              ? x * x + y * y <= radius * radius
                              : !words.contains("diamond") || std::abs(x) + std::abs(y) <= radius;
      cells.push_back(inside ? 1 : 0);
    }
  }
  return {Size{side, side}, cells};
}

double number_after(const std::string& words, std::string_view key) {
  return std::stod(words.substr(words.find(key) + key.size()));
}

Recipe recipe_of(const Row& row) {
  const std::string& operation = row.at("operation");
  const std::string& words = row.at("parameters");
  if (operation == "correlate") {
    std::string rows = words.substr(words.find("[["), words.find("]]") - words.find("[["));
    std::ranges::replace(rows, ']', ';');
    std::erase_if(rows, [](char letter) { return letter == '[' || letter == ','; });
    auto step = std::get<Correlate>(parse_step("correlate", rows));
    for (double& weight : step.kernel.weights) weight /= number_after(words, "]] / ");
    return Recipe{{step}, step.kernel.size.width / 2};
  }
  if (operation == "gaussian") {
    // Each axis is truncated to 8 bits, where a sum that is all but whole may fall either way.
    const int taps = 2 * static_cast<int>(number_after(words, "radius ")) + 1;
    Recipe recipe{.steps = {}, .tolerance = 1};
    for (const Size size : {Size{taps, 1}, Size{1, taps}}) {
      recipe.steps.insert(
          recipe.steps.end(),
          {Convert{Type::f32}, Gaussian{number_after(words, "sigma "), size, 0, {Border::replicate}},
           Convert{Type::u8, 1, -0.4999}});
    }
    return recipe;
  }
  const auto morphology = [&]<class Filter>(const char* name, Filter step) {
    if (operation != name) return std::optional<Recipe>();
    const Kernel mask = footprint_of(words);
    step = {mask.size, mask, 1, {Border::reflect}};
    return std::optional(Recipe{{step}});
  };
  for (const auto& recipe : {morphology("erosion", Erode{}), morphology("dilation", Dilate{}),
                             morphology("opening", Open{}), morphology("closing", Close{}),
                             morphology("white_tophat", TopHat{}), morphology("black_tophat", BlackHat{})}) {
    if (recipe) return *recipe;
  }
  throw std::invalid_argument("no recipe for " + operation);
}

class PeerGoldens : public OnDevice {
 protected:
  static Frame run(const std::vector<Step>& steps, const ConstView& input) {
    return Pipeline(steps)(input, {.device = device()});
  }

  /// |x| + |y|, saturated.
  static Samples sobel_sum(const ConstView& input) {
    Samples sums =
        samples_of(run({Sobel{.derivative = Derivative::x, .border = {Border::replicate}}}, input));
    std::ranges::transform(
        sums, samples_of(run({Sobel{.derivative = Derivative::y, .border = {Border::replicate}}}, input)),
        sums.begin(), [](double x, double y) { return std::min(std::abs(x) + std::abs(y), 255.0); });
    return sums;
  }

  /// A box of the mean of each 2x2 pixels up and to the left, with each axis truncated to 8 bits.
  static Frame shifted_box(const ConstView& input, int taps) {
    const Border edge{Border::replicate};
    const Convert truncated{Type::u8, 1, -0.4999};
    return run({Convert{Type::f32}, Box{{2, 2}, edge}, Box{{taps, 1}, edge}, truncated, Convert{Type::f32},
                Box{{1, taps}, edge}, truncated},
               input);
  }

  /// These goldens have a square window and Euclidean distances of colours, so no OpenCV-like filter gives
  /// them. The table records how far OpenCV's is, which is within a level of ours.
  static void expect_as_far_as_opencv(const ConstView& input, const ConstView& golden, const Row& row) {
    const std::string& words = row.at("parameters");
    const Bilateral step{number_after(words, "sigma_space "),
                         number_after(words, "full scale ("),
                         2 * static_cast<int>(number_after(words, "radius ")) + 1,
                         {Border::replicate}};
    Samples errors = samples_of(run({step}, input));
    std::ranges::transform(errors, samples_of(golden), errors.begin(),
                           [](double ours, double theirs) { return std::abs(ours - theirs); });
    const std::string& recorded = row.at("ordinary_filter_differs_by");
    EXPECT_NEAR(std::ranges::max(errors), number_after(recorded, "max "), 1);
    EXPECT_NEAR(std::reduce(errors.begin(), errors.end()) / static_cast<double>(errors.size()),
                number_after(recorded, "mean "), 0.001);
  }
};

TEST_P(PeerGoldens, MorphologyAndConvolutionAreReproduced) {
  const char* corpus = std::getenv("HALOTILE_CORPUS");
  if (corpus == nullptr) GTEST_SKIP() << "HALOTILE_CORPUS is not set";
  const fs::path folder = fs::path(corpus) / "peer-goldens";
  const std::vector<Row> rows = read_table(folder / "cases.tsv");
  ASSERT_FALSE(rows.empty()) << "no cases.tsv in " << folder;
  for (const Row& row : rows) {
    SCOPED_TRACE(row.at("expected"));
    const std::string& operation = row.at("operation");
    const Frame input = read(folder / row.at("input"));
    const Frame expected = read(folder / row.at("expected"));
    if (operation == "sobel") {
      EXPECT_TRUE(within(expected, sobel_sum(input), 0));
    } else if (operation == "bilateral") {
      expect_as_far_as_opencv(input, expected, row);
    } else if (operation == "box") {
      const int radius = std::stoi(row.at("parameters").substr(std::size("radius")));
      EXPECT_TRUE(within(shifted_box(input, 2 * radius + 1), expected, 1));
    } else {
      const Recipe recipe = recipe_of(row);
      const int margin = recipe.margin;
      const Rect inner{margin, margin, input.shape().width - 2 * margin, input.shape().height - 2 * margin};
      EXPECT_TRUE(
          within(run(recipe.steps, input).view().crop(inner), expected.view().crop(inner), recipe.tolerance));
    }
  }
}

HALOTILE_ON_BOTH_DEVICES(PeerGoldens);

}  // namespace
}  // namespace halotile::test
