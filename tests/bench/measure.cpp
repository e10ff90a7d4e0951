#include "measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <limits>

#include "halotile/frame_stream.hpp"
#include "halotile/io.hpp"
#include "halotile/registry.hpp"
#include "in_turn.hpp"

namespace halotile::bench {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();
constexpr double kMostCallsInBatch = 100;
constexpr double kLeastStreamedFrames = 48;  // So that filling and draining the stream count for little.
constexpr int kBatches = 7;
constexpr int kSlowBatches = 3;
constexpr double kSlowUs = 200'000;

std::string border_name(const Case& run) { return run.border ? to_string(*run.border) : "default"; }

/// Where a GPU's frames lie unless --memory says otherwise, and where the targets hold.
Memory gpu_memory_for(const Feeding& feeding) {
  return feeding.kind == Feeding::stream ? Memory::pinned : Memory::device;
}

std::unique_ptr<Rig> make_rig(const Setup& setup) {
  const Device device = setup.device;
  const bool needs_gpu = device.kind == Device::Kind::cuda || setup.memory == Memory::device;
  if (device.kind == Device::Kind::cpu) {
    if (needs_gpu) throw InvalidArgument("the CPU cannot read --memory device. Try --device cuda");
    return make_cpu_rig(setup.threads);
  }
  if (devices().gpus.empty()) {
    if (needs_gpu) throw DeviceUnavailable("no usable GPU: " + devices().why_no_gpu);
    return make_cpu_rig(setup.threads);
  }
#ifdef HALOTILE_BENCH_CUDA
  for (const GpuInfo& gpu : devices().gpus) {
    if (device.index == Device::kCurrent || device.index == gpu.index)
      return make_gpu_rig(gpu, setup.threads);
  }
#endif
  throw DeviceUnavailable(
      fmt::format("{} is not a usable GPU. `halotile devices` lists them", to_string(device)));
}

}  // namespace

Bench::Bench(const Setup& setup) : rig_(make_rig(setup)), setup_(setup) {
  if (!setup.image.empty()) wallpaper_.emplace(read(setup.image));
}

Row Bench::measure(const Case& run) {
  const Pipeline pipeline = pipeline_of(run.name, run.border);
  const Feeding feeding = feeding_of(run.name);
  if (const Memory memory = memory_for(feeding); memory != ring_.memory()) ring_ = Ring(memory);
  ring_.fill(input(stacked(input_of(run), feeding)), stacked(pipeline.output_of(input_of(run)), feeding),
             run.offset);
  if (setup_.from_arrays) {
    if (feeding.kind != Feeding::frame) throw InvalidArgument("--memory array takes one frame at a time");
    arrays_ = {};
    arrays_ = rig_->copy_into_arrays(ring_);
  }
  const Slot first = ring_.next();
  check(run, pipeline, first);

  Row row;
  row.name = run.name;
  row.type = type_name(run.shape);
  row.size = fmt::format("{}x{}", run.shape.width, run.shape.height);
  row.border = border_name(run);
  row.image = wallpaper_ ? std::filesystem::path(setup_.image).filename().string() : "noise";
  row.offset = run.offset;
  row.device = on_gpu() ? "cuda" : "cpu";
  row.hardware = rig_->hardware();
  row.memory = arrays_ ? "array" : to_string(ring_.memory());
  row.copy_us = copy_us(first, feeding);
  row.us = median_us(own_way(pipeline, feeding), feeding, kNever);
  if (pipeline.steps().size() > 1 && feeding.kind == Feeding::frame && !arrays_) {
    const auto alone = [&](const Step& step) { return own_way(Pipeline{step}, feeding).call; };
    row.stepwise_us = median_us({"", in_turn(pipeline, first, alone)}, feeding, kNever);
  }
  if (setup_.peer) row.peer = fastest(peer_ways(pipeline, feeding, first), feeding);
  if (on_gpu() && ring_.memory() == gpu_memory_for(feeding)) row.target = target_of(run, row.copy_us);
  return row;
}

Memory Bench::memory_for(const Feeding& feeding) const {
  if (devices().gpus.empty()) return Memory::host;
  return setup_.memory.value_or(on_gpu() ? gpu_memory_for(feeding) : Memory::host);
}

