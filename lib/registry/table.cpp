#include "table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "entry.hpp"
#include "halotile/limits.hpp"
#include "lib/filters/edges.hpp"
#include "text.hpp"

namespace halotile::registry {
namespace {

constexpr int kLargestDerivative = 31;
constexpr double kSmallest = 0.01;  // Of a length that formulas divide by.
constexpr double kLargest = 1e6;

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

void check_morphology(Size size, const Kernel* mask, int iterations) {
  if (mask != nullptr && mask->size != size) {
    throw Refusal{.rule = fmt::format("the mask is {}x{}", mask->size.width, mask->size.height),
                  .instead = {window_size().print(mask->size)},
                  .parameter = "size"};
  }
  const int growth = std::max(size.width, size.height) - 1;
  if (growth * iterations < limits::kIteratedSide) return;
  throw Refusal{.rule = fmt::format("together they span {} pixels, and the limit is {}",
                                    growth * iterations + 1, limits::kIteratedSide),
                .instead = {std::to_string((limits::kIteratedSide - 1) / growth)},
                .parameter = "iterations",
                .past_limit = true};
}

template <class Filter>
Entry morphology_entry(const Words& words) {
  return entry<Filter>(
      words, Match::exact,
      {main_value("size", &Filter::size, window_size(), "Of the shape, in pixels"),
       option("shape", &Filter::shape, element(), "The pixels that count; a mask must be of that size"),
       option("iterations", &Filter::iterations, whole_number(limits::kKernelSide),
              "How often each erosion and dilation is applied")},
      [](const Filter& step) {
        check_morphology(step.size, std::get_if<Kernel>(&step.shape), step.iterations);
      });
}

void check_window(int size) {
  if (size == 1) throw Refusal{.rule = "must be at least 3", .instead = {"3"}, .parameter = "size"};
}

void check_bilateral(const Bilateral& step) {
  if (step.size) return check_window(*step.size);
  if (2 * radius_of(step) < limits::kKernelSide) return;
  throw Refusal{.rule = fmt::format("its disk would pass the limit of {0}x{0}", limits::kKernelSide),
                .advice = "Give a size, or try --guided, which is as quick at any radius.",
                .parameter = "sigma",
                .past_limit = true};
}

void check_canny(const Canny& step) {
  if (step.low <= step.high) return;
  throw Refusal{.rule = fmt::format("must not be above high, which is {}", step.high),
                .instead = {fmt::format("{},high={}", step.high, step.low)},
                .parameter = "low"};
}

Syntax<std::optional<double>> value_or_otsu() {
  Syntax<std::optional<double>> syntax = if_given(number("VALUE|otsu"));
  syntax.rule = "a number, or otsu";
  syntax.choices = {"otsu"};
  syntax.parse = [parse = syntax.parse](std::string_view text) -> std::optional<double> {
    if (text == "otsu") return std::nullopt;
    if (to_number(text) || to_number_with_comma(text)) return parse(text);
    throw Refusal{.rule = "must be a number of levels, or otsu", .instead = {"127", "otsu"}};
  };
  syntax.print = [print = syntax.print](const std::optional<double>& value) {
    return value ? print(value) : "otsu";
  };
  return syntax;
}

std::vector<Entry> edge_entries() {
  const std::string mask_output = "u16 from u16, otherwise u8";
  Syntax<int> radius = whole_number(limits::kSeparableTaps / 2);
  radius.placeholder = "RADIUS";
  Syntax<Type> type = sample_type();
  type.placeholder = "T";
  return {
      entry<Bilateral>(
          {.name = "bilateral",
           .summary = "Smooths up to edges: the mean of nearby pixels of like colour",
           .opencv = "bilateralFilter",
           .examples = {"2,range=30", "3,range=75,size=5"}},
          Match::bilateral,
          {main_value("sigma", &Bilateral::sigma, sigma(kSmallest), "Of the distance, in pixels"),
           required("range", &Bilateral::range, number_from("SIGMA", 1e-12, 1e12),
                    "Sigma of the difference in colour, in levels, summed over the channels"),
           option("size", &Bilateral::size, if_given(odd_number(limits::kKernelSide)),
                  "The disk's diameter, from 3; about 3 sigma unless given")},
          check_bilateral),
      entry<Guided>({.name = "guided",
                     .summary = "Smooths up to edges at any radius, with each channel as its own guide",
                     .opencv = "ximgproc::guidedFilter on each channel",
                     .examples = {"4,eps=400"}},
                    Match::guided,
                    {main_value("radius", &Guided::radius, radius, "Of the square windows, in pixels"),
                     required("eps", &Guided::eps, number_from("E", 1e-18, 1e18),
                              "In squared levels; windows with less variance are smoothed")}),
      entry<Canny>(
          {.name = "canny",
           .summary = "Finds edges, one pixel wide",
           .opencv = "Canny",
           .output = "one channel of u8, and alpha if it has that",
           .examples = {"50,high=150", "40,high=100,l2"}},
          Match::canny,
          {main_value("low", &Canny::low, number_from("LOW", 0, 1e12),
                      "An edge goes on while its Sobel gradient is above this"),
           required("high", &Canny::high, number_from("HIGH", 0, 1e12),
                    "An edge must be above this somewhere"),
           option("l2", &Canny::l2, flag(), "Takes the gradient's length, not the sum of its two parts")},
          check_canny),
      entry<Threshold>({.name = "threshold",
                        .summary = "White above a value, black elsewhere",
                        .opencv = "threshold",
                        .output = mask_output,
                        .examples = {"127", "otsu,invert"}},
                       Match::threshold,
                       {main_value("value", &Threshold::value, value_or_otsu(),
                                   "In levels; otsu finds one for each channel, from the whole image"),
                        option("invert", &Threshold::invert, flag(), "Swaps black and white")}),
      entry<Adaptive>(
          {.name = "adaptive",
           .summary = "White above the local mean minus c: a threshold for uneven light",
           .opencv = "adaptiveThreshold",
           .output = mask_output,
           .examples = {"15,c=5", "11,c=2,method=gaussian"}},
          Match::adaptive,
          {main_value("size", &Adaptive::size, odd_number(limits::kSeparableTaps), "Of the window, from 3"),
           option("c", &Adaptive::c, number("C"), "Subtracted from the mean, in levels"),
           option("method", &Adaptive::method, choice<Adaptive::Method>({"mean", "gaussian"}),
                  "The window's weights")},
          [](const Adaptive& step) { check_window(step.size); }),
      entry<Normalize>(
          {.name = "normalize",
           .summary = "Stretches the lowest sample to black and the highest to white",
           .opencv = "normalize with NORM_MINMAX",
           .output = mask_output + ", unless type is given",
           .examples = {""}},
          Match::normalize,
          {option("type", &Normalize::type, if_given(type), "Of the output; white is 1 in f32")}),
  };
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
      entry<Median>({.name = "median",
                     .summary = "The middle sample of a square: removes specks and keeps edges",
                     .opencv = "medianBlur, which stops at 5x5 for types other than u8",
                     .examples = {"3", "9"}},
                    Match::exact,
                    {main_value("size", &Median::size, odd_number(limits::kMedianSide),
                                "The square's side, in pixels")}),
      entry<Percentile>({.name = "percentile",
                         .summary = "The sample that so many percent of a square lie below",
                         .opencv = "medianBlur at 50, erode at 0 and dilate at 100",
                         .examples = {"25,size=5"}},
                        Match::exact,
                        {main_value("percent", &Percentile::percent, number_from("P", 0, 100),
                                    "0 is the least sample, and 100 the greatest"),
                         required("size", &Percentile::size, odd_number(limits::kMedianSide),
                                  "The square's side, in pixels")}),
      morphology_entry<Erode>({.name = "erode",
                               .summary = "The least sample under a shape: shrinks what is bright",
                               .opencv = "erode",
                               .examples = {"3", "3,shape=cross,iterations=4"}}),
      morphology_entry<Dilate>({.name = "dilate",
                                .summary = "The greatest sample under a shape: grows what is bright",
                                .opencv = "dilate",
                                .examples = {"9x4", "3,shape=1 0 0; 0 1 0; 0 0 1"}}),
      morphology_entry<Open>({.name = "open",
                              .summary = "Erodes, then dilates: removes small bright specks",
                              .opencv = "morphologyEx with MORPH_OPEN",
                              .examples = {"5,shape=ellipse"}}),
      morphology_entry<Close>({.name = "close",
                               .summary = "Dilates, then erodes: fills small dark gaps",
                               .opencv = "morphologyEx with MORPH_CLOSE",
                               .examples = {"7x1"}}),
      morphology_entry<TopHat>({.name = "tophat",
                                .summary = "The input minus its opening: keeps small bright details",
                                .opencv = "morphologyEx with MORPH_TOPHAT",
                                .examples = {"9,shape=ellipse"}}),
      morphology_entry<BlackHat>({.name = "blackhat",
                                  .summary = "The closing minus the input: keeps small dark details",
                                  .opencv = "morphologyEx with MORPH_BLACKHAT",
                                  .examples = {"7"}}),
      morphology_entry<Outline>({.name = "outline",
                                 .summary = "The dilation minus the erosion: the outlines of shapes",
                                 .opencv = "morphologyEx with MORPH_GRADIENT",
                                 .examples = {"3"}}),
      entry<Gray>({.name = "gray",
                   .summary = "The luma of three or four channels, or the first of one or two",
                   .opencv = "cvtColor",
                   .output = "one channel of the input's type, and alpha if it has that",
                   .examples = {""}},
                  Match::luma, {}),
      entry<Convert>({.name = "convert",
                      .summary = "Scales, rounds and saturates to another type",
                      .opencv = "convertTo",
                      .output = "the type that is named",
                      .examples = {"f32,scale=1/255", "u16,scale=257", "u8,abs", "s16,scale=0.5,offset=-64"}},
                     Match::rounded,
                     {main_value("type", &Convert::type, sample_type(), "Of the output"),
                      option("scale", &Convert::scale, number("S"), "Multiplies every sample but alpha"),
                      option("offset", &Convert::offset, number("O"), "Added after scaling"),
                      option("abs", &Convert::abs, flag(), "Takes the absolute value before rounding")}),
  };
}

}  // namespace

const std::vector<Entry>& table() {
  static const std::vector<Entry> all = [] {
    std::vector<Entry> sorted(std::variant_size_v<Step>);
    for (const auto family : {entries, edge_entries, sampling_entries}) {
      for (Entry& each : family()) sorted[each.defaults.index()] = std::move(each);
    }
    return sorted;
  }();
  return all;
}

}  // namespace halotile::registry
