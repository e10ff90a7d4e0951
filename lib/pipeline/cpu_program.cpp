// Runs a pipeline's passes on the CPU, with neighbouring steps fused where that is quicker.
#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "halotile/frame.hpp"
#include "lib/frames/layout.hpp"
#include "lib/pipeline/cpu_tiles.hpp"
#include "lib/pipeline/program.hpp"
#include "lib/pipeline/scratch_shelf.hpp"

namespace halotile {
namespace {

using kernels::Pass;

/// To write a byte to memory and read it back, while other cores do the same.
constexpr double kTripSeconds = 0.07e-9;

bool is_direct(const ConstView& view) { return view.memory != Memory::device && suits_kernels(view); }

/// The same pass where its images have numbers that are higher by `shift`.
Pass shifted(Pass pass, int shift) {
  pass.source += shift;
  if (pass.second) pass.second->index += shift;
  return pass;
}

/// The passes of the steps from `first` up to `end`, as a pipeline of their own.
Passes of_steps(const Passes& passes, int first, int end) {
  const auto begin = std::ranges::lower_bound(passes, first, {}, &Pass::step);
  Passes part;
  for (auto pass = begin; pass != passes.end() && pass->step < end; ++pass)
    part.push_back(shifted(*pass, static_cast<int>(passes.begin() - begin)));
  return part;
}

/// The step after the last that is fused with step `first`.
int end_of_fusion(const Passes& passes, int first) {
  int end = first + 1;
  for (; end <= passes.back().step; ++end) {
    const Passes so_far = of_steps(passes, first, end);
    const Passes longer = of_steps(passes, first, end + 1);
    if (!CpuTiles::can_run(longer)) break;
    if (so_far.empty()) continue;
    const double apart = CpuTiles::repeated_seconds(so_far) + kTripSeconds * so_far.back().out.pixel_bytes();
    if (CpuTiles::repeated_seconds(longer) > apart) break;
  }
  return end;
}

/// The trips through the whole image.
struct Stages {
  Passes passes;  ///< One stands for all that are fused.
  std::vector<std::unique_ptr<const kernels::cpu::Schedule>> schedules;
  std::vector<std::string> routes;  ///< Of the pipeline's own passes.

  Stages(const Passes& all, const Passes& if_opaque) {
    for (int first = 0; !all.empty() && first <= all.back().step;) {
      const int end = end_of_fusion(all, first);
      const Passes part = of_steps(all, first, end);
      if (part.size() > 1 && CpuTiles::can_run(part)) {
        add_fused(part, part.front().in.alpha ? of_steps(if_opaque, first, end) : Passes());
      } else {
        add_each(part);
      }
      first = end;
    }
  }

  void add_fused(const Passes& part, const Passes& if_opaque) {
    auto tiles = std::make_unique<CpuTiles>(part, if_opaque.size() < part.size() ? if_opaque : Passes());
    for (std::size_t pass = 0; pass < part.size(); ++pass) routes.push_back(tiles->describe(pass));
    passes.push_back({part.front().in, part.back().out, {}, static_cast<int>(passes.size())});
    schedules.push_back(std::move(tiles));
  }

  void add_each(const Passes& part) {
    const int shift = static_cast<int>(passes.size());
    for (const Pass& pass : part) {
      passes.push_back(shifted(pass, shift));
      routes.push_back(schedules.emplace_back(kernels::cpu::schedule(pass))->describe());
    }
  }
};

class CpuProgram final : public Program {
 public:
  CpuProgram(Passes lowered, const Passes& if_opaque)
      : Program(std::move(lowered), Device::cpu()), stages_(passes(), if_opaque), trips_(stages_.passes) {
    // Tiles find out for themselves whether they are opaque.
    if (!if_opaque.empty() && !CpuTiles::can_run(passes())) if_opaque_ = make_cpu_program(if_opaque, {});
  }

  void run(const ConstView& in, const View& out, const Resources& resources) const override {
    if (resources.stream != nullptr) wait(resources.stream);
    if (if_opaque_ && is_direct(in)) {
      const auto whole = whole_job(in, out).in;
      if (is_opaque(whole, passes().front().in, whole.rect)) return if_opaque_->run(in, out, resources);
    }
    const Chain chain(trips_, in, out, is_direct(in), is_direct(out));
    ScratchShelf::Block block = shelf_.take(chain.scratch_bytes());
    auto* const scratch = static_cast<std::byte*>(block.memory.get());

    if (chain.stages_in()) copy(in, chain.place(0, scratch, Memory::host));
    for (std::size_t stage = 0; stage < stages_.schedules.size(); ++stage) {
      stages_.schedules[stage]->run(chain.job(stage, in, out, scratch), resources.threads);
    }
    if (chain.stages_out()) copy(chain.result(in, scratch, Memory::host), out);
    shelf_.put_back(std::move(block));
  }

  std::size_t scratch_bytes(const Shape& input) const override {
    return Chain(trips_, input, true, true).scratch_bytes();
  }

  std::string hardware(int threads) const override {
    const int count = threads > 0 ? threads : kernels::cpu::default_threads();
    return fmt::format("{}, up to {} thread{}", kernels::cpu::simd_target(), count, count == 1 ? "" : "s");
  }

  std::string route(std::size_t pass, const ConstView& /*in*/) const override { return stages_.routes[pass]; }

 private:
  Stages stages_;
  Plan trips_;
  std::unique_ptr<const Program> if_opaque_;
  mutable ScratchShelf shelf_;
};

}  // namespace

std::unique_ptr<const Program> make_cpu_program(Passes passes, const Passes& if_opaque) {
  return std::make_unique<CpuProgram>(std::move(passes), if_opaque);
}

}  // namespace halotile
