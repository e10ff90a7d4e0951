#include "cli/verify/trial.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <numeric>

namespace halotile::verify {
namespace {

// The median of a few runs, after one that warms up.
template <class Work>
double median_ms(Work work) {
  constexpr std::size_t kRuns = 7;
  constexpr double kEnoughMs = 1000;
  work();
  std::vector<double> times;
  while (times.size() < kRuns && std::reduce(times.begin(), times.end()) < kEnoughMs) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

Trial try_route(const Pipeline& pipeline, const ConstView& image, Route route, int threads) {
  const RunOptions options{.device = route.device, .threads = threads};
  Trial trial;
  Frame stepwise = Frame::copy_of(image);
  for (const Step& step : pipeline.steps()) {
    Frame next = Frame::copy_of(Pipeline{step}(Frame::copy_of(stepwise, route.memory), options));
    trial.steps.push_back(opencv::check(step, stepwise, next));
    stepwise = std::move(next);
  }

  const Frame in = Frame::copy_of(image, route.memory);
  Frame out(stepwise.shape(), route.memory);
  trial.ms = median_ms([&] {
    pipeline.run(in, out, options);
    if (route.memory == Memory::device) wait();
  });
  trial.result = Frame::copy_of(out);
  trial.equals_stepwise = same_bytes(trial.result, stepwise);
  return trial;
}

cv::Mat opencv_result(const Pipeline& pipeline, const ConstView& image) {
  cv::Mat result = opencv::as_mat(image);
  for (const Step& step : pipeline.steps()) result = opencv::reference(step, result, image.order);
  return result;
}

double opencv_ms(const Pipeline& pipeline, const ConstView& image) {
  const std::vector<Step>& steps = pipeline.steps();
  std::vector<cv::Mat> stages(steps.size() + 1);
  stages.front() = opencv::as_mat(image);
  return median_ms([&] {
    for (std::size_t i = 0; i < steps.size(); ++i)
      opencv::run(steps[i], stages[i], stages[i + 1], image.order);
  });
}

bool same_bytes(const ConstView& a, const ConstView& b) {
  for (int y = 0; y < a.shape.height; ++y) {
    if (std::memcmp(a.address(0, y), b.address(0, y), a.shape.row_bytes()) != 0) return false;
  }
  return true;
}

}  // namespace halotile::verify
