#include "halotile/registry.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>

#include "halotile/error.hpp"
#include "harness.hpp"
#include "variants.hpp"

namespace halotile::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Refused {
  std::string text;
  std::string message;
};

auto parsing(const std::string& text) {
  return [text] { step_of(text); };
}

TEST(Registry, DescribesEveryStepAndParameter) {
  ASSERT_EQ(filters().size(), std::variant_size_v<Step>);
  for (const FilterInfo& info : filters()) {
    SCOPED_TRACE(info.name);
    EXPECT_EQ(find_filter(info.name), &info);
    for (const auto* words : {&info.name, &info.summary, &info.opencv, &info.output, &info.tolerance}) {
      EXPECT_FALSE(words->empty());
    }
    for (const ParameterInfo& parameter : info.parameters) EXPECT_FALSE(parameter.summary.empty());
    ASSERT_FALSE(info.examples.empty());
    for (const std::string& example : info.examples)
      EXPECT_EQ(&info_of(parse_step(info.name, example)), &info);
  }
  EXPECT_EQ(find_filter("blur"), find_filter("gaussian"));
  EXPECT_EQ(find_filter("blurr"), nullptr);
}

TEST(Registry, UsageAndDefaultsComeFromTheParameters) {
  EXPECT_EQ(find_filter("correlate")->usage(),
            "--correlate KERNEL[,normalize][,delta=D][,anchor=XxY][,type=T]");
  EXPECT_EQ(find_filter("dog")->usage(), "--dog SIGMA,sigma2=SIGMA");
  EXPECT_EQ(find_filter("sharpen")->usage(), "--sharpen[,border=MODE]");
  EXPECT_FALSE(find_filter("sharpen")->takes_argument());
  EXPECT_EQ(find_filter("sobel")->parameters[1].default_value, std::to_string(Sobel{}.size));
}

TEST(Registry, ParsesEachKindOfValue) {
  const auto gaussian = std::get<Gaussian>(step_of("blur +1.5,size=7x3,sigma-y=1/4,border=constant:-2"));
  EXPECT_EQ(gaussian.sigma, 1.5);
  EXPECT_EQ(gaussian.size, (Size{7, 3}));
  EXPECT_EQ(gaussian.sigma_y, 0.25);
  EXPECT_EQ(gaussian.border, (Border{Border::constant, -2}));

  const auto grid =
      std::get<Convolve>(step_of("convolve 1,2,3; 4,5,6, normalize, delta=1e2,anchor=2x1,type=s16"));
  EXPECT_EQ(grid.kernel, (Kernel{{1, 2, 3}, {4, 5, 6}}));
  EXPECT_TRUE(grid.normalize);
  EXPECT_EQ(grid.delta, 100);
  EXPECT_EQ(grid.anchor, (Point{2, 1}));
  EXPECT_EQ(grid.type, Type::s16);

  const auto separable = std::get<Separable>(step_of("separable 1 2 3; 4"));
  EXPECT_EQ(separable.row, (Samples{1, 2, 3}));
  EXPECT_EQ(separable.column, Samples{4});

  const auto gabor = std::get<Gabor>(step_of("gabor 1,phase=5,aspect=4,angle=3,wavelength=2"));
  EXPECT_EQ((Samples{gabor.sigma, gabor.wavelength, gabor.angle, gabor.aspect, gabor.phase}),
            (Samples{1, 2, 3, 4, 5}));
}

TEST(Registry, AStepsOwnBorderWins) {
  EXPECT_EQ(to_string(step_of("box 3", Border{Border::wrap})), "box 3,border=wrap");
  EXPECT_EQ(to_string(step_of("box 3,border=reflect101", Border{Border::wrap})), "box 3");
  EXPECT_EQ(to_string(step_of("gray", Border{Border::wrap})), "gray");
  for (const Border& border : kBorders) EXPECT_EQ(parse_border(to_string(border)), border);
  for (const char* text : {"", "mirror", "wrap:1", "constant:", "constant:nan", "constant:1e39"}) {
    EXPECT_THAT([&] { parse_border(text); }, ThrowsMessage<InvalidArgument>(HasSubstr("border is"))) << text;
  }
}

