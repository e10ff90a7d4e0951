#include <fmt/core.h>

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "halotile/frame.hpp"
#include "kernels/cpu/schedule.hpp"
#include "lib/frames/allocation.hpp"
#include "lib/frames/layout.hpp"
#include "lib/pipeline/chain.hpp"
#include "lib/pipeline/program.hpp"

namespace halotile {
namespace {

/// Keeps scratch blocks between runs, since fresh pages cost more than most filters.
class ScratchShelf {
 public:
  struct Block {
    Allocation memory{nullptr, nullptr};
    std::size_t bytes = 0;
  };

  Block take(std::size_t bytes) {
    if (bytes == 0) return {};
    if (Block block = take_any(); block.bytes >= bytes) return block;
    return {allocate_host(bytes), bytes};
  }

  void put_back(Block block) {
    if (block.bytes == 0 || block.bytes > kLargestKept) return;
    const std::lock_guard lock(mutex_);
    blocks_.push_back(std::move(block));
  }

 private:
  static constexpr std::size_t kLargestKept = std::size_t{512} << 20;

  Block take_any() {
    const std::lock_guard lock(mutex_);
    if (blocks_.empty()) return {};
    Block block = std::move(blocks_.back());
    blocks_.pop_back();
    return block;
  }

  std::mutex mutex_;
  std::vector<Block> blocks_;
};

bool is_direct(const ConstView& view) { return view.memory != Memory::device && suits_kernels(view); }

class CpuProgram final : public Program {
 public:
  explicit CpuProgram(Passes lowered) : Program(std::move(lowered), Device::cpu()) {
    for (const kernels::Pass& pass : passes()) schedules_.push_back(kernels::cpu::schedule(pass));
  }

  void run(const ConstView& in, const View& out, const Resources& resources) const override {
    const Chain chain(passes(), in, out, is_direct(in), is_direct(out));
    ScratchShelf::Block block = shelf_.take(chain.scratch_bytes());
    auto* const scratch = static_cast<std::byte*>(block.memory.get());
    if (resources.stream != nullptr) wait(resources.stream);

    ConstView source = in;
    if (chain.stages_in()) {
      const View staged = chain.place(0, scratch, Memory::host);
      copy(in, staged);
      source = staged;
    }
    for (std::size_t pass = 0; pass < schedules_.size(); ++pass) {
      const bool writes_out = pass + 1 == schedules_.size() && !chain.stages_out();
      const View target = writes_out ? out : chain.place(pass + 1, scratch, Memory::host);
      schedules_[pass]->run(whole_job(source, target), resources.threads);
      source = target;
    }
    if (chain.stages_out()) copy(source, out);
    shelf_.put_back(std::move(block));
  }

  std::size_t scratch_bytes(const Shape& /*input*/) const override { return 0; }

  std::string hardware(int threads) const override {
    const int count = threads > 0 ? threads : kernels::cpu::default_threads();
    return fmt::format("{}, up to {} thread{}", kernels::cpu::simd_target(), count, count == 1 ? "" : "s");
  }

  std::string route(std::size_t pass, const ConstView& /*in*/) const override {
    return schedules_[pass]->describe();
  }

 private:
  std::vector<std::unique_ptr<const kernels::cpu::Schedule>> schedules_;
  mutable ScratchShelf shelf_;
};

}  // namespace

std::unique_ptr<const Program> make_cpu_program(Passes passes) {
  return std::make_unique<CpuProgram>(std::move(passes));
}

}  // namespace halotile
