#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <opencv2/core.hpp>

#include "halotile/opencv.hpp"
#include "in_turn.hpp"
#include "rig.hpp"

namespace halotile::bench {
namespace {

bool has_peer(const Pipeline& pipeline, Shape in) {
  return std::ranges::all_of(pipeline.steps(), [&](const Step& step) {
    return opencv::has_filter(step, opencv::depth_of(std::exchange(in, Pipeline{step}.output_of(in)).type));
  });
}

/// Without a filter of OpenCV's, the reference is too slow for a whole frame.
opencv::Difference check_strip(const Pipeline& pipeline, const ConstView& in, const ConstView& result) {
  constexpr int kColumns = 160;  // Past the first tile.
  const Halo halo = pipeline.halo(in.shape);
  const Step& step = pipeline.steps().front();
  const auto wraps = [](const auto& filter) {
    if constexpr (requires { filter.border; }) return filter.border.mode == Border::wrap;
    return false;
  };
  if (std::visit(wraps, step)) return opencv::check(step, in, result);
  const cv::Rect all(0, 0, in.shape.width, in.shape.height);
  const cv::Rect strip = all & cv::Rect(0, 0, kColumns, 2);
  const cv::Rect needed = all & (strip + cv::Size(halo.right, halo.bottom));
  return opencv::difference(opencv::as_mat(result)(strip),
                            opencv::reference(step, opencv::as_mat(in)(needed))(strip));
}

class CpuRig final : public Rig {
 public:
  explicit CpuRig(int threads) : threads_(opencv::match_threads(threads)) {}

  std::string hardware() const override {
    return fmt::format("CPU with {}, {} thread{}", devices().cpu.simd, threads_, threads_ == 1 ? "" : "s");
  }

  RunOptions options() const override { return {.device = Device::cpu(), .threads = threads_}; }

  double elapsed_us(const Call& call, Ring& ring, int count) override { return host_us(call, ring, count); }

  double batch_us() const override { return 20'000; }

  std::optional<std::string> fault(const Pipeline& pipeline, const ConstView& in,
                                   const ConstView& result) override {
    if (const std::span steps(pipeline.steps()); steps.size() > 1) {
      // Tolerances hold for one step, so the last is checked on the result of the others, one by one.
      const Pipeline first{steps.front()};
      const Frame between = first(in, options());
      const auto early = fault(first, in, between);
      return early ? early : fault(Pipeline().then(steps.subspan(1)), between, result);
    }
    const opencv::Difference difference = has_peer(pipeline, in.shape)
                                              ? opencv::check(pipeline.steps().front(), in, result)
                                              : check_strip(pipeline, in, result);
    if (difference.acceptable()) return std::nullopt;
    return fmt::format("it differs from OpenCV's by {:g}, where the tolerance is {:g}", difference.largest,
                       difference.tolerance);
  }

  std::vector<Way> copies(const Slot& /*slot*/) override {
    const auto in_parts = [threads = threads_](const Slot& slot) {
      cv::parallel_for_({0, threads}, [&](const cv::Range& parts) {
        const std::size_t begin = slot.copy_bytes() * parts.start / threads;
        const std::size_t end = slot.copy_bytes() * parts.end / threads;
        std::memcpy(slot.out.data + begin, slot.in.data + begin, end - begin);
      });
    };
    return {{"memcpy", in_parts}};
  }

  std::vector<Way> peers(const Pipeline& pipeline, const Slot& like) override {
    if (!has_peer(pipeline, like.in.shape)) return {};
    if (like.offset % size_of(like.in.shape.type) != 0 || like.offset % size_of(like.out.shape.type) != 0) {
      return {};
    }
    const auto filter = [](const Step& step) {
      return [step](const Slot& slot) {
        cv::Mat out = opencv::as_mat(slot.out);
        opencv::run(step, opencv::as_mat(slot.in), out);
      };
    };
    return {{"OpenCV " + cv::getVersionString(), in_turn(pipeline, like, filter)}};
  }

  std::string why_no_peer() const override {
    return "OpenCV lacks that filter for the type, or needs samples that are aligned to their size";
  }

 private:
  int threads_;
};

}  // namespace

std::unique_ptr<Rig> make_cpu_rig(int threads) { return std::make_unique<CpuRig>(threads); }

}  // namespace halotile::bench
