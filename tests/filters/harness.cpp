#include "harness.hpp"

#include <algorithm>
#include <cmath>

#include "halotile/opencv.hpp"
#include "halotile/registry.hpp"
#include "kernels/cpu/schedule.hpp"
#include "reference.hpp"

namespace halotile::test {
namespace {

std::string described(const Pipeline& pipeline, const ConstView& input) {
  constexpr std::size_t kLongest = 160;
  std::string text = to_string(input.shape);
  for (const Step& step : pipeline.steps()) text += " --" + to_string(step).substr(0, kLongest);
  return text;
}

}  // namespace

Step step_of(std::string_view text, const std::optional<Border>& border) {
  const std::size_t space = std::min(text.find(' '), text.size());
  std::string argument(text.substr(std::min(space + 1, text.size())));
  std::erase(argument, '\'');
  return parse_step(text.substr(0, space), argument, border);
}

Frame filtered(const Pipeline& pipeline, const ConstView& input, Device device) {
  Frame on_cpu = pipeline(input, {.device = Device::cpu()});
  if (device == Device::cpu()) return on_cpu;
  Frame from_host = pipeline(input, {.device = device});
  const Frame from_device = pipeline(Frame::copy_of(input, Memory::device), {.device = device});
  EXPECT_TRUE(same_bytes(from_host, on_cpu)) << "GPU against CPU, host frame " << described(pipeline, input);
  EXPECT_TRUE(same_bytes(from_device, on_cpu))
      << "GPU against CPU, device frame " << described(pipeline, input);
  return from_host;
}

std::vector<Memory> memories_of(Device device) {
  if (device == Device::cpu()) return {Memory::host};
  return {Memory::host, Memory::device};
}

bool cpu_has_fma() {
  const std::string target = kernels::cpu::simd_target();
  return target.starts_with("AVX") || target.starts_with("NEON");
}

Frame expect_right(const Step& step, const ConstView& input, Device device) {
  const Pipeline pipeline{step};
  Frame result = filtered(pipeline, input, device);
  EXPECT_TRUE(meets(result, reference(step, input))) << "against float64: " << described(pipeline, input);
  return result;
}

void expect_right_and_like_opencv(const Step& step, const ConstView& input, Device device) {
  const Frame result = expect_right(step, input, device);
  const cv::Mat theirs = opencv::reference(step, opencv::as_mat(input), input.order);
  const auto [lowest, highest] = std::ranges::minmax(samples_of(input));
  const double allowed = tolerance(step, input.shape, std::max(-lowest, highest));
  EXPECT_TRUE(within(result, opencv::as_view(theirs, input.order), allowed))
      << "against OpenCV: " << described({step}, input);
}

}  // namespace halotile::test
