#include "lib/pipeline/strips.hpp"

#include <algorithm>
#include <optional>

#include "halotile/error.hpp"
#include "lib/frames/layout.hpp"
#include "lib/gpu/gpu.hpp"
#include "lib/pipeline/division.hpp"
#include "lib/pipeline/steps.hpp"

namespace halotile {
namespace {

std::string mebibytes(std::size_t bytes) {
  return fmt::format("{:.3g} MiB", static_cast<double>(bytes) / 0x1p20);
}

/// Then a row of the output covers only that row of the input, which has been read by the time it is written.
bool coincide(const ConstView& a, const ConstView& b) {
  return a.data == b.data && a.shape == b.shape && a.row_stride == b.row_stride &&
         a.pixel_stride == b.pixel_stride && a.channel_stride == b.channel_stride;
}

/// The first and the last rows of an image, joined, have its true top and bottom borders. That is what a
/// wrapped border needs, whatever the other steps have; the seam spoils only rows that are not used.
struct Ends {
  Rows first;
  Rows last;

  Ends(int height, const Halo& halo) {
    using kernels::kGroup;
    const int reach = 2 * (halo.top + halo.bottom);
    first = {0, std::min((reach + kGroup - 1) / kGroup * kGroup, height)};
    last = {std::max((height - reach) / kGroup * kGroup, first.bottom), height};
  }

  int rows() const { return first.count() + last.count(); }
};

/// A window and its result on the program's device.
class Workspace {
 public:
  static std::size_t bytes_for(const Program& program, const Shape& window) {
    return aligned_bytes(window) + aligned_bytes(shape_after(program.passes(), window)) +
           program.scratch_bytes(window);
  }

  Workspace(const Program& program, const Shape& window, const RunOptions& options)
      : program_(program),
        options_(options),
        in_(frame_of(window)),
        out_(frame_of(shape_after(program.passes(), window))) {}

  View in() { return in_; }
  View out() { return out_; }

  /// From the first rows of the one to those of the other.
  void run(int rows) {
    program_.run(rows_of(in(), {0, rows}), rows_of(out(), {0, rows}), {options_.stream, options_.threads});
    if (on_gpu()) gpu::wait_on(program_.device().index, options_.stream);
  }

 private:
  bool on_gpu() const { return program_.device() != Device::cpu(); }
  Frame frame_of(const Shape& shape) const {
    return on_gpu() ? gpu::frame_on(program_.device().index, shape) : Frame(shape);
  }

  const Program& program_;
  const RunOptions& options_;
  Frame in_;
  Frame out_;
};

void copy_rows(const ConstView& from, Rows rows, const View& to, int top) {
  if (rows.count() > 0) copy(rows_of(from, rows), rows_of(to, {top, top + rows.count()}));
}

Frame result_of(const Ends& ends, const ConstView& in, Workspace& space) {
  copy_rows(in, ends.first, space.in(), 0);
  copy_rows(in, ends.last, space.in(), ends.first.count());
  space.run(ends.rows());
  return Frame::copy_of(rows_of(space.out(), {0, ends.rows()}));
}

}  // namespace

std::size_t working_bytes(const Program& program, const ConstView& in, const ConstView& out) {
  const auto staged = [&](const ConstView& view, bool anyway) {
    const bool is_there = (view.memory == Memory::device) == (program.device() != Device::cpu());
    return anyway || !is_there || !suits_kernels(view) ? aligned_bytes(view.shape) : 0;
  };
  return program.scratch_bytes(in.shape) + staged(in, may_overlap(in, out)) + staged(out, false);
}

void run_in_strips(const Pipeline& pipeline, const Program& program, const ConstView& in, const View& out,
                   const RunOptions& options) {
  const Device device = program.device();
  // The rest is for what CUDA rounds up, and for the application.
  const std::size_t room = device == Device::cpu()
                               ? options.memory_budget
                               : std::min(options.memory_budget, gpu::free_bytes(device.index) / 2);
  const auto shortage = [&](const std::string& cause, std::size_t bytes) {
    return OutOfMemory(fmt::format("{} and so {} to work in on {}, but may have only {}.", cause,
                                   mebibytes(bytes), to_string(device), mebibytes(room)));
  };
  if (const auto step = pipeline.whole_image_step(in.shape)) {
    throw shortage(place_of(pipeline.steps(), *step) + " needs the whole image,",
                   working_bytes(program, in, out));
  }

  const int height = in.shape.height;
  const Halo halo = pipeline.halo(in.shape);
  const Ends ends(height, std::ranges::any_of(pipeline.steps(), wraps) ? halo : Halo{});
  const auto window_for = [&](int rows) {
    return Shape{in.shape.width, std::max(rows, ends.rows()), in.shape.channels, in.shape.type};
  };
  const auto fits = [&](int rows) { return Workspace::bytes_for(program, window_for(rows)) <= room; };
  const Division division(height, halo, height, fits);
  const Shape window = window_for(division.tallest_window());
  if (!fits(window.height)) {
    throw shortage(fmt::format("the lowest strip needs {} rows,", window.height),
                   Workspace::bytes_for(program, window));
  }

  Workspace space(program, window, options);
  if (device != Device::cpu()) {
    gpu::wait_on(device.index, options.stream);
  } else if (options.stream != nullptr) {
    wait(options.stream);
  }
  const std::optional<Frame> saved =
      may_overlap(in, out) && !coincide(in, out) ? std::optional(Frame::copy_of(in)) : std::nullopt;
  const ConstView source = saved ? saved->view() : in;
  const std::optional<Frame> joined =
      ends.first.count() > 0 ? std::optional(result_of(ends, source, space)) : std::nullopt;

  const WindowRing inputs(division, rows_of(space.in(), {0, division.tallest_window()}));
  const WindowRing results(division, rows_of(space.out(), {0, division.tallest_window()}));
  for (int band = 0; band < division.count(); ++band) {
    const Rows fresh = inputs.carry_into(band);
    copy(rows_of(source, fresh), inputs.rows(band, fresh));
    space.run(division.window(band).count());
    copy(results.rows(band, division.result(band)), rows_of(out, division.result(band)));
  }
  if (!joined) return;
  const int top = std::min(halo.top, height);
  const int bottom = std::min(halo.bottom, height);
  copy_rows(*joined, {0, top}, out, 0);
  copy_rows(*joined, {ends.rows() - bottom, ends.rows()}, out, height - bottom);
}

}  // namespace halotile
