// Y4M, PNM and PAM as they arrive on a pipe.
#include "lib/io/frame_reader.hpp"
#include "lib/video/video_pipeline.hpp"
#include "tests/fuzz/fuzz.hpp"

void halotile::fuzz::try_input(std::string_view input) {
  io::FrameReader reader(saved(input), {}, 1 << 16, Alpha::straight);
  if (reader.content() == io::FrameReader::Content::image) return;
  VideoFrame in;
  VideoFrame out;
  while (reader.read(in, Memory::host)) {
    const VideoPipeline blur({Box{{3, 3}}}, in.format());
    if (const auto& header = reader.y4m())
      require(!header->line_for(blur.output()).empty(), "a header is kept");
    out.reset(blur.output(), Memory::host);
    surely([&] { blur.run(in, out, {.device = Device::cpu(), .threads = 1}); });
  }
}