TEST(Registry, PrintsWhatItParses) {
  EXPECT_EQ(to_string(Gaussian{.sigma = 2, .size = {5, 5}}), "gaussian 2,size=5");
  EXPECT_EQ(to_string(Correlate{.kernel = {{1, -1}, {0.5, 0}}, .normalize = true}),
            "correlate '1 -1; 0.5 0',normalize");
  const Frame input = random_image({9, 7, 3});
  for (const FilterInfo& info : filters()) {
    for (const std::string& variant : variants_of(info.name)) {
      const Step step = step_of(variant, Border{Border::constant, 9});
      const Step again = step_of(to_string(step));
      EXPECT_TRUE(same_bytes(Pipeline{again}(input), Pipeline{step}(input))) << variant;
    }
  }
}

TEST(Registry, RefusesWithTheValueTheRuleAndAWayForward) {
  const Refused cases[] = {
      {"blur 0x2", R"(sigma is "0x2", but must be one number, without a radius; did you mean --blur 2?)"},
      {"blur 1,5", "did you mean --blur 1.5?"},
      {"blur 0", "must be above 0 unless a size is given"},
      {"blur -1", "sigma is -1, but must be from 0"},
      {"blur 2px", R"(sigma is "2px", but must be a number. For example: --blur 2)"},
      {"blur", "sigma is missing"},
      {"blur 2,size=4", "size is 4, but must be odd so the window has a centre. Try size=3 or size=5."},
      {"blur 2,size=5x0", "size is 5x0, but must be at least 1"},
      {"blur 2,size=2.5", "must be whole numbers"},
      {"blur 2,size", "size needs a value"},
      {"blur 2,size=3,size=5", "size is given twice"},
      {"blur 2,radius=3", R"(there is no option "radius=3". Usage: --gaussian SIGMA)"},
      {"blur 2,size=3,sigma=1", R"(there is no option "sigma=1")"},
      {"blur 2,border=mirror", "must be reflect101, reflect, replicate, wrap or constant"},
      {"blurr 2", R"(there is no step "blurr". Choose gaussian, box)"},
      {"box 0", "did you mean --box 1?"},
      {"laplacian 4", "Try --laplacian 3 or --laplacian 5."},
      {"scharr xx", "must be x or y"},
      {"dog 1", "sigma2 is missing"},
      {"gabor 2", "wavelength is missing"},
      {"gabor 2,wavelength=0", "wavelength is 0"},
      {"disk -1", "radius is -1"},
      {"gray 3", R"(there is no option "3")"},
      {"convert u8,abs=no", "abs takes no value"},
      {"correlate 1 2,normalise", R"(there is no option "normalise")"},
      {"correlate 1 2,anchor=2x0", "anchor is 2x0, but must lie inside the 2x1 kernel"},
      {"separable 1 2; 1,anchor=0x-1", "did you mean anchor=0x0?"},
      {"correlate 0.1 0.2 -0.3,normalize", "the weights sum to 0"},
      {"separable 1 1; 1 -1,normalize", "the weights sum to 0"},
      {"correlate 1 1e39", "f32 holds"},
      {"separable 1e30; 1e30", "f32 holds"},
      {"separable 1 2 1", "must be two"},
      {"correlate 1 2; 3", "row 2: this row has 1 weight, but the first has 2"},
      {"correlate 1 2; 3 x4", R"(row 2: "x4" is not a finite number)"},
      {"correlate 1/0", "not a finite number"},
      {"correlate 0,25;0,5;0,25", "could be a decimal point"},
      {"correlate 0,25 0,5 0,25", "could be a decimal point"},
      {"correlate ;", "holds no weights"},
      {"box \x1b[2J\n3", R"("\x1b[2J\n3")"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(parsing(text), ThrowsMessage<InvalidArgument>(HasSubstr(message))) << text;
  }
}

TEST(Registry, RefusesWhatIsPastALimit) {
  for (const std::string& text : std::vector<std::string>{
           "box 4096", "box 1x99999999999", "blur 1,size=4097", "blur 1e9", "sobel x,size=33", "disk 1e9",
           "correlate " + irregular_kernel(256, 1, 1, 1), "separable " + irregular_kernel(4096, 2, 1, 1)}) {
    EXPECT_THROW(step_of(text), LimitExceeded) << text.substr(0, 40);
  }
}

TEST(Registry, NoParameterTakesNanOrInfinity) {
  for (const FilterInfo& info : filters()) {
    for (const ParameterInfo& parameter : info.parameters) {
      const std::string& example = info.examples.front();
      const std::string main_value = example.substr(0, example.find(','));
      for (const std::string value : {"nan", "inf", "-inf"}) {
        const std::string argument =
            parameter.main
                ? value + example.substr(main_value.size())
                : fmt::format("{},{}={}", parameter.required ? main_value : example, parameter.name, value);
        EXPECT_THROW(parse_step(info.name, argument), InvalidArgument) << info.name << " " << argument;
      }
    }
  }
}

TEST(Registry, ValidatesStepsThatWereBuiltInCode) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  Correlate lopsided{{{1, 2}}};
  lopsided.kernel.size = {3, 3};
  const std::pair<Step, const char*> cases[] = {
      {Correlate{}, "kernel is empty"},
      {Separable{.row = {1}}, "kernel is empty"},
      {lopsided, "kernel is 3x3, but has 2 weights"},
      {Convolve{{{1, kNan}}}, "a weight of nan"},
      {Scharr{Derivative::xy}, "must be x or y"},
      {Box{.border = {Border::constant, kNan}}, "border is constant:nan"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT([&] { validate(each.first); }, ThrowsMessage<InvalidArgument>(HasSubstr(each.second)));
  }
  EXPECT_THROW((Kernel{{1, 2}, {3}}), InvalidArgument);
  EXPECT_THROW(Kernel(Size{2, 2}, Samples(3)), InvalidArgument);
}

TEST(Registry, ToleranceIsZeroWhereOpenCvIsPlainIntegerArithmetic) {
  const auto allowed = [](const char* step, Type type, double magnitude = 255) {
    return tolerance(step_of(step), {9, 9, 3, type}, magnitude);
  };
  for (const char* step : {"blur 10.6", "box 127", "correlate 1 -7 2", "separable 1 2; 3,type=f32",
                           "sobel x,size=7", "scharr y", "laplacian 5", "sharpen", "emboss", "gray"}) {
    EXPECT_EQ(allowed(step, Type::u8), 0) << step;
  }
  for (const char* step :
       {"box 4", "box 129", "correlate 0.3 0.7", "correlate 1 1,normalize", "disk 3", "unsharp 2"}) {
    EXPECT_EQ(allowed(step, Type::u8), 1) << step;
  }
  EXPECT_EQ(allowed("blur 8", Type::u16), 0);
  EXPECT_EQ(allowed("blur 11", Type::u8), 16);
  EXPECT_EQ(allowed("blur 2", Type::s16), 1);
  EXPECT_DOUBLE_EQ(allowed("sobel x", Type::f32, 2), 1e-5 * 8 * 2);
  EXPECT_DOUBLE_EQ(allowed("sobel x,size=7", Type::u16, 65535), 1e-5 * 1280 * 65535);
}

class KernelFile : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path_); }

  Step step_from(const std::string& text, const char* filter = "correlate") const {
    std::ofstream(path_, std::ios::binary) << text;
    return parse_step(filter, path_ + ",delta=1");
  }

  Kernel kernel_from(const std::string& text) const { return std::get<Correlate>(step_from(text)).kernel; }

  const std::string path_ = testing::TempDir() + "my kernel, " + std::to_string(getpid()) + ".csv";
};

