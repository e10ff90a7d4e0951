// Follows a bright ball. The camera and the application use the frames on the CPU, and the filters use them
// on the GPU if there is one, all through the same pointers.
#include <cmath>
#include <cstdio>
#include <halotile/halotile.hpp>

namespace ht = halotile;

namespace {

/// Stands in for a camera's driver: a moving ball, and a sensor with hot pixels.
void capture(int time, const ht::View& frame) {
  for (int y = 0; y < frame.shape.height; ++y) {
    for (int x = 0; x < frame.shape.width; ++x) {
      const bool bright = std::hypot(x - 100 * (time + 1), y - 240) < 30 || (x % 50 == 9 && y % 50 == 9);
      for (int channel = 0; channel < 3; ++channel)
        *frame.address(x, y, channel) = std::byte(bright ? 250 : 20);
    }
  }
}

ht::Point centre_of(const ht::ConstView& mask) {
  double x_sum = 0;
  double y_sum = 0;
  double area = 0;
  for (int y = 0; y < mask.shape.height; ++y) {
    for (int x = 0; x < mask.shape.width; ++x) {
      if (mask.row<std::uint8_t>(y)[x] == 0) continue;
      x_sum += x;
      y_sum += y;
      ++area;
    }
  }
  return {static_cast<int>(std::lround(x_sum / area)), static_cast<int>(std::lround(y_sum / area))};
}

}  // namespace

int main() {
  const ht::Pipeline find_ball{ht::Gray{}, ht::Median{3}, ht::Threshold{.value = 128}};
  ht::Frame frame({640, 480, 3}, ht::Memory::unified);
  ht::Frame mask(find_ball.output_of(frame.shape()), ht::Memory::unified);

  for (int time = 0; time < 3; ++time) {
    capture(time, frame);
    find_ball.run(frame, mask);
    ht::wait();  // Before the CPU touches either frame again.
    const ht::Point ball = centre_of(mask);
    std::printf("frame %d: ball at %d, %d\n", time, ball.x, ball.y);
  }
}
