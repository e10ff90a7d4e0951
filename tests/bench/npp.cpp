#include "npp.hpp"

#include <nppi_filtering_functions.h>
#include <nppi_morphological_operations.h>
#include <nppi_threshold_and_compare_operations.h>

#include <algorithm>
#include <array>
#include <climits>
#include <opencv2/imgproc.hpp>
#include <ranges>
#include <utility>

#include "cuda.hpp"
#include "in_turn.hpp"
#include "npp_calls.hpp"

namespace halotile::bench {
namespace {

constexpr NppiBorderType kBorder = NPP_BORDER_REPLICATE;
constexpr NppiPoint kOrigin{0, 0};
constexpr std::array kFixedMasks{NPP_MASK_SIZE_3_X_3,  NPP_MASK_SIZE_5_X_5,   NPP_MASK_SIZE_7_X_7,
                                 NPP_MASK_SIZE_9_X_9,  NPP_MASK_SIZE_11_X_11, NPP_MASK_SIZE_13_X_13,
                                 NPP_MASK_SIZE_15_X_15};
constexpr int kMostDenseTaps = 7;  // Beyond it, a separable filter is never faster as a grid.

// NPP's bordered filters all begin with the same arguments.
template <class In, class Out, class... Rest>
using Filter = NppStatus (*)(const In*, int, NppiSize, NppiPoint, Out*, int, NppiSize, Rest...);

template <class Sample>
struct Functions {
  template <class... Own>
  using Of = Filter<Sample, Sample, Own..., NppStreamContext>;

