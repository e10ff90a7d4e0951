#include "lib/video/video_pipeline.hpp"

#include <algorithm>
#include <utility>

#include "halotile/error.hpp"
#include "lib/gpu/gpu.hpp"
#include "lib/video/plane_steps.hpp"

namespace halotile {
namespace {

/// Every `count`th row, from row `first`.
View field_of(View plane, int first, int count) {
  plane.data = plane.address(0, first);
  plane.row_stride *= count;
  plane.shape.height = (plane.shape.height - first + count - 1) / count;
  return plane;
}

int fields_of(const VideoFormat& format) { return format.interlaced ? 2 : 1; }

}  // namespace

VideoPipeline::VideoPipeline(const Pipeline& pipeline, const VideoFormat& input, Result result)
    : input_(input), output_(input), luma_(pipeline) {
  output_.shape = pipeline.output_of(input.shape, input.alpha);  // Its errors number the user's own steps.
  output_.bits = 8 * size_of(output_.shape.type);
  if (output_.shape.channels < 3) output_.order = ChannelOrder::rgb;
  if (result == Result::picture) return;

  if (pipeline.light() == Light::linear && !input.is_picture()) {
    throw InvalidArgument(
        "linear light needs RGB or grey frames over the whole range of 8 or 16 bits. Give ffmpeg -pix_fmt "
        "rgb24, and send PPM or raw frames");
  }
  PlaneSteps steps = plane_steps(pipeline.steps(), input);
  luma_ = Pipeline(std::move(steps.luma), pipeline.light());
  chroma_ = Pipeline(std::move(steps.chroma));
  takes_absolute_ = steps.takes_absolute;
  output_.shape = luma_.output_of(input.shape, input.alpha);
  output_.bits = steps.bits;
}

void VideoPipeline::run(const VideoFrame& in, const VideoFrame& out, const RunOptions& options) const {
  const std::vector<View> from = in.planes();
  const std::vector<View> to = out.planes();
  const int fields = fields_of(input_);
  for (std::size_t plane = 0; plane < from.size(); ++plane) {
    for (int field = 0; field < std::min(fields, from[plane].shape.height); ++field) {
      (plane == 0 ? luma_ : chroma_)
          .run(field_of(from[plane], field, fields), field_of(to[plane], field, fields), options);
    }
  }
  if (to[0].memory != Memory::host && options.device.kind != Device::Kind::cpu) {
    gpu::wait_on(gpu::resolve(options.device.index, from[0], to[0]), options.stream);
  }
}

std::string VideoPipeline::explain(const VideoFrame& in, const RunOptions& options) const {
  const std::vector<View> planes = in.planes();
  std::string first = luma_.explain(field_of(planes[0], 0, fields_of(input_)), options);
  if (planes.size() == 1) return first;
  return "luma:\n" + first + "chroma:\n" +
         chroma_.explain(field_of(planes[1], 0, fields_of(input_)), options);
}

}  // namespace halotile
