#include "table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "halotile/limits.hpp"
#include "syntax.hpp"

namespace halotile::registry {
namespace {

constexpr int kLargestDerivative = 31;
constexpr double kSmallest = 0.01;  // Of a length that formulas divide by.
constexpr double kLargest = 1e6;

enum class Role : std::uint8_t { main, required, optional };

template <class Value, class Get, class Set>
Parameter parameter(Role role, const char* name, const Syntax<Value>& syntax, const char* summary, Get get,
                    Set set) {
  return {{.name = name,
           .placeholder = syntax.placeholder,
           .summary = summary,
           .rule = syntax.rule,
           .default_value = {},
           .main = role == Role::main,
           .required = role != Role::optional},
          [set, parse = syntax.parse](Step& step, std::string_view text) { set(step, parse(text)); },
          [get, print = syntax.print](const Step& step) { return print(get(step)); },
          [get, check = syntax.check](const Step& step) { check(get(step)); }};
}

template <class Filter, class Value>
Parameter member(Role role, const char* name, Value Filter::* field, const Syntax<Value>& syntax,
                 const char* summary) {
  return parameter(
      role, name, syntax, summary,
      [field](const Step& step) -> const Value& { return std::get<Filter>(step).*field; },
      [field](Step& step, Value value) { std::get<Filter>(step).*field = std::move(value); });
}

Parameter main_value(const auto&... description) { return member(Role::main, description...); }
Parameter required(const auto&... description) { return member(Role::required, description...); }
Parameter option(const auto&... description) { return member(Role::optional, description...); }

struct Words {
  std::string name;
  std::vector<std::string> aliases = {};
  std::string summary;
  std::string opencv;
  std::string output = "as the input";
  std::vector<std::string> examples;
};

std::string in_words(Match match) {
  std::string rounding = "1 level, or 1e-5 x sum|weights| x max|input| in f32";
  const std::string integers = "exact for integer samples and weights while sum|weights| x max|input| < 2^24";
  switch (match) {
    case Match::gaussian:
      return "exact for u8 and u16 up to 65 taps, then 16 levels, as OpenCV's weights grow coarse; "
             "otherwise " +
             rounding;
    case Match::box:
      return "exact for u8 at odd sizes up to 127x127; otherwise " + rounding;
    case Match::integer_kernel:
      return integers + "; otherwise " + rounding;
    case Match::integer_grid:
      return integers + ", unless OpenCV's DFT rounds; otherwise " + rounding;
    case Match::unsharp:
      return rounding + ", plus amount times the Gaussian's tolerance";
    case Match::luma:
      return "exact for u8 and u16; 1 level for s16; 1e-5 x max|input| in f32";
    case Match::rounded:
      break;
  }
  return rounding;
}

Entry described(const Words& words, const Step& defaults, Match match, std::vector<Parameter> parameters) {
  FilterInfo info{.name = words.name,
                  .aliases = words.aliases,
                  .summary = words.summary,
                  .opencv = words.opencv,
                  .output = words.output,
                  .tolerance = in_words(match),
                  .parameters = {},
                  .examples = words.examples};
  for (Parameter& each : parameters) {
    if (!each.info.required) each.info.default_value = each.print(defaults);
    info.parameters.push_back(each.info);
  }
  return {std::move(info), defaults, std::move(parameters), match, {}};
}

template <class Filter>
Entry entry(const Words& words, Match match, std::vector<Parameter> parameters,
            void (*check)(const Filter&) = nullptr) {
  if constexpr (requires { Filter::border; }) {
    parameters.push_back(option("border", &Filter::border, border(), "What lies outside the image"));
  }
  Entry made = described(words, Filter{}, match, std::move(parameters));
  if (check != nullptr) made.check = [check](const Step& step) { check(std::get<Filter>(step)); };
  return made;
}

void check_gaussian(const Gaussian& step) {
  if (step.sigma > 0 || step.size != Size{}) return;
  throw Refusal{
      .rule = "must be above 0 unless a size is given", .instead = {"1", "0,size=5"}, .parameter = "sigma"};
}

void check_anchor(const std::optional<Point>& anchor, Size size) {
  if (!anchor) return;
  const Point inside{std::clamp(anchor->x, 0, size.width - 1), std::clamp(anchor->y, 0, size.height - 1)};
  if (inside == *anchor) return;
  throw Refusal{
      .rule = fmt::format("must lie inside the {}x{} kernel, counted from 0x0", size.width, size.height),
      .instead = {point().print(inside)},
      .parameter = "anchor"};
}

template <class Filter>
void check_grid(const Filter& step) {
  check_anchor(step.anchor, step.kernel.size);
  if (step.normalize) check_normalizable(step.kernel.weights);
}

void check_separable(const Separable& step) {
  check_anchor(step.anchor, {static_cast<int>(step.row.size()), static_cast<int>(step.column.size())});
  if (step.normalize) {
    check_normalizable(step.row);
    check_normalizable(step.column);
  }
  const auto largest = [](const std::vector<double>& taps) {
    return std::ranges::max(taps, {}, [](double tap) { return std::abs(tap); });
  };
  check_weight(largest(step.row) * largest(step.column));
}

/// What the steps that take a kernel have in common.
template <class Filter>
std::vector<Parameter> with_kernel_options(const Parameter& weights) {
  Syntax<Type> type = sample_type();
  type.placeholder = "T";
  return {weights, option("normalize", &Filter::normalize, flag(), "Divides by the sum of the weights"),
          option("delta", &Filter::delta, number("D"), "Added to every result"),
          option("anchor", &Filter::anchor, if_given(point()),
                 "The weight that lies on the output pixel; the centre unless given"),
          option("type", &Filter::type, if_given(type), "Of the output; the input's unless given")};
}

template <class Filter>
Entry grid_entry(const Words& words) {
  const auto weights =
      main_value("kernel", &Filter::kernel, kernel(),
                 "The weights: rows that end in semicolons, or a file with a row on each line");
  return entry<Filter>(words, Match::integer_grid, with_kernel_options<Filter>(weights), check_grid);
}

Parameter row_and_column() {
  return parameter(
      Role::main, "kernel", factors(), "The taps across, then the taps down",
      [](const Step& step) {
        return Factors{std::get<Separable>(step).row, std::get<Separable>(step).column};
      },
      [](Step& step, Factors both) {
        std::get<Separable>(step).row = std::move(both.first);
        std::get<Separable>(step).column = std::move(both.second);
      });
}

std::vector<Entry> entries() {
  const std::string typed_output = "as the input, unless type is given";
  const std::string derivative_output = "s16 from u8 where every result fits, otherwise f32";
  const char* const in_pixels = "The Gaussian's standard deviation, in pixels";
  const Syntax<double> degrees = number("A");
  return {
      entry<Gaussian>(
          {.name = "gaussian",
           .aliases = {"blur"},
           .summary = "Blurs with a Gaussian",
           .opencv = "GaussianBlur",
           .examples = {"2", "0,size=5", "3,sigma-y=0.8", "5,size=33x1,border=replicate"}},
          Match::gaussian,
          {main_value("sigma", &Gaussian::sigma, sigma(0), "In pixels; 0 derives it from size"),
           option("size", &Gaussian::size, odd_size(), "Taps each way; follows from sigma unless given"),
           option("sigma-y", &Gaussian::sigma_y, sigma(0), "Sigma from top to bottom; 0 takes sigma")},
          check_gaussian),
      entry<Box>({.name = "box",
                  .summary = "The mean of a rectangle",
                  .opencv = "blur",
                  .examples = {"5", "15x1", "4x2"}},
                 Match::box, {main_value("size", &Box::size, any_size(), "Of the rectangle, in pixels")}),
      grid_entry<Correlate>({.name = "correlate",
                             .summary = "Slides a kernel over the image",
                             .opencv = "filter2D",
                             .output = typed_output,
                             .examples = {"1 2 1; 2 4 2; 1 2 1,normalize", "-1 0 1; -2 0 2; -1 0 1,type=f32",
                                          "1 -1,anchor=0x0,delta=128"}}),
      grid_entry<Convolve>({.name = "convolve",
                            .summary = "Correlates with the kernel turned by 180 degrees",
                            .opencv = "filter2D, with the kernel turned",
                            .output = typed_output,
                            .examples = {"1 2 3; 4 5 6; 7 8 9,normalize", "1 0; 0 -1,type=s16"}}),
      entry<Separable>({.name = "separable",
                        .summary = "Correlates with a row, then with a column",
                        .opencv = "sepFilter2D",
                        .output = typed_output,
                        .examples = {"1 4 6 4 1; 1 2 1,normalize", "-1 0 1; 3 10 3,type=s16"}},
                       Match::integer_kernel, with_kernel_options<Separable>(row_and_column()),
                       check_separable),
      entry<Sobel>({.name = "sobel",
                    .summary = "A first or second derivative, smoothed",
                    .opencv = "Sobel",
                    .output = derivative_output,
                    .examples = {"x", "yy,size=5", "y,scale=0.125"}},
                   Match::integer_kernel,
                   {main_value("derivative", &Sobel::derivative,
                               choice<Derivative>({"x", "y", "xx", "xy", "yy"}), "Its direction and order"),
                    option("size", &Sobel::size, odd_number(kLargestDerivative),
                           "Taps each way; 1 is three taps without smoothing"),
                    option("scale", &Sobel::scale, number("S"), "Multiplies every result")}),
      entry<Scharr>(
          {.name = "scharr",
           .summary = "A 3x3 first derivative that treats directions more evenly than Sobel's",
           .opencv = "Scharr",
           .output = "s16 from u8, otherwise f32",
           .examples = {"x", "y"}},
          Match::integer_kernel,
          {main_value("derivative", &Scharr::derivative, choice<Derivative>({"x", "y"}), "Its direction")}),
      entry<Laplacian>({.name = "laplacian",
                        .summary = "The sum of the two second derivatives",
                        .opencv = "Laplacian",
                        .output = derivative_output,
                        .examples = {"1", "5"}},
                       Match::integer_kernel,
                       {main_value("size", &Laplacian::size, odd_number(kLargestDerivative),
                                   "Taps each way; 1 is the four nearest neighbours")}),
      entry<Gradient>({.name = "gradient",
                       .summary = "The strength of edges: the length of the 3x3 gradient",
                       .opencv = "magnitude of two Sobel or Scharr derivatives",
                       .output = "f32",
                       .examples = {"sobel", "scharr"}},
                      Match::rounded,
                      {main_value("method", &Gradient::method, choice<Gradient::Method>({"sobel", "scharr"}),
                                  "The derivatives' kernel")}),
      entry<Unsharp>({.name = "unsharp",
                      .summary = "Sharpens by adding the difference from a Gaussian blur",
                      .opencv = "addWeighted with GaussianBlur",
                      .examples = {"1.5", "2,amount=0.8,threshold=4"}},
                     Match::unsharp,
                     {main_value("sigma", &Unsharp::sigma, sigma(kSmallest), in_pixels),
                      option("amount", &Unsharp::amount, number_from("A", 0, kLargest),
                             "How much of the difference is added"),
                      option("threshold", &Unsharp::threshold, number_from("T", 0, kLargest),
                             "A sample that differs from its blur by less stays as it is")}),
      entry<Sharpen>({.name = "sharpen",
                      .summary = "Correlates with 0 -1 0; -1 5 -1; 0 -1 0",
                      .opencv = "filter2D",
                      .examples = {""}},
                     Match::integer_kernel, {}),
      entry<Emboss>({.name = "emboss",
                     .summary = "Correlates with -2 -1 0; -1 1 1; 0 1 2",
                     .opencv = "filter2D",
                     .examples = {""}},
                    Match::integer_kernel, {}),
      entry<DifferenceOfGaussians>({.name = "dog",
                                    .summary = "The difference of two Gaussian blurs: a band-pass filter",
                                    .opencv = "difference of two GaussianBlur",
                                    .output = "f32",
                                    .examples = {"1,sigma2=1.6"}},
                                   Match::rounded,
                                   {main_value("sigma", &DifferenceOfGaussians::sigma, sigma(kSmallest),
                                               "Of the first blur, in pixels"),
                                    required("sigma2", &DifferenceOfGaussians::sigma2, sigma(kSmallest),
                                             "Of the blur that is subtracted")}),
      entry<LaplacianOfGaussian>(
          {.name = "log",
           .summary = "The Laplacian of a Gaussian: finds blobs and edges at one scale",
           .opencv = "sum of two sepFilter2D",
           .output = "f32",
           .examples = {"1.5"}},
          Match::rounded, {main_value("sigma", &LaplacianOfGaussian::sigma, sigma(kSmallest), in_pixels)}),
      entry<Gabor>(
          {.name = "gabor",
           .summary = "Responds to stripes of one wavelength and direction",
           .opencv = "filter2D with getGaborKernel",
           .output = "f32",
           .examples = {"2,wavelength=6", "2,wavelength=5,angle=30,aspect=0.7,phase=90"}},
          Match::rounded,
          {main_value("sigma", &Gabor::sigma, sigma(kSmallest), in_pixels),
           required("wavelength", &Gabor::wavelength, number_from("L", kSmallest, kLargest), "In pixels"),
           option("angle", &Gabor::angle, degrees, "In which the wave travels; degrees, anticlockwise"),
           option("aspect", &Gabor::aspect, number_from("G", kSmallest, kLargest),
                  "The envelope is sigma / aspect wide along the stripes"),
           option("phase", &Gabor::phase, number("P"), "Of the wave at the centre, in degrees")}),
      entry<Motion>({.name = "motion",
                     .summary = "Motion blur: the mean along a line",
                     .opencv = "filter2D with an anti-aliased line",
                     .examples = {"15", "9,angle=30"}},
                    Match::rounded,
                    {main_value("length", &Motion::length,
                                number_from("LENGTH", kSmallest, limits::kSeparableTaps), "In pixels"),
                     option("angle", &Motion::angle, degrees, "In degrees, anticlockwise")}),
      entry<Disk>(
          {.name = "disk",
           .summary = "Defocus blur: the mean of a disk",
           .opencv = "filter2D with an anti-aliased disk",
           .examples = {"4", "1.5"}},
          Match::rounded,
          {main_value("radius", &Disk::radius, number_from("RADIUS", 0, limits::kKernelSide), "In pixels")}),
      entry<Gray>({.name = "gray",
                   .summary = "The luma of three or four channels, or the first of one or two",
                   .opencv = "cvtColor",
                   .output = "one channel of the input's type",
                   .examples = {""}},
                  Match::luma, {}),
      entry<Convert>({.name = "convert",
                      .summary = "Scales, rounds and saturates to another type",
                      .opencv = "convertTo",
                      .output = "the type that is named",
                      .examples = {"f32,scale=1/255", "u16,scale=257", "u8,abs", "s16,scale=0.5,offset=-64"}},
                     Match::rounded,
                     {main_value("type", &Convert::type, sample_type(), "Of the output"),
                      option("scale", &Convert::scale, number("S"), "Multiplies every sample"),
                      option("offset", &Convert::offset, number("O"), "Added after scaling"),
                      option("abs", &Convert::abs, flag(), "Takes the absolute value before rounding")}),
  };
}

}  // namespace

const std::vector<Entry>& table() {
  static const std::vector<Entry> all = [] {
    std::vector<Entry> sorted(std::variant_size_v<Step>);
    for (Entry& each : entries()) sorted[each.defaults.index()] = std::move(each);
    return sorted;
  }();
  return all;
}

}  // namespace halotile::registry