  Of<NppiMaskSize, NppiBorderType> gauss;
  Of<int, const float*, NppiBorderType> gauss_taps;
  Of<const float*, int, int, NppiBorderType> row;
  Of<const float*, int, int, NppiBorderType> column;
  Of<const float*, NppiSize, NppiPoint, NppiBorderType> grid;
  Of<NppiSize, NppiPoint, NppiBorderType> box;
  Of<NppiSize, NppiPoint, NppiBorderType, Npp8u*> box_advanced;
  Of<NppiSize, NppiPoint, NppiBorderType> max;
  NppStatus (*median)(const Sample*, int, Sample*, int, NppiSize, NppiSize, NppiPoint, Npp8u*,
                      NppStreamContext);
  NppStatus (*median_bytes)(NppiSize, NppiSize, Npp32u*, NppStreamContext);
  NppStatus (*unsharp)(const Sample*, int, NppiPoint, Sample*, int, NppiSize, float, float, float, float,
                       NppiBorderType, Npp8u*, NppStreamContext);
};

// NPP spells the type in each name, and float weights too where samples are integers.
#define HALOTILE_NPP_FUNCTIONS(type, weights)                                                       \
  Functions<Npp##type> {                                                                            \
    HALOTILE_NPP(nppiFilterGaussBorder_##type), HALOTILE_NPP(nppiFilterGaussAdvancedBorder_##type), \
        HALOTILE_NPP(nppiFilterRowBorder##weights##_##type),                                        \
        HALOTILE_NPP(nppiFilterColumnBorder##weights##_##type),                                     \
        HALOTILE_NPP(nppiFilterBorder##weights##_##type), HALOTILE_NPP(nppiFilterBoxBorder_##type), \
        HALOTILE_NPP(nppiFilterBoxBorderAdvanced_##type), HALOTILE_NPP(nppiFilterMaxBorder_##type), \
        HALOTILE_NPP(nppiFilterMedian_##type), HALOTILE_NPP(nppiFilterMedianGetBufferSize_##type),  \
        HALOTILE_NPP(nppiFilterUnsharpBorder_##type)                                                \
  }

NppStreamContext context_of(Stream stream) {
  NppStreamContext context{};
  context.hStream = stream;
  check(cudaGetDevice(&context.nCudaDeviceId), "asking for the GPU");
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, context.nCudaDeviceId), "describing the GPU to NPP");
    return value;
  };
  context.nMultiProcessorCount = attribute(cudaDevAttrMultiProcessorCount);
  context.nMaxThreadsPerMultiProcessor = attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
  context.nMaxThreadsPerBlock = attribute(cudaDevAttrMaxThreadsPerBlock);
  context.nSharedMemPerBlock = attribute(cudaDevAttrMaxSharedMemoryPerBlock);
  context.nCudaDevAttrComputeCapabilityMajor = attribute(cudaDevAttrComputeCapabilityMajor);
  context.nCudaDevAttrComputeCapabilityMinor = attribute(cudaDevAttrComputeCapabilityMinor);
  return context;
}

template <class In, class Out, class... Rest, class... Arguments>
Call call_of(Filter<In, Out, Rest...> filter, Arguments... arguments) {
  return [=](const Slot& slot) {
    const NppiSize size{slot.in.shape.width, slot.in.shape.height};
    require(filter(slot.in.row<In>(0), static_cast<int>(slot.in.row_stride), size, kOrigin,
                   slot.out.row<Out>(0), static_cast<int>(slot.out.row_stride), size, arguments...));
  };
}

// Collects the ways for a step whose window is `taps` square.
template <class Sample>
class Ways {
 public:
  Ways(const Functions<Sample>& functions, const Slot& like, int taps, Stream stream, Buffer& scratch)
      : npp_(functions), like_(like), taps_(taps), context_(context_of(stream)), scratch_(scratch) {
    // Room for a frame between two passes, or for the box's sums, which have 4 bytes.
    const Shape& shape = like.in.shape;
    work_bytes_ = bytes_of({shape.width + taps, shape.height + taps, shape.channels, Type::f32});
    scratch.reserve(work_bytes_ + kWeightBytes);
    weights_ = reinterpret_cast<float*>(scratch.data());
    work_ = reinterpret_cast<Npp8u*>(scratch.data() + kWeightBytes);
  }

  std::vector<Way> of(const Step& step) && {
    std::visit([this](const auto& filter) { add(filter); }, step);
    return std::move(ways_);
  }

 private:
  static constexpr std::size_t kWeightBytes = 1 << 20;  // More than the largest grid takes.

  void add(const Gaussian& step) {
    if (taps_ >= 3 && taps_ <= 15) {  // With weights of its own.
      add("Gauss", call_of(npp_.gauss, kFixedMasks[taps_ / 2 - 1], kBorder, context_));
    }
    add_separable(cv::getGaussianKernel(taps_, step.sigma, CV_32F));
  }

  void add(const Box& /*step*/) {
    add_separable(cv::Mat(taps_, 1, CV_32F, cv::Scalar(1.0 / taps_)));
    if (work_bytes_ <= INT_MAX) {
      add("BoxAdvanced", call_of(npp_.box_advanced, window(), centre(), kBorder, work_, context_));
    }
    add("Box", call_of(npp_.box, window(), centre(), kBorder, context_));
  }

  void add(const Correlate& step) {
    if (like_.out.shape == like_.in.shape) add_grid(cv::Mat(step.kernel.weights));
  }

  void add(const Unsharp& step) {
    // It is not told where the image ends.
    if (static_cast<std::size_t>(taps_ * like_.in.row_stride) > Buffer::kGuardBytes) return;
    const int radius = taps_ / 2;
    add("Unsharp", [=, unsharp = npp_.unsharp, work = work_, context = context_](const Slot& slot) {
      const auto pitch = static_cast<int>(slot.in.row_stride);
      require(unsharp(slot.in.row<Sample>(0), pitch, kOrigin, slot.out.row<Sample>(0), pitch,
                      {slot.in.shape.width, slot.in.shape.height}, static_cast<float>(radius),
                      static_cast<float>(step.sigma), static_cast<float>(step.amount), 0, kBorder, work,
                      context));
    });
  }

  void add(const Sobel& step) {
    const bool first_order = step.derivative == Derivative::x || step.derivative == Derivative::y;
    const bool gray_to_s16 = like_.out.shape.type == Type::s16 && like_.out.shape.channels == 1;
    if (!first_order || !gray_to_s16 || step.scale != 1 || (taps_ != 3 && taps_ != 5)) return;
    const auto sobel = step.derivative == Derivative::x ? nppiFilterSobelVertBorder_8u16s_C1R_Ctx
                                                        : nppiFilterSobelHorizBorder_8u16s_C1R_Ctx;
    add("Sobel", call_of(sobel, kFixedMasks[taps_ / 2 - 1], kBorder, context_));
  }

  void add(const Median& /*step*/) {
    // It is not told where the image ends.
    if (static_cast<std::size_t>(taps_ * like_.in.row_stride) > Buffer::kGuardBytes) return;
    const NppiSize size{like_.in.shape.width, like_.in.shape.height};
    Npp32u needed = 0;
    if (npp_.median_bytes(size, window(), &needed, context_) != NPP_SUCCESS) return;
    scratch_.reserve(needed + 1);
    auto* const work = reinterpret_cast<Npp8u*>(scratch_.data());
    add("Median", [size, median = npp_.median, window = window(), centre = centre(), work,
                   context = context_](const Slot& slot) {
      const auto pitch = static_cast<int>(slot.in.row_stride);
      require(median(slot.in.row<Sample>(0), pitch, slot.out.row<Sample>(0), pitch, size, window, centre,
                     work, context));
    });
  }

  void add(const Dilate& step) {
    const auto* element = std::get_if<Element>(&step.shape);
    if (element == nullptr || *element == Element::cross || step.iterations > 1) return;
    const bool full = *element == Element::rect;
    if (full) {
      add_in_turn("Max row+column",
                  call_of(npp_.max, NppiSize{taps_, 1}, NppiPoint{taps_ / 2, 0}, kBorder, context_),
                  call_of(npp_.max, NppiSize{1, taps_}, NppiPoint{0, taps_ / 2}, kBorder, context_));
      if (taps_ > kMostDenseTaps) return;
      add("Max", call_of(npp_.max, window(), centre(), kBorder, context_));
    }
    const cv::Mat shape =
        cv::getStructuringElement(full ? cv::MORPH_RECT : cv::MORPH_ELLIPSE, {taps_, taps_});
    const Npp8u* mask = upload<Npp8u>(shape);
    const int channels = like_.in.shape.channels;
    const auto add_dilate = [&](auto dilate) {
      add("Dilate", call_of(dilate, mask, window(), centre(), kBorder, context_));
    };
    if constexpr (std::is_same_v<Sample, Npp8u>) add_dilate(HALOTILE_NPP(nppiDilateBorder_8u));
    if constexpr (std::is_same_v<Sample, Npp16u>) add_dilate(HALOTILE_NPP(nppiDilateBorder_16u));
    if constexpr (std::is_same_v<Sample, Npp32f>) add_dilate(HALOTILE_NPP(nppiDilateBorder_32f));
  }

  void add(const Open& step) {
    if (!std::is_same_v<Sample, Npp8u> || like_.in.shape.channels != 1 || step.size != Size{3, 3} ||
        step.iterations > 1)
      return;
    add_in_turn("Erode3x3+Dilate3x3", call_of(nppiErode3x3Border_8u_C1R_Ctx, kBorder, context_),
                call_of(nppiDilate3x3Border_8u_C1R_Ctx, kBorder, context_));
    const Npp8u* mask = upload<Npp8u>(cv::Mat::ones(3, 3, CV_8U));
    add_in_turn(
        "Erode+Dilate",
        call_of(nppiErodeBorder_8u_C1R_Ctx, mask, NppiSize{3, 3}, NppiPoint{1, 1}, kBorder, context_),
        call_of(nppiDilateBorder_8u_C1R_Ctx, mask, NppiSize{3, 3}, NppiPoint{1, 1}, kBorder, context_));
  }

  void add(const Adaptive& step) {
    if (!std::is_same_v<Sample, Npp8u> || like_.in.shape.channels != 1 || step.method != Adaptive::mean)
      return;
    add(Box{});
    const View mean(work_ + work_bytes_ / 512 * 256, like_.in.shape, 0, Memory::device);
    std::erase_if(ways_,
                  [](const Way& way) { return way.name == "NPP BoxAdvanced"; });  // It takes all the room.
    for (Way& way : ways_) {
      way = {way.name + "+Compare", [=, blur = way.call, context = context_](const Slot& slot) {
               blur({slot.in, mean});
               const int width = mean.shape.width;
               require(nppiCompare_8u_C1R_Ctx(slot.in.row<Npp8u>(0), width, mean.row<Npp8u>(0), width,
                                              slot.out.row<Npp8u>(0), width, {width, mean.shape.height},
                                              NPP_CMP_GREATER, context));
             }};
    }
    add("AdaptiveBox", call_of(nppiFilterThresholdAdaptiveBoxBorder_8u_C1R_Ctx, window(),
                               static_cast<float>(step.c), Npp8u{255}, Npp8u{0}, kBorder, context_));
  }

  void add(const Bilateral& step) {
    const int channels = like_.in.shape.channels;
    const auto add_one = [&](auto gray, auto colour) {
      if (channels == 4) return;
      add("Bilateral",
          call_of(channels == 1 ? gray : colour, taps_ / 2, 1, static_cast<float>(step.range * step.range),
                  static_cast<float>(step.sigma * step.sigma), kBorder, context_));
    };
    if constexpr (std::is_same_v<Sample, Npp8u>)
      add_one(nppiFilterBilateralGaussBorder_8u_C1R_Ctx, nppiFilterBilateralGaussBorder_8u_C3R_Ctx);
    if constexpr (std::is_same_v<Sample, Npp16u>)
      add_one(nppiFilterBilateralGaussBorder_16u_C1R_Ctx, nppiFilterBilateralGaussBorder_16u_C3R_Ctx);
    if constexpr (std::is_same_v<Sample, Npp32f>)
      add_one(nppiFilterBilateralGaussBorder_32f_C1R_Ctx, nppiFilterBilateralGaussBorder_32f_C3R_Ctx);
  }

  void add(const Canny& step) {
    const Shape& shape = like_.in.shape;
    int bytes = 0;
    if (shape.type != Type::u8 || shape.channels != 1 || step.high > SHRT_MAX ||
        nppiFilterCannyBorderGetBufferSize({shape.width, shape.height}, &bytes) != NPP_SUCCESS) {
      return;
    }
    scratch_.reserve(bytes);
    add("Canny", call_of(nppiFilterCannyBorder_8u_C1R_Ctx, NPP_FILTER_SOBEL, NPP_MASK_SIZE_3_X_3,
                         static_cast<Npp16s>(step.low), static_cast<Npp16s>(step.high),
                         step.l2 ? nppiNormL2 : nppiNormL1, kBorder,
                         reinterpret_cast<Npp8u*>(scratch_.data()), context_));
  }

  template <class OtherStep>
  void add(const OtherStep& /*step*/) {}

  void add_in_turn(const std::string& name, const Call& across, const Call& down) {
    add(name, [=, between = View(work_, like_.in.shape, 0, Memory::device)](const Slot& slot) {
      across({slot.in, between});
      down({between, slot.out});
    });
  }

  void add_separable(const cv::Mat& line) {
    const float* weights = upload(line);
    add_in_turn("Row+Column", call_of(npp_.row, weights, taps_, taps_ / 2, kBorder, context_),
                call_of(npp_.column, weights, taps_, taps_ / 2, kBorder, context_));
    add("GaussAdvanced", call_of(npp_.gauss_taps, taps_, weights, kBorder, context_));
    if (taps_ <= kMostDenseTaps) add_grid(line * line.t());
  }

  void add_grid(const cv::Mat& weights) {
    add("Filter", call_of(npp_.grid, upload(weights), window(), centre(), kBorder, context_));
  }

  void add(const std::string& name, Call call) { ways_.push_back({"NPP " + name, std::move(call)}); }

  template <class Weight = float>
  const Weight* upload(const std::type_identity_t<cv::Mat_<Weight>>& weights) {
    check(cudaMemcpy(weights_, weights.data, weights.total() * sizeof(Weight), cudaMemcpyHostToDevice),
          "uploading NPP's weights");
    return reinterpret_cast<Weight*>(std::exchange(weights_, weights_ + cv::alignSize(weights.total(), 64)));
  }

  NppiSize window() const { return {taps_, taps_}; }
  NppiPoint centre() const { return {taps_ / 2, taps_ / 2}; }

  Functions<Sample> npp_;
  Slot like_;
  int taps_;
  NppStreamContext context_;
  Buffer& scratch_;
  float* weights_;
  Npp8u* work_;
  std::size_t work_bytes_;
  std::vector<Way> ways_;
};

// NPP faults unless a pixel of 1, 2 or 4 channels is aligned to its size, and counts bytes in an int.
bool suits_npp(const View& view, std::size_t offset) {
  const Shape& shape = view.shape;
  const std::size_t alignment = shape.channels == 3 ? size_of(shape.type) : shape.pixel_bytes();
  return shape.channels != 2 && offset % alignment == 0 && bytes_of(shape) <= INT_MAX;
}

std::vector<Way> ways_for(const Step& step, const Slot& like, Stream stream, Buffer& scratch) {
  if (!suits_npp(like.in, like.offset) || !suits_npp(like.out, like.offset)) return {};
  if (auto ways = npp_sampling_ways(step, like, context_of(stream)); !ways.empty()) return ways;
  const Halo halo = std::holds_alternative<Canny>(step) ? Halo{} : Pipeline{step}.halo(like.in.shape);
  const int taps = halo.left + 1 + halo.right;
  if (taps != halo.top + 1 + halo.bottom) return {};

  const int channels = like.in.shape.channels;
  const auto ways = [&](const auto& functions) {
    return Ways(functions, like, taps, stream, scratch).of(step);
  };
  const Type type = like.in.shape.type;
  if (type == Type::u8) return ways(HALOTILE_NPP_FUNCTIONS(8u, 32f));
  if (type == Type::u16) return ways(HALOTILE_NPP_FUNCTIONS(16u, 32f));
  if (type == Type::s16) return ways(HALOTILE_NPP_FUNCTIONS(16s, 32f));
  return ways(HALOTILE_NPP_FUNCTIONS(32f, ));
}

}  // namespace

std::vector<Way> npp_ways(const Pipeline& pipeline, const Slot& like, Stream stream,
                          std::deque<Buffer>& scratch) {
  const std::vector<Step>& steps = pipeline.steps();
  while (scratch.size() < steps.size()) scratch.emplace_back(Memory::device);
  if (steps.size() == 1) return ways_for(steps.front(), like, stream, scratch.front());

  // Each way of each step, with each of the others'.
  std::vector<std::vector<Way>> choices{{}};
  Shape shape = like.in.shape;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Shape result = Pipeline{steps[i]}.output_of(shape);
    const Slot between{{nullptr, shape}, {nullptr, result}, like.offset};
    std::vector<Way> ways = npp_link_ways(steps, i, between, context_of(stream));
    if (ways.empty()) ways = ways_for(steps[i], between, stream, scratch[i]);
    std::vector<std::vector<Way>> longer;
    for (const auto& [before, way] : std::views::cartesian_product(choices, ways))
      longer.emplace_back(before).push_back(way);
    choices = std::move(longer);
    shape = result;
  }
  std::vector<Way> ways;
  for (const std::vector<Way>& chosen : choices) {
    std::string name = "NPP";
    for (const Way& way : chosen) name += (&way == chosen.data() ? "" : ",") + way.name.substr(3);
    ways.push_back({name, in_turn(pipeline, like, [next = chosen.begin()](const Step& /*step*/) mutable {
                      return next++->call;
                    })});
  }
  return ways;
}

std::string why_no_npp() { return "no NPP call is known for that step, type or alignment"; }

}  // namespace halotile::bench
