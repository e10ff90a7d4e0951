#include <fmt/core.h>

#include <chrono>
#include <cstring>
#include <opencv2/core.hpp>

#include "halotile/opencv.hpp"
#include "rig.hpp"

namespace halotile::bench {
namespace {

class CpuRig final : public Rig {
 public:
  explicit CpuRig(int threads) : threads_(opencv::match_threads(threads)) {}

  std::string hardware() const override {
    return fmt::format("CPU with {}, {} thread{}", devices().cpu.simd, threads_, threads_ == 1 ? "" : "s");
  }

  RunOptions options() const override { return {.device = Device::cpu(), .threads = threads_}; }

  double elapsed_us(const Call& call, Ring& ring, int count) override {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; ++i) call(ring.next());
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }

  double batch_us() const override { return 20'000; }

  std::optional<std::string> fault(const Pipeline& pipeline, const ConstView& in,
                                   const ConstView& result) override {
    const opencv::Difference difference = opencv::check(pipeline.steps().front(), in, result);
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
    if (like.offset % size_of(like.in.shape.type) != 0 || like.offset % size_of(like.out.shape.type) != 0) {
      return {};
    }
    const auto filter = [pipeline](const Slot& slot) {
      cv::Mat out = opencv::as_mat(slot.out);
      opencv::run(pipeline.steps().front(), opencv::as_mat(slot.in), out);
    };
    return {{"OpenCV " + cv::getVersionString(), filter}};
  }

  std::string why_no_peer() const override { return "OpenCV needs samples that are aligned to their size"; }

 private:
  int threads_;
};

}  // namespace

std::unique_ptr<Rig> make_cpu_rig(int threads) { return std::make_unique<CpuRig>(threads); }

}  // namespace halotile::bench