TEST_F(KernelFile, ReadsTheSameHoweverItWasSaved) {
  for (const char* text : {
           "1 -2 0.25\n4 5 6\n",
           "1,-2,0.25\n4,5,6",
           "1;-2;0.25\n4;5;6\n",
           "1\t-2\t0.25\n4\t5\t6\n",
           "\t1,\t-2,\t0.25,\n\t4,\t 5,\t6\n",
           "  1  -2\t.25 \n\n +4   5 \t6.\n\n",
           "\uFEFF1,-2,0.25\r\n4,5,6\r\n",
           "1 -2 0.25\r4 5 6\r",
           "# 3 2\n1 -2 0.25  # top\n#\n4 5 6\n",
           "Sobel kernel, version 2\n1,-2,0.25\n4,5,6\n",
           "sep=;\nEdges;;\n;;\nleft;c2;right\n1;-2;0.25\n4;5;6\n;;\n",
           ",1,-2,0.25,\n,4,5,6,\n",
           "\"1\",\"-2\",\"0.25\"\n\"4\",\"5\",\"6\"\n",
           "1.0e0 -2E+00 2.5e-1\n4 5 6\n",
           "1 -4/2 1/4\n4 5 6\n",
           "1\u00A0\u22122\u00A00.25\n4 5 6\n",
           "1;-2;0,25\n4;5;6,0\n",
           "1\t-2\t0,250\n4\t5\t6\n",
           "1,-2,\"0,25\"\n4,5,6\n",
           "1 -2 0.25; 4 5 6\n",
           "1 -2 0.25;\n4 5 6;\n",
           "[1, -2, 0.25;\n 4, 5, 6]\n",
           "[[1, -2, 0.25], [4, 5, 6]]",
           "[[ 1.   -2.    0.25]\n [ 4.    5.    6.  ]]\n",
       }) {
    EXPECT_EQ(kernel_from(text), (Kernel{{1, -2, 0.25}, {4, 5, 6}})) << text;
  }
}