Way Bench::own_way(const Pipeline& pipeline, const Feeding& feeding, const View* received) const {
  const RunOptions options = rig_->options();
  if (feeding.kind == Feeding::stream) {
    const auto receive = [received](const ConstView& result) {
      if (received != nullptr) copy(result, *received);
    };
    const auto stream = std::make_shared<FrameStream>(
        pipeline, receive, StreamOptions{.devices = {options.device}, .threads = options.threads});
    return {"", [stream](const Slot& slot) { stream->push(slot.in); }, [stream] { stream->finish(); }};
  }
  if (arrays_)
    return {"", [=, this](const Slot& slot) { pipeline.run(arrays_(slot), slot.out, options.stream); }};
  if (feeding.images == 1) return {"", [=](const Slot& slot) { pipeline.run(slot.in, slot.out, options); }};
  return {"", [=](const Slot& slot) {
            const Batch batch(slot, feeding);
            pipeline.run(batch.in, batch.out, options);
          }};
}

// The peers take one image at a time, and are planned for one size.
std::vector<Way> Bench::peer_ways(const Pipeline& pipeline, const Feeding& feeding, const Slot& slot) {
  if (feeding.kind == Feeding::mixed_batch) return {};
  if (feeding.images == 1) return rig_->peers(pipeline, slot);
  const Batch like(slot, feeding);
  std::vector<Way> ways = rig_->peers(pipeline, like.slot(0));
  for (Way& way : ways) {
    way.call = [feeding, one = way.call](const Slot& all) {
      const Batch batch(all, feeding);
      for (int image = 0; image < feeding.images; ++image) one(batch.slot(image));
    };
  }
  return ways;
}

void Bench::check(const Case& run, const Pipeline& pipeline, const Slot& slot) {
  const Feeding feeding = feeding_of(run.name);
  copy(noise_.frame(slot.out.shape), slot.out);  // So that an earlier result cannot pass for this one.
  const Way way = own_way(pipeline, feeding, &slot.out);
  // A stream's first frames take another route.
  for (int turn = 0; turn < (way.finish ? 2 * StreamOptions{}.depth : 1); ++turn) way.call(slot);
  if (way.finish) way.finish();
  if (on_gpu()) wait(rig_->options().stream);
  const View result = result_.frame(slot.out.shape);
  copy(slot.out, result);
  const Batch on_host({input(slot.in.shape), result}, feeding);
  for (int image = 0; image < feeding.images; ++image) {
    if (const auto fault = rig_->fault(pipeline, on_host.in[image], on_host.out[image])) {
      throw WrongResult(fmt::format("{} on {}, border {}, offset {}: {}", run.name, to_string(run.shape),
                                    border_name(run), run.offset, *fault));
    }
  }
}

double Bench::copy_us(const Slot& slot, const Feeding& feeding) {
  double& us = copy_us_[{bytes_of(slot.in.shape), bytes_of(slot.out.shape)}];
  if (us == 0 || setup_.copy_per_row) {
    const auto ways = feeding.kind == Feeding::stream ? rig_->copies_both_ways(slot) : rig_->copies(slot);
    us = fastest(ways, feeding).value_or(Peer{}).us;
  }
  return us;
}

double Bench::elapsed_us(const Way& way, const Feeding& feeding, int count) {
  if (way.finish) return host_us(way.call, ring_, count, way.finish);
  if (feeding.kind != Feeding::call) return rig_->elapsed_us(way.call, ring_, count);
  const double us = host_us(way.call, ring_, count);
  if (on_gpu()) wait(rig_->options().stream);
  return us;
}

// Of batches of calls. A call that takes over `hopeless_us` once it is warm is not repeated.
double Bench::median_us(const Way& way, const Feeding& feeding, double hopeless_us) {
  elapsed_us(way, feeding, 1);
  const double once = elapsed_us(way, feeding, 1);
  if (once > hopeless_us) return once;
  const double least = way.finish ? kLeastStreamedFrames : 1;
  const auto calls = static_cast<int>(std::clamp(rig_->batch_us() / once, least, kMostCallsInBatch));
  std::vector<double> times(once > kSlowUs ? kSlowBatches : kBatches);
  for (double& time : times) time = elapsed_us(way, feeding, calls) / calls;
  std::ranges::sort(times);
  return times[times.size() / 2];
}

std::optional<Peer> Bench::fastest(const std::vector<Way>& ways, const Feeding& feeding) {
  std::optional<Peer> best;
  for (const Way& way : ways) {
    try {
      const double us = median_us(way, feeding, best ? 3 * best->us + rig_->batch_us() : kNever);
      if (!best || us < best->us) best = Peer{way.name, us};
    } catch (const Declined&) {
      wait(rig_->options().stream);  // For what it queued before it declined.
    }
  }
  return best;
}

}  // namespace halotile::bench