TEST_F(KernelFile, ALineIsARow) {
  for (const char* text : {"1 2 3 4 5 6 7 8 9", "1,2,3,4,5,6,7,8,9\n", "1;2;3;4;5;6;7;8;9\n"}) {
    EXPECT_EQ(kernel_from(text), (Kernel{{1, 2, 3, 4, 5, 6, 7, 8, 9}})) << text;
  }
  EXPECT_EQ(kernel_from("weights\n1\n2\n"), (Kernel{Size{1, 2}, {1, 2}}));
  EXPECT_EQ(std::get<Separable>(step_from("1,2,3\n4,5,\n", "separable")).column, (Samples{4, 5}));
}

TEST_F(KernelFile, NamesTheLineThatIsWrongOrAmbiguous) {
  const Refused cases[] = {
      {"# note\r\n1 2 3\r\n\r\n4 5\r\n", "line 4: this row has 2 weights, but the first has 3"},
      {"1,2,3\n4,,6\n", "line 2: cell 2 is empty"},
      {"-1,,1\n-2,,2\n", "line 1: cell 2 is empty"},
      {",1,2\n", "line 1: cell 1 is empty"},
      {"1\t\t\n\t1\t\n\t\t1\n", "line 2: cell 1 is empty"},
      {"l 2 1\n2 4 2\n", R"(line 1: "l" is not a finite number)"},
      {"\u20131 \u20132\n1 2\n", "line 1"},
      {"1 2\nnan 4\n", "line 2"},
      {"#DIV/0!,2\n3,4\n", "line 1"},
      {"1 2\nsecond kernel\n3 4\n", "line 2"},
      {"0,25\n0,5\n0,25\n", "line 1: the comma"},
      {"1,5 2,5\n1,5 2,5\n", "line 1: the comma"},
      {"1,5;2,5;1,5\n", "line 1: the comma"},
      {"1,05,2\n", "line 1: the comma"},
      {"1;2\n3;1,250\n", "line 2: \"1,250\" could be a fraction or thousands"},
      {"0,5;2\n3;1.000\n", "line 2: \"1.000\" could be a fraction or thousands"},
      {"0,1,2\n1,2,1\n2,4,2\n1,2,1\n", "line 1: this row could be weights or the numbers of the columns"},
      {"", "holds no weights"},
      {"# nothing\nbut words\n", "holds no weights"},
      {std::string("\xFF\xFE\x31\0", 4), "is not UTF-8 text"},
  };
  for (const Refused& each : cases) {
    EXPECT_THAT([&] { kernel_from(each.text); },
                ThrowsMessage<InvalidArgument>(AllOf(HasSubstr(path_), HasSubstr(each.message))))
        << each.text;
  }
}

TEST_F(KernelFile, TakesTheLargestKernelAndRefusesLargerFiles) {
  std::string text = irregular_kernel(255, 255, 1e-5 / 3, 1);
  std::ranges::replace(text, ';', '\n');
  EXPECT_EQ(kernel_from(text).size, (Size{255, 255}));
  std::string column;
  while (column.size() < 1'000'000) column += "1\n";
  EXPECT_THAT([&] { kernel_from(column); }, ThrowsMessage<LimitExceeded>(HasSubstr("255 rows")));
  EXPECT_THAT([&] { kernel_from(std::string(5 << 20, '1')); },
              ThrowsMessage<LimitExceeded>(HasSubstr("4 MiB")));
}

TEST_F(KernelFile, ThatCannotBeReadIsAFileError) {
  for (const std::string& path : {path_, testing::TempDir(), std::string("./1"), std::string("3x3.txt")}) {
    EXPECT_THAT([&] { parse_step("correlate", path); }, ThrowsMessage<FileError>(HasSubstr(path)));
  }
}

}  // namespace
}  // namespace halotile::test
